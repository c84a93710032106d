package validate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"shellhelper/internal/script"
	"shellhelper/schema"
)

const (
	maxText = 1 << 20
	// A framework may pass on a program's whole argv, which Linux usually lets be this long.
	maxForeignCommand = 2 << 20
)

// A ShellCall is a valid call of the shell tool.
type ShellCall struct {
	Common
	Command         string   // what the shell runs, with the args appended
	Args            []string // as they were sent
	Cwd             string
	Background, TTY bool
	OnlyJob         bool           // "background" itself was sent, so it leaves its session's state alone
	Until           *regexp.Regexp // nil if omitted; with it, Background is true
	Escalate        string         // why it must run outside the sandbox; empty if it need not
}

// Shell checks the arguments of the shell tool, given as a JSON object or as a JSON string that holds one.
func (v *Validator) Shell(raw []byte) (ShellCall, *Refusal) {
	args, common, refusal := v.check(schema.Shell, raw)
	if refusal != nil {
		return ShellCall{}, refusal
	}
	call := ShellCall{Common: common, Command: args.text("command"), Cwd: args.text("cwd")}
	if v.options.Jobs {
		call.Background, call.TTY = args["background"] == true, args["tty"] == true && !v.options.NoTerminal
		var p problem
		if call.Until, p = compileUntil(args.text("until")); p.text != "" {
			return ShellCall{}, refuse(p)
		}
		call.OnlyJob, call.Background = call.Background, call.Background || call.Until != nil
	} else if v.terms.NoJobs && (args["background"] == true || args["tty"] == true || args.text("until") != "") {
		return ShellCall{}, refuse(problem{"background", "This session runs commands only in the foreground, and with no terminal."})
	}
	if v.options.Escalate {
		call.Escalate = strings.TrimSpace(args.text("escalate"))
	}
	words, _ := args["args"].([]any)
	for _, word := range words {
		call.Args = append(call.Args, word.(string))
	}
	if p := v.fault(call); p.text != "" {
		return ShellCall{}, refuse(p)
	}
	if len(call.Args) > 0 {
		call.Command = v.join(call.Command, call.Args)
	}
	return call, nil
}

// fault finds what the schema cannot express.
func (v *Validator) fault(call ShellCall) problem {
	hasNUL := func(text string) bool { return strings.Contains(text, "\x00") }
	nul := func(name string) problem {
		return problem{name, fmt.Sprintf(`%q holds a NUL character, which no shell can take. `+
			`To print one, use an escape, as in %s.`, name, v.examples().printNUL)}
	}
	size := len(call.Command) + len(call.Args) + len(strings.Join(call.Args, ""))
	language := script.Language(v.options.Language)
	quoted := len(call.Args) > 0 && !v.options.VerbatimArgs
	most := maxText
	if v.terms.Foreign {
		most = maxForeignCommand
	}
	switch {
	case strings.TrimSpace(call.Command) == "":
		return problem{"command", `"command" is blank. Send the command line to run, as in ` + v.examples().command + "."}
	case hasNUL(call.Command):
		return nul("command")
	case slices.ContainsFunc(call.Args, hasNUL):
		return nul("args")
	case hasNUL(call.Cwd):
		return problem{"cwd", `"cwd" holds a NUL character, which no folder's name can.`}
	case size > most:
		return problem{"command", fmt.Sprintf(
			"The command is %d bytes, and the most is %d (%d MiB). Split it over several calls.", size, most, most>>20)}
	case quoted && len(call.Command) > script.MaxParsed:
		return problem{"args", `A "command" over 64 KiB cannot take "args". Write those words into "command".`}
	case quoted:
		if err := language.TakesWords(call.Command); err != nil {
			return problem{"args", fmt.Sprintf(
				`"args" are appended as words of the last command, but "command" %v. Write those words into "command".`, err)}
		}
		if i := slices.IndexFunc(call.Args, language.Garbles); i >= 0 {
			return problem{"args", fmt.Sprintf(
				`This PowerShell cannot pass %s to a program as it is. Write it into "command", or pass it in a file.`, show(call.Args[i]))}
		}
	}
	return problem{}
}

func (v *Validator) join(command string, args []string) string {
	if v.options.VerbatimArgs {
		return command + " " + strings.Join(args, " ")
	}
	words := []string{script.TrimEnd(command)}
	for _, arg := range args {
		words = append(words, script.Language(v.options.Language).Quote(arg))
	}
	return strings.Join(words, " ")
}
