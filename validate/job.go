package validate

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"

	"shellhelper/schema"
)

const (
	maxPattern = 1000
	maxWeight  = 10_000
)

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
	if until == "" {
		return call, nil
	}
	until = "(?m)" + until
	parsed, err := syntax.Parse(until, syntax.Perl)
	if bad, isBad := errors.AsType[*syntax.Error](err); isBad {
		return JobCall{}, refuse(problem{"until", fmt.Sprintf(
			`"until" is not a regular expression in RE2 syntax (%s). RE2 has no lookaround or backreference. `+
				`To match the text itself, put a backslash before each of its symbols.`, bad.Code)})
	}
	if weight(parsed) > maxWeight {
		return JobCall{}, refuse(problem{"until", `"until" repeats too much. Use * or + in place of large counts in braces.`})
	}
	call.Until = regexp.MustCompile(until)
	return call, nil
}

// weight estimates the size of a compiled pattern, in which each counted repeat is written out.
func weight(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += weight(sub)
	}
	if re.Op == syntax.OpRepeat {
		n *= max(1, re.Min, re.Max)
	}
	return n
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
