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

	"shellhelper/internal/outcome"
)

// Text returns the cleaned output followed by the notes, and all of our own remarks in that text.
func Text(o outcome.Outcome, notes []string) (string, []string) {
	text := stream("stdout", o.Stdout)
	if stderr := stream("stderr", o.Stderr); stderr != "" {
		text = endLine(text) + "[stderr]\n" + stderr
	}
	if slices.ContainsFunc([]string{o.Stdout.Head, o.Stdout.Tail, o.Stderr.Head, o.Stderr.Tail}, hidesText) {
		notes = slices.Concat([]string{"Text before a carriage return is not shown. To see it, pipe the output through cat -v."}, notes)
	}
	switch {
	case len(notes) > 0:
		return endLine(text) + Notes(notes), notes
	case text == "":
		return "[Exit code 0, and no output.]\n", nil // some providers refuse an empty result
	}
	return text, nil
}

// WithOutput puts what a shell printed after the reason why its command did not start.
func WithOutput(o outcome.Outcome, reason string) string {
	if printed := stream("stdout", o.Stdout) + stream("stderr", o.Stderr); printed != "" {
		return reason + " It printed:\n" + printed
	}
	return reason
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

func stream(name string, s outcome.Stream) string {
	if s.Dropped == 0 {
		return Clean(s.Head)
	}
	gap := fmt.Sprintf("%d of %d bytes of %s are left out here. ", s.Dropped, s.Bytes, name)
	switch {
	case s.FileBytes == s.Bytes:
		gap += "All of it is in " + s.File + " (search it with grep or sed)."
	case s.File != "":
		gap += fmt.Sprintf("The first %d bytes are in %s (search it with grep or sed).", s.FileBytes, s.File)
	case s.FileLost:
		gap += "They could not be saved to a file. To see them, filter the output with grep or sed."
	default:
		gap += "To see them, redirect the output to a file or filter it."
	}
	return endLine(Clean(s.Head)) + Notes([]string{gap}) + Clean(s.Tail)
}

// exact writes a limit as it must be sent, with every digit: a ceiling that was rounded up would be refused.
func exact(seconds float64) string {
	text, _ := json.Marshal(seconds)
	return string(text)
}

// about writes a measured time.
func about(seconds float64) string { return exact(math.Round(seconds*10)/10) + " s" }

// brief puts the start of a command on one line, in quotes.
func brief(command string) string { return cutTo(command, 80) }

func cutTo(command string, length int) string {
	if short := fmt.Sprintf("%.*s", length, command); short != command {
		command = short + "…"
	}
	return strconv.Quote(command)
}
