package validate

import (
	"cmp"
	"regexp"

	"shellhelper/schema"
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
	args, common, refusal := v.check(schema.ShellJob, raw)
	if refusal != nil {
		return JobCall{}, refusal
	}
	call := JobCall{Common: common, Action: args.text("action"), Job: args.text("job"), Input: args.text("input")}
	var badUntil problem
	call.Until, badUntil = compileUntil(args.text("until"))
	if p := cmp.Or(jobFault(call, args.text("until")), badUntil); p.text != "" {
		return JobCall{}, refuse(p)
	}
	return call, nil
}

func jobFault(call JobCall, until string) problem {
	switch write := call.Action == "write"; {
	case call.Job == "" && call.Action != "list" && (call.Action != "wait" || until != ""):
		return problem{"job", `"job" is missing. Send the id that shell returned; {"action": "list"} shows the ids.`}
	case write && call.Input == "":
		return problem{"input", `"input" is missing. Send the text to write, such as "input": "y\n".`}
	case !write && call.Input != "":
		return problem{"input", `"input" is only for "action": "write".`}
	case len(call.Input) > maxText:
		return problem{"input", `"input" is over 1 MiB. Split it over several calls.`}
	case until != "" && !write && call.Action != "wait":
		return problem{"until", `"until" is only for wait and write. Send "action": "wait".`}
	}
	return problem{}
}
