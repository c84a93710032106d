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
	"unicode/utf8"

	"shellhelper/internal/outcome"
)

const (
	// digestLimit bounds the characters in the text of a failed command whose output was cut.
	digestLimit = 12_000
	// notesRoom is the least of them that is set aside for the notes on how the command ended.
	notesRoom = 1000
)

// Text returns the cleaned output followed by the notes, and all of our own remarks in that text, in order.
// The marks of a folded or clipped line are not remarks.
func Text(o outcome.Outcome, notes []string) (string, []string) {
	stdout, stderr := showStreams(o, len(Notes(notes)))
	text := stdout.text
	if stderr.text != "" {
		text = endLine(text) + "[stderr]\n" + stderr.text
	}
	if stdout.hidesText || stderr.hidesText {
		notes = slices.Concat([]string{"Text before a carriage return is not shown. To see it, " + stdout.words.showControls + "."}, notes)
	}
	switch {
	case len(notes) > 0:
		text = endLine(text) + Notes(notes)
	case text == "":
		text = "[Exit code 0, and no output.]\n" // some providers refuse an empty result
	}
	remarks := slices.Concat(stdout.remarks, stderr.remarks, notes)
	for i, remark := range remarks {
		remarks[i] = Clean(remark)
	}
	return text, remarks
}

// WithOutput puts what a shell printed after the reason why its command did not start.
func WithOutput(o outcome.Outcome, reason string) string {
	stdout, stderr := showStreams(o, len(reason))
	if printed := stdout.text + stderr.text; printed != "" {
		return reason + " It printed:\n" + printed
	}
	return reason
}

// showStreams shows both streams. Those of a digest share what notesSize leaves of digestLimit.
func showStreams(o outcome.Outcome, notesSize int) (stdout, stderr *view) {
	w := wordsFor(o.PowerShell)
	stdout, stderr = &view{name: "stdout", stream: o.Stdout, words: w}, &view{name: "stderr", stream: o.Stderr, words: w}
	if !o.NeedsDigest() {
		stdout.show(noLimit)
		stderr.show(noLimit)
		return stdout, stderr
	}
	const headings = 120 // "[stderr]" and the note on carriage returns
	room := max(digestLimit-max(notesRoom, notesSize+headings), 2*(outcome.ShownWhole+remarksRoom))
	// The smaller stream goes first, so that the larger gets all that it leaves.
	small, large := stdout, stderr
	if small.stream.Bytes > large.stream.Bytes {
		small, large = large, small
	}
	small.show(room / 2)
	large.show(room - utf8.RuneCountInString(small.text))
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
