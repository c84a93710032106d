// Package explain writes the text that the model sees. It is pure: facts in, words out. Every
// message stands in testdata/*.golden.
package explain

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"shellhelper/internal/outcome"
)

// notesRoom is the least of the text of cut output that is set aside for the notes on how the command ended.
const notesRoom = 1000

// Text returns the cleaned output followed by the notes, and all of our own remarks in that text, in order.
// The marks of a repeated or clipped line are not remarks.
func Text(o outcome.Outcome, notes []string) (string, []string) {
	stdout, stderr := showStreams(o, len(Notes(notes)))
	text := string(stdout.text)
	if len(stderr.text) > 0 {
		text = endLine(text) + "[stderr]\n" + string(stderr.text)
	}
	switch { // Some providers refuse a result that is empty or blank.
	case len(notes) > 0:
		text = endLine(text) + Notes(notes)
	case text == "":
		text = "[Exit code 0, and no output.]\n"
	case strings.TrimFunc(text, isBlank) == "":
		text = endLine(text) + "[Exit code 0, and no output but white space.]\n"
	}
	remarks := slices.Concat(stdout.remarks, stderr.remarks, notes)
	for i, remark := range remarks {
		remarks[i] = Clean(remark)
	}
	return text, remarks
}

func isBlank(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Cf) }

// WithOutput puts what a shell printed after the reason why its command did not start.
func WithOutput(o outcome.Outcome, reason string) string {
	stdout, stderr := showStreams(o, len(reason))
	if printed := string(stdout.text) + string(stderr.text); printed != "" {
		return reason + " It printed:\n" + printed
	}
	return reason
}

// showStreams shows both streams. If either is cut, they share what notesSize leaves of the text.
func showStreams(o outcome.Outcome, notesSize int) (stdout, stderr *view) {
	stdout = &view{name: "stdout", stream: o.Stdout, powerShell: o.PowerShell, failed: o.Failed()}
	stderr = &view{name: "stderr", stream: o.Stderr, powerShell: o.PowerShell, failed: o.Failed()}
	if !o.IsCut() {
		fold := o.NeedsDigest() && utf8.RuneCountInString(Clean(o.Stdout.Head))+utf8.RuneCountInString(Clean(o.Stderr.Head)) > outcome.MaxText
		stdout.show(noLimit, fold)
		stderr.show(noLimit, fold)
		return stdout, stderr
	}
	const heading = len("\n[stderr]\n\n")
	room := max(outcome.MaxText-max(notesRoom, notesSize+heading), 2*(outcome.ShownWhole+remarksRoom))
	// The smaller stream goes first, so that the larger gets all that it leaves, and then gets back what is still free.
	small, large := stdout, stderr
	if small.stream.Bytes > large.stream.Bytes {
		small, large = large, small
	}
	small.show(room/2, false)
	large.show(room-utf8.RuneCount(small.text), false)
	small.show(room-utf8.RuneCount(large.text), false)
	return stdout, stderr
}

// Notes sets our words apart from a command's.
func Notes(notes []string) string {
	var text strings.Builder
	for _, note := range notes {
		text.WriteString("[" + Clean(note) + "]\n")
	}
	return text.String()
}

func endLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// exact writes a limit as it must be sent, with every digit: a ceiling that was rounded up would be refused.
func exact(seconds float64) string {
	text, _ := json.Marshal(seconds)
	return string(text)
}

// about writes a measured time.
func about(seconds float64) string { return exact(math.Round(seconds*10)/10) + " s" }

// quoteCommand puts the start of a command on one line, in quotes.
func quoteCommand(command string) string { return cutTo(command, 80) }

func cutTo(command string, length int) string {
	if short := fmt.Sprintf("%.*s", length, command); short != command {
		command = short + "…"
	}
	return strconv.Quote(command)
}
