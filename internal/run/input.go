package run

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"shellhelper/internal/keeper"
)

// answerPause is the silence after which a job is taken to have answered a write.
const answerPause = 200 * time.Millisecond

// The errors of Write.
var (
	ErrNoInput    = errors.New("the command has ended or has no open input")
	ErrShortWrite = errors.New("the command did not take all of the input")
)

// InputMode says how the command's terminal takes input at this moment.
func (r *Run) InputMode() keeper.InputMode { return r.tree.InputMode() }

// Write sends input to the command until ctx ends, and returns how many bytes it took. Without a
// terminal, a final Ctrl-D closes the input.
func (r *Run) Write(ctx context.Context, input string) (int, error) {
	closes := false
	if !r.Plan.TTY {
		input, closes = strings.CutSuffix(input, "\x04")
	}
	r.noteInput()
	defer r.noteInput()
	written, err := r.send(ctx, input)
	switch {
	case written == 0 && err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
		return 0, ErrNoInput
	case err != nil:
		return written, ErrShortWrite
	case closes:
		_ = r.tree.Stdin.Close()
	}
	return written, nil
}

// send makes writes take turns, since they share the file's deadline.
func (r *Run) send(ctx context.Context, input string) (int, error) {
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
	written, err := stdin.WriteString(input)
	if !stop() {
		<-interrupted
	}
	return written, err
}

// ExpectAnswer starts to watch for output. await then waits until the command has printed
// something and paused, or it or ctx has ended. The caller must call stop.
func (r *Run) ExpectAnswer() (await func(context.Context), stop func()) {
	printed, stop := r.signalOutput()
	return func(ctx context.Context) {
		var paused <-chan time.Time
		for {
			select {
			case <-printed:
				paused = time.After(answerPause)
			case <-paused:
				return
			case <-r.ended:
				return
			case <-ctx.Done():
				return
			}
		}
	}, stop
}
