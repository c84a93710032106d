// Package output takes what a command prints from its pipes to what is kept: the head and tail in bounded
// memory, a saved file and a digest for a stream that is cut, masks, a terminal's screen, and the search for a pattern.
package output

import (
	"io"
	"os"
	"sync/atomic"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/screen"
)

// Options say what is kept of a command's output.
type Options struct {
	Limit   int // bytes of each stream
	Masking Masking
	// Exact is how many bytes of each stream are also kept as they were written, or 0. With Raw they are given as bytes too.
	Exact int
	Raw   bool
	// ForProgram shows the first listener the exact output.
	ForProgram bool
}

// A Source is where a command's output comes from.
type Source struct {
	Stdout, Stderr *os.File         // Stderr is nil if Stdout carries both
	Terminal       *screen.Host     // nil for pipes; its Lines is set by Open
	Panicked       func(reason any) // is told that a bug has ended a stream
}

// An Output is all that one command prints. It is safe for concurrent use.
type Output struct {
	stdout, stderr *Stream
	display        *display // nil without a terminal
	opened         time.Time
	last           atomic.Int64 // when something was last printed, as a time.Duration since opened

	masked, raw listeners
}

// Open drains from until its files are closed. first, which may be nil, follows all of it until stopFirst is called.
func (s *Store) Open(from Source, o Options, first Listener) (out *Output, stopFirst func()) {
	out = &Output{opened: time.Now()}
	if from.Terminal != nil {
		out.display = s.newDisplay(*from.Terminal, o, from.Panicked)
	}
	stream := func(name string) *Stream {
		return newStream(s, o, func(data []byte) {
			out.last.Store(int64(time.Since(out.opened)))
			out.raw.show(name, data)
		}, func(data []byte) {
			if out.display != nil {
				out.display.terminal.Write(data)
			}
			out.masked.show(name, data)
		}, from.Panicked)
	}
	out.stdout, out.stderr = stream("stdout"), stream("stderr")
	if out.display != nil { // A terminal needs every byte.
		out.stdout.followers++
	}
	stopFirst = out.Follow(first, o.ForProgram)
	out.stdout.drain(from.Stdout)
	out.stderr.drain(from.Stderr)
	return out, stopFirst
}

// LastPrint returns how long after Open something was last printed, or 0.
func (out *Output) LastPrint() time.Duration { return time.Duration(out.last.Load()) }

// Silence returns how long nothing has been printed.
func (out *Output) Silence() time.Duration { return time.Since(out.opened) - out.LastPrint() }

// Divert sends what is printed from now on to w, and not into the output, until restore is called.
func (out *Output) Divert(w io.Writer) (restore func()) {
	out.stdout.Divert(w)
	out.stderr.Divert(w)
	return func() {
		out.stdout.Divert(nil)
		out.stderr.Divert(nil)
	}
}

// Finish takes in what is left in the pipes, and ends the streams there.
func (out *Output) Finish() {
	out.stdout.Flush(true)
	out.stderr.Flush(true)
	out.display.close()
}

// AddTo adds to o the output that no earlier reply gave.
func (out *Output) AddTo(o outcome.Outcome) outcome.Outcome {
	out.stdout.Flush(false)
	out.stderr.Flush(false)
	o.Stdout, o.Stderr, o.Display = out.stdout.Take(), out.stderr.Take(), out.display.take()
	if o.NeedsDigest() {
		// Both streams share one short text, so a stream that dropped nothing may be cut there too.
		o.Stdout, o.Stderr = out.stdout.WithCopy(o.Stdout), out.stderr.WithCopy(o.Stderr)
		if o.Display != nil {
			o.Display.Stream = out.stdout.WithCopy(o.Display.Stream)
		}
	}
	return o
}

// HasUnread reports whether anything was printed that no reply gave.
func (out *Output) HasUnread() bool { return !out.stdout.IsEmpty() || !out.stderr.IsEmpty() }

// Discard drops the unread output, and closes its saved files.
func (out *Output) Discard() { out.AddTo(outcome.Outcome{Cause: outcome.Running}) }
