package validate

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"shellhelper/schema"
)

const maxPattern = 1000

// A JobCall is a valid call of the shell_job tool.
type JobCall struct {
	Common
	Action, Job, Input string
	Until              *regexp.Regexp // nil if omitted
}

// Job checks the arguments of the shell_job tool, given as for Shell.
func (v *Validator) Job(raw []byte) (JobCall, *Refusal) {
	if !v.options.Jobs {
		return JobCall{}, refuse(problem{"action", "That tool is not available. Use the shell tool."})
	}
	args, common, refusal := v.tools[schema.ShellJob].check(raw)
	if refusal != nil {
		return JobCall{}, refusal
	}
	call := JobCall{Common: common, Action: args.text("action"), Job: args.text("job"), Input: args.text("input")}
	until := args.text("until")
	if p := jobFault(call, until); p.text != "" {
		return JobCall{}, refuse(p)
	}
	if until != "" {
		var err error
		var bad *syntax.Error
		if call.Until, err = regexp.Compile("(?m)" + until); errors.As(err, &bad) {
			return JobCall{}, refuse(problem{"until", fmt.Sprintf(
				`"until" is not a regular expression in RE2 syntax, which has no lookaround or backreference (%s). `+
					`To match the text itself, put a backslash before each of its symbols.`, bad.Code)})
		}
	}
	return call, nil
}

func jobFault(call JobCall, until string) problem {
	switch write := call.Action == "write"; {
	case call.Job == "" && call.Action != "list":
		return problem{"job", `"job" is missing. Send the id that shell returned; {"action": "list"} shows the ids.`}
	case write && call.Input == "":
		return problem{"input", `"input" is missing. Send the text to write, such as "input": "y\n".`}
	case !write && call.Input != "":
		return problem{"input", `"input" is only for "action": "write".`}
	case len(call.Input) > maxText:
		return problem{"input", `"input" is over 1 MiB. Split it over several calls.`}
	case until != "" && !write && call.Action != "wait":
		return problem{"until", `"until" is only for wait and write. Send "action": "wait".`}
	case utf8.RuneCountInString(until) > maxPattern:
		return problem{"until", fmt.Sprintf(`"until" is over %d characters. Send a shorter one.`, maxPattern)}
	}
	return problem{}
}
