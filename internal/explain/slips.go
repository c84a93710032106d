package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"shellhelper/internal/outcome"
)

const (
	// evidenceSize is how much of the end of each stream is searched for evidence of a slip.
	evidenceSize = 4096
	brokenPipe   = 128 + 13
)

// A slip is a known mistake or obstacle. It is named only if each of its patterns matches.
type slip struct {
	command, output func() *regexp.Regexp // either may be nil
	applies         func(outcome.Outcome, Levers) bool
	note            string
}

var wantsTerminal = lazy(`(?i)not a (tty|terminal)|/dev/tty|inappropriate ioctl|terminal is required|no tty|requires? a (tty|terminal)|` +
	`(must|needs to) be (run (from|in) )?a (tty|terminal)|error opening terminal|incorrect passphrase|EOF when reading a line|is in NonInteractive mode`)

// slips are looked for after a failure.
var slips = []slip{
	{lazy(`&(amp|lt|gt|quot|apos|#\d+);`), lazy(`\b(amp|lt|gt|quot|apos): (command )?not found|(?i:syntax error)`), nil, "The command holds HTML entities. Send the characters themselves, such as && for &amp;&amp; and > for &gt;."},
	{lazy(`^\s*\[\s*["'][^\n]*["']\s*\]\s*$`), lazy(`not found|No such file`), nil, "The command is a list written as a string. Send one command line, such as: echo hi"},
	{nil, wantsTerminal, func(o outcome.Outcome, l Levers) bool { return !o.Terminal && l.Jobs && !l.NoTerminal }, `It may have wanted a terminal. To give it one and answer it, send "tty": true, "background": true.`},
	{nil, wantsTerminal, func(o outcome.Outcome, l Levers) bool { return !o.Terminal && (!l.Jobs || l.NoTerminal) }, "It may have wanted a terminal, and there is none. Use a flag or a file that gives it the answer."},
}

// spelledKey matches input that is only the spelling of a control key, or that ends in the spelling of a newline.
var spelledKey = lazy(`^(\\u00[01][0-9a-fA-F]|\\x[01][0-9a-fA-F]|\\0[0-3][0-7]|\^[CD]|(?i:ctrl[-+][cd]))\n?$|^[^\n]*\\[nr]$`)

// InputSlip names a slip in what was written to a job.
func InputSlip(input string) []string {
	if !spelledKey().MatchString(input) {
		return nil
	}
	return []string{`The input was written as the characters that spell a key, and not as that key. ` +
		`In the JSON, use one backslash: \u0003 is Ctrl-C, and \n ends a line.`}
}

// corrections returns notes against what a command's exit code and output alone would make the model believe.
func corrections(o outcome.Outcome, l Levers) []string {
	notes := failedStages(o.Stages)
	if o.Succeeded() && len(notes) == 0 {
		return nil
	}
	output := lastPart(o.Stdout) + "\n" + lastPart(o.Stderr)
	for _, s := range slips {
		if (s.command == nil || s.command().MatchString(o.Command)) && (s.applies == nil || s.applies(o, l)) && s.output().MatchString(output) {
			notes = append(notes, s.note)
		}
	}
	wanted := func(name string) bool {
		return strings.Contains(output, name) || strings.Contains(o.Command, "$"+name) || strings.Contains(o.Command, "${"+name) ||
			o.PowerShell && strings.Contains(strings.ToUpper(o.Command), "ENV:"+strings.ToUpper(name))
	}
	if i := slices.IndexFunc(o.Withheld, wanted); i >= 0 {
		notes = append(notes, fmt.Sprintf("%.80s is set for the agent, but withheld from commands. If this needs it, tell the user.", o.Withheld[i]))
	}
	return notes
}

func lastPart(s outcome.Stream) string {
	text := s.Tail
	if text == "" {
		text = s.Head
	}
	return text[max(0, len(text)-evidenceSize):]
}

// failedStages leaves out the last stage, whose status is the exit code, and those whose reader had had enough.
func failedStages(stages []int) []string {
	var failed []string
	for i, status := range stages[:max(0, len(stages)-1)] {
		if status != 0 && status != brokenPipe && len(failed) < maxNamed {
			failed = append(failed, fmt.Sprintf("stage %d of %d failed with exit code %d", i+1, len(stages), status))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return []string{"In the last pipeline, " + strings.Join(failed, ", and ") + "."}
}
