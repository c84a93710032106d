package run

import (
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/keeper"
	"shellhelper/internal/output"
)

// A Listener is shown output as it comes, one piece at a time, and must not keep it. While it runs, that output is not read.
type Listener func(stream string, data []byte)

// streams are a run's two streams, and those who listen to them.
type streams struct {
	stdout, stderr *output.Stream
	display        *display // nil unless the command's terminal has a screen
	began          time.Time
	last           atomic.Int64 // when something was last printed, as a time.Duration since began

	mu        sync.Mutex // guards listeners, and is held while they run
	listeners []*Listener
}

func (out *streams) drain(files keeper.Streams, began time.Time, limit int, store *output.Store, m output.Masking) {
	out.began = began
	drain := func(name string, file *os.File) *output.Stream {
		return output.Drain(file, limit, store, m, func(data []byte) {
			out.last.Store(int64(time.Since(began)))
			if out.display != nil {
				out.display.terminal.Write(data)
			}
			out.mu.Lock()
			defer out.mu.Unlock()
			for _, listener := range out.listeners {
				(*listener)(name, data)
			}
		})
	}
	out.stdout, out.stderr = drain("stdout", files.Stdout), drain("stderr", files.Stderr)
}

func (out *streams) silence() time.Duration {
	return time.Since(out.began) - time.Duration(out.last.Load())
}

// readable returns the stream in which the model reads stdout.
func (out *streams) readable() *output.Stream {
	if out.display != nil {
		return out.display.lines
	}
	return out.stdout
}

// divert sends what is printed from now on to w, and not into the output, until restore is called.
func (out *streams) divert(w io.Writer) (restore func()) {
	out.stdout.Divert(w)
	out.stderr.Divert(w)
	return func() {
		out.stdout.Divert(nil)
		out.stderr.Divert(nil)
	}
}

// finish takes in what is left in the pipes, and ends the streams there.
func (out *streams) finish() {
	out.stdout.Flush(true)
	out.stderr.Flush(true)
	out.display.close()
}

// Listen shows new output to listener, which may be nil, until stop is called.
func (r *Run) Listen(listener Listener) (stop func()) {
	if listener == nil {
		return func() {}
	}
	out := &r.output
	out.mu.Lock()
	defer out.mu.Unlock()
	out.listeners = append(out.listeners, &listener)
	return func() {
		out.mu.Lock()
		defer out.mu.Unlock()
		out.listeners = slices.DeleteFunc(out.listeners, func(other *Listener) bool { return other == &listener })
	}
}

// signalOutput returns a channel that is ready when the command has printed since it was last read.
func (r *Run) signalOutput() (printed <-chan struct{}, stop func()) {
	ready := make(chan struct{}, 1)
	return ready, r.Listen(func(string, []byte) {
		select {
		case ready <- struct{}{}:
		default:
		}
	})
}
