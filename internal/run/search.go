package run

import (
	"bytes"
	"context"
	"regexp"

	"shellhelper/internal/explain"
	"shellhelper/internal/output"
)

const (
	searchStep = 64 << 10
	matchSpan  = 8 << 10
)

// An Event is what ended the wait for a job.
type Event int

// The events.
const (
	WaitOver Event = iota // the wait's own context ended
	Matched
	JobEnded
	Stalled // it is stuck, or its shell has exited and left only a quiet daemon; see MarkStallAnnounced
)

// Await waits until a job has ended, or its unread output matches pattern, which may be nil.
// With stalls, it also returns at a stall that the model has not been told of.
func (r *Run) Await(ctx context.Context, pattern *regexp.Regexp, stalls bool) Event {
	// The search trails the output on its own goroutine, so that a slow pattern holds up neither the job nor the reply.
	event := make(chan Event, 1)
	go func() { event <- r.search(ctx, pattern, stalls) }()
	select {
	case e := <-event:
		return e
	case <-ctx.Done():
		return WaitOver
	}
}

// search reads all the output so far before it gives any other event than Matched.
func (r *Run) search(ctx context.Context, pattern *regexp.Regexp, stalls bool) Event {
	var printed <-chan struct{}
	var windows []*window
	var chunk []byte
	if pattern != nil {
		signal, stop := r.signalOutput()
		defer stop()
		printed, windows, chunk = signal, []*window{{stream: r.output.readable()}, {stream: r.output.stderr}}, make([]byte, searchStep)
	}
	for event := WaitOver; ctx.Err() == nil; {
		moved := false
		for _, w := range windows {
			if w.advance(chunk) {
				if moved = true; pattern.MatchString(explain.Clean(string(w.text))) {
					return Matched
				}
			}
		}
		if moved {
			continue
		}
		if pattern != nil && r.output.screenMatches(ctx, pattern, windows[0].text) {
			return Matched
		}
		if event != WaitOver {
			return event
		}
		select {
		case <-printed:
		case <-ctx.Done():
		case <-r.ended:
			event = JobEnded
		case <-r.stallIf(stalls):
			if r.confirmStall() {
				event = Stalled
			}
		}
	}
	return WaitOver
}

// A window slides over a stream.
type window struct {
	stream *output.Stream
	offset int64
	text   []byte
}

// advance takes in new output, and reports whether there was any.
func (w *window) advance(chunk []byte) bool {
	if old := len(w.text) - matchSpan; old > matchSpan {
		// Cut at the start of a line where there is one, so that ^ keeps its meaning.
		from := old - matchSpan
		w.text = w.text[from+bytes.LastIndexByte(w.text[from:old], '\n')+1:]
	}
	var n int
	n, w.offset = w.stream.Peek(chunk, w.offset)
	w.text = append(w.text, chunk[:n]...)
	return n > 0
}
