package run

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/screen"
)

const (
	// answerPause is the silence after which a job is taken to have answered a write.
	answerPause = 200 * time.Millisecond
	// unseenLooks is how many looks in a row must fail to show what a silent job waits for.
	unseenLooks = 2
	// escapePause is longer than vim waits, by default, for the rest of a key that starts with Escape.
	escapePause = 150 * time.Millisecond
)

// ErrNoInput means that Write wrote nothing, and that no later one will.
var ErrNoInput = errors.New("the command has ended or has no open input")

// InputMode says how the command's terminal takes input at this moment.
func (r *Run) InputMode() keeper.InputMode { return r.tree.InputMode() }

// Input is what one write sends to the command.
type Input struct {
	pieces []string // with a pause between them
	closes bool
}

// Prepare turns text into input. An xterm gets it as keys. Without a terminal, a final Ctrl-D closes the input.
func (r *Run) Prepare(text string, mode keeper.InputMode) Input {
	if d := r.output.display; d != nil {
		return Input{pieces: d.terminal.Keys(text, screen.InputMode{Keys: mode.Keys, Signals: mode.Signals})}
	}
	closes := false
	if !r.Plan.TTY {
		text, closes = strings.CutSuffix(text, "\x04")
	}
	return Input{pieces: []string{text}, closes: closes}
}

// Write sends input to the command until ctx ends, and returns how many bytes it took.
func (r *Run) Write(ctx context.Context, input Input) (int, error) {
	r.noteInput()
	defer r.noteInput()
	written, err := r.send(ctx, input.pieces)
	switch {
	case written == 0 && err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
		return 0, ErrNoInput
	case err != nil:
		return written, io.ErrShortWrite
	case input.closes:
		_ = r.tree.Stdin.Close()
	}
	return written, nil
}

// send makes writes take turns, since they share the file's deadline.
func (r *Run) send(ctx context.Context, pieces []string) (written int, err error) {
	select {
	case r.writing <- struct{}{}:
		defer func() { <-r.writing }()
	case <-ctx.Done():
		return 0, os.ErrDeadlineExceeded
	}
	stdin, interrupted := r.tree.Stdin, make(chan struct{})
	_ = stdin.SetWriteDeadline(time.Time{})
	stop := context.AfterFunc(ctx, func() {
		_ = stdin.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	for i := 0; i < len(pieces) && err == nil; i++ {
		if i > 0 {
			select {
			case <-time.After(escapePause):
			case <-interrupted:
			}
		}
		var n int
		n, err = stdin.WriteString(pieces[i])
		written += n
	}
	if !stop() {
		<-interrupted
	}
	return written, err
}

// ExpectAnswer starts to watch for output. await then waits until the command has answered, or it
// or ctx has ended. The caller must call stop.
//
// A command has answered when it has printed something and paused. Under an xterm that holds only if
// its waits cannot be seen. Otherwise it has answered when it reads again, or is stuck.
func (r *Run) ExpectAnswer() (await func(context.Context) Event, stop func()) {
	printed, stop := r.signalOutput()
	return func(ctx context.Context) Event {
		var paused <-chan time.Time
		for unseen := 0; ; {
			select {
			case <-printed:
				paused, unseen = time.After(answerPause), 0
			case <-paused:
				if !r.Plan.Xterm {
					return Matched
				}
				verdict, takesInput := r.currentWait()
				// One look may fall between two states of a program that can be seen.
				if unseen++; verdict != outcome.Unknown {
					unseen = 0
				}
				if takesInput || unseen == unseenLooks {
					return Matched
				}
				paused = time.After(answerPause)
			case <-r.stallIf(r.Plan.Xterm):
				if r.confirmStall() {
					return Stalled
				}
			case <-r.ended:
				return JobEnded
			case <-ctx.Done():
				return WaitOver
			}
		}
	}, stop
}
