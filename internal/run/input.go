package run

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"shellhelper/internal/output"
	"shellhelper/internal/screen"
	"shellhelper/internal/tree"
	"shellhelper/internal/watch"
)

// escapePause is longer than vim waits, by default, for the rest of a key that starts with Escape.
const escapePause = 150 * time.Millisecond

// ErrNoInput means that Write wrote nothing, and that no later one will.
var ErrNoInput = errors.New("the command has ended or has no open input")

// An Input is a command's stdin. It is safe for concurrent use.
type Input struct {
	streams  *tree.Streams
	terminal bool
	xterm    *output.Output // turns text into keys; nil for any other input
	watcher  *watch.Watcher
	writing  chan struct{} // holds an element during a write
}

// Mode says how the command's terminal takes input at this moment.
func (in *Input) Mode() tree.InputMode { return in.streams.InputMode() }

// Write sends text until ctx ends, and returns how many bytes were taken. An xterm gets it as keys.
// Without a terminal, a final Ctrl-D closes the input.
func (in *Input) Write(ctx context.Context, text string) (int, error) {
	in.watcher.Fed()
	defer in.watcher.Fed()
	closes := false
	if !in.terminal {
		text, closes = strings.CutSuffix(text, "\x04")
	}
	pieces := []string{text}
	if in.xterm != nil {
		mode := in.Mode()
		pieces = in.xterm.Keys(text, screen.InputMode{Keys: mode.Keys, Signals: mode.Signals})
	}
	written, err := in.send(ctx, pieces)
	switch {
	case written == 0 && err != nil && !errors.Is(err, os.ErrDeadlineExceeded):
		return 0, ErrNoInput
	case err != nil:
		return written, io.ErrShortWrite
	case closes:
		_ = in.streams.Stdin.Close()
	}
	return written, nil
}

// send makes writes take turns, since they share the file's deadline.
func (in *Input) send(ctx context.Context, pieces []string) (written int, err error) {
	select {
	case in.writing <- struct{}{}:
		defer func() { <-in.writing }()
	case <-ctx.Done():
		return 0, os.ErrDeadlineExceeded
	}
	stdin, interrupted := in.streams.Stdin, make(chan struct{})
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

// feed copies from source, which may be nil, and then closes the input. stop ends that at once. If the
// source fails, lost is called instead, since the command must not take a part of its input for the whole.
func (in *Input) feed(ctx context.Context, source func(context.Context) io.Reader, lost func()) (stop func()) {
	if source == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stdin := in.streams.Stdin
	go func() {
		from := &failureNoting{Reader: source(ctx)}
		if _, _ = io.Copy(stdin, from); !from.failed { // A command that has had enough is no fault.
			_ = stdin.Close()
		} else if ctx.Err() == nil {
			lost()
		}
	}()
	return func() {
		cancel()
		_ = stdin.Close()
	}
}

type failureNoting struct {
	io.Reader
	failed bool
}

func (f *failureNoting) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	f.failed = err != nil && err != io.EOF
	return n, err
}
