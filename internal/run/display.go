package run

import (
	"context"
	"regexp"
	"slices"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/screen"
)

// A frame is taken to be whole after framePause without output, or after maxFrameTime.
const (
	framePause   = 25 * time.Millisecond
	maxFrameTime = 250 * time.Millisecond
)

// A display is what the model reads of a terminal that has a screen. Its text is a stream of its own,
// so that it is cut, saved and searched like any output.
type display struct {
	terminal *screen.Terminal
	lines    *output.Stream
}

// openDisplay must come before the output is drained.
func (r *Run) openDisplay() {
	if !r.Plan.TTY || !r.Plan.Xterm {
		return
	}
	// The terminal gets masked bytes. Its text is masked again, since a program may draw a secret in pieces.
	lines := output.Drain(nil, r.Plan.MaxOutput, r.runner.store, output.Masking{Secrets: r.Plan.Masking.Secrets}, func([]byte) {})
	host := screen.Host{Lines: lines.Add, Answer: r.tree.Answer, ReadsKeys: func() bool { return r.InputMode().Keys }}
	r.output.display = &display{terminal: screen.New(host), lines: lines}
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

// keepScreen saves the screen of a program that is about to be ended.
func (out *streams) keepScreen(cause outcome.Cause) {
	if out.display != nil && cause != outcome.Exited {
		out.display.terminal.KeepScreen()
	}
}

// screenMatches reports whether pattern matches a screen that no reply has shown, after the unread lines.
func (out *streams) screenMatches(ctx context.Context, pattern *regexp.Regexp, lines []byte) bool {
	if out.display == nil || !out.display.terminal.HasPending() {
		return false
	}
	for began := time.Now(); out.silence() < framePause && time.Since(began) < maxFrameTime && ctx.Err() == nil; {
		time.Sleep(framePause - out.silence())
	}
	marked, plain := out.display.terminal.Pending()
	return slices.ContainsFunc([]string{plain, marked}, func(text string) bool {
		return text != "" && pattern.MatchString(explain.Clean(string(lines)+text))
	})
}
