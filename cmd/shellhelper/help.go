package main

import (
	"fmt"
	"io"

	"shellhelper/internal/policy"
)

func printHelp(w io.Writer) {
	fmt.Fprint(w, "shellhelper runs the shell commands that a model asks for, each under a deadline, and leaves no process behind.\n\n"+
		"Usage: shellhelper COMMAND [FLAGS]\n\nCommands:\n")
	for _, c := range commands {
		fmt.Fprintf(w, "  %-9s%s\n", c.name, c.summary)
	}
	for _, c := range changeCommands {
		fmt.Fprintf(w, "  %-9s%s\n", c.name, c.summary)
	}
	fmt.Fprint(w, "\nTry:  shellhelper run --timeout 1 'echo started; sleep 5'\n"+
		"For the flags and settings:  shellhelper COMMAND --help\n")
}

func (c command) printHelp(w io.Writer) {
	fmt.Fprintf(w, "%s\n\nUsage: shellhelper %s [SETTINGS]%s\n\n", c.summary, c.name, c.usage)
	if c.option != "" {
		fmt.Fprintf(w, "  --%s\n        %s\n\n", c.option, c.optionHelp)
	}
	fmt.Fprint(w, "Settings. A flag beats the file, which beats the default.\n"+
		"  --config\n        A TOML file of settings, with keys such as max_timeout.\n"+
		"  --settings-base64\n        Settings as URL-safe base64 of a JSON object, for clients.\n")
	for _, s := range policy.Defaults().All {
		fmt.Fprintf(w, "  --%s\n        %s\n        Takes %s. Default: %s.\n", s.Flag(), s.Help, s.Accepts, policy.Show(s.Value()))
	}
}
