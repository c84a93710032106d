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

// A slip is a known mistake. It is named only if both of its patterns match.
type slip struct {
	command, output func() *regexp.Regexp
	note            string
}

// slips are looked for after a failure.
var slips = []slip{
	{lazy(`&(amp|lt|gt|quot|apos|#\d+);`), lazy(`\b(amp|lt|gt|quot|apos): (command )?not found|(?i:syntax error)`), "The command holds HTML entities. Send the characters themselves, such as && for &amp;&amp; and > for &gt;."},
	{lazy(`^\s*\[\s*["'][^\n]*["']\s*\]\s*$`), lazy(`not found|No such file`), "The command is a list written as a string. Send one command line, such as: echo hi"},
}

var (
	// lacksTerminal matches a program's plain word that it has none, and wantsTerminal what else it may say before it gives up.
	lacksTerminal = lazy(`(?i)not (to|from) a terminal|terminal is required|requires? a (tty|terminal)|(must|needs to) be (run (from|in) )?a (tty|terminal)`)
	wantsTerminal = lazy(`(?i)not a (tty|terminal)|/dev/tty|inappropriate ioctl|no tty|error opening terminal|incorrect passphrase|` +
		`EOF when reading a line|is in NonInteractive mode|prompts disabled|[:?\]] *\n*Abort(ed)?[!.]|[[(]y(es)?/no?[])][:? ]*\n*$`)
	// A prompt that gets no answer is the last of its stream, and its line is never ended. lastOutput joins the two with a newline.
	openQuestion, openPrompt = lazy(`\? \n?$`), lazy(`(\?|:|: \(.*\)) \n?$`)
	// Without a terminal, the shell's read prints no prompt.
	readsAnswer = lazy(`(^|[\s;&|(])read +(-\w+ +(\d+ +)?)*-\w*p\b`)

	rebasesByHand = lazy(`\bgit\b[^;&|\n]*\brebase\b[^;&|\n]* (-i|--interactive)\b`)
	editsTodo     = lazy(`(?i)editor|VISUAL=|autosquash|--exec| -x `)
	unknownJob    = lazy(`(?i)\b(kill|wait|fg|bg|disown):(\d+:)? (%\S*: )?no such job`)
	failedCd      = lazy(`cd: .*(No such file|can't cd)|cd:\d+: no such file`)
)

// missedTerminal is for a command that has not ended by itself, whose output may mention a terminal in passing.
func missedTerminal(o outcome.Outcome, l Levers) []string {
	if o.Terminal || o.Diagnosis.Obstacle != outcome.NoTerminal && !lacksTerminal().MatchString(lastOutput(o)) {
		return nil
	}
	return []string{terminalAdvice(l)}
}

func terminalAdvice(l Levers) string {
	if !l.Jobs || l.NoTerminal {
		return "It may have wanted a terminal, and there is none. Use a flag or a file that gives it the answer."
	}
	return `It may have wanted a terminal. To give it one and answer it, send "tty": true, "background": true.`
}

// unedited tells of an interactive rebase that succeeds because nobody was asked.
func unedited(o outcome.Outcome) []string {
	if o.Terminal || !strings.Contains(o.Command, "rebase") || !rebasesByHand().MatchString(o.Command) || editsTodo().MatchString(o.Command) {
		return nil
	}
	if output := lastOutput(o); !strings.Contains(output, "Successfully rebased") || strings.Contains(output, "GIT_SEQUENCE_EDITOR") {
		return nil
	}
	return []string{"Unless an earlier call set an editor, none ran, so nothing changed in the list of commits to pick. " +
		`To edit that list, set GIT_SEQUENCE_EDITOR, such as to "sed -i '2s/^pick/fixup/'".`}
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
	failed := failedStages(o.Stages)
	notes := append(unedited(o), failed...)
	output := lastOutput(o)
	if l.Jobs && strings.Contains(o.Command, "%") && unknownJob().MatchString(output) { // Such a kill is seldom the last command.
		notes = append(notes, "A job number such as %1 lasts for only one call. Use shell_job, or the process's pid.")
	}
	if o.Succeeded() && len(failed) == 0 {
		// The end of input passes for a "no" or an empty answer, unless the command has brought its own.
		if !o.Terminal && !strings.ContainsAny(o.Command, "<|") && !o.HadInput &&
			(openQuestion().MatchString(output) || readsAnswer().MatchString(o.Command)) {
			notes = append(notes, terminalAdvice(l))
		}
		return notes
	}
	for _, s := range slips {
		if s.command().MatchString(o.Command) && s.output().MatchString(output) {
			notes = append(notes, s.note)
		}
	}
	if !o.Terminal && (lacksTerminal().MatchString(output) || wantsTerminal().MatchString(output) ||
		readsAnswer().MatchString(o.Command) || openPrompt().MatchString(output)) {
		notes = append(notes, terminalAdvice(l))
	}
	if o.Dir != "" && failedCd().MatchString(output) {
		notes = append(notes, "The command started in "+path(o.Dir)+".")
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

func lastOutput(o outcome.Outcome) string { return lastPart(o.Stdout) + "\n" + lastPart(o.Stderr) }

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
