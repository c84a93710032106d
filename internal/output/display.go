package output

import (
	"context"
	"regexp"
	"slices"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/screen"
)

// A frame is taken to be whole after framePause without output, or after maxFrameTime.
const (
	framePause   = 25 * time.Millisecond
	maxFrameTime = 250 * time.Millisecond
)

// A display is what the model reads of a terminal. Its text is a stream of its own,
// so that it is cut, saved and searched like any output.
type display struct {
	terminal *screen.Terminal
	lines    *Stream
}

func (s *Store) newDisplay(host screen.Host, o Options, panicked func(reason any)) *display {
	// The terminal gets masked bytes. Its text is masked again, since a program may draw a secret in pieces.
	lines := newStream(s, Options{Limit: o.Limit, Masking: o.Masking}, func([]byte) {}, func([]byte) {}, panicked)
	host.Lines = lines.Add
	return &display{terminal: screen.New(host), lines: lines}
}

// Keys returns what the command's terminal sends when text is typed, in pieces with a pause between them.
func (out *Output) Keys(text string, mode screen.InputMode) []string {
	return out.display.terminal.Keys(text, mode)
}

// take returns what no earlier take has. Like close, it allows a nil display.
func (d *display) take() *outcome.Display {
	if d == nil {
		return nil
	}
	view := d.terminal.Take()
	d.lines.Flush(false)
	return &outcome.Display{Stream: d.lines.Take(), NewScreen: view == screen.NewScreen, SameScreen: view == screen.SameScreen}
}

func (d *display) close() {
	if d != nil {
		d.terminal.Close()
		d.lines.Flush(true)
	}
}

// KeepScreen saves the screen of a program that is about to be ended.
func (out *Output) KeepScreen() {
	if out.display != nil {
		out.stdout.Flush(false) // What it has drawn may not have been read yet.
		out.display.terminal.KeepScreen()
	}
}

// screenMatches reports whether pattern matches a screen that no reply has shown, after the unread lines.
func (out *Output) screenMatches(ctx context.Context, pattern *regexp.Regexp, lines []byte) bool {
	if out.display == nil || !out.display.terminal.HasPending() {
		return false
	}
	for began := time.Now(); out.Silence() < framePause && time.Since(began) < maxFrameTime && ctx.Err() == nil; {
		time.Sleep(framePause - out.Silence())
	}
	marked, plain := out.display.terminal.Pending()
	return slices.ContainsFunc([]string{plain, marked}, func(text string) bool {
		return text != "" && pattern.MatchString(explain.Clean(string(lines)+text))
	})
}
