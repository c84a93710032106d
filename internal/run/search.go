package run

import (
	"bytes"
	"context"
	"regexp"

	"shellhelper/internal/capture"
	"shellhelper/internal/explain"
)

const (
	searchStep = 64 << 10
	matchSpan  = 8 << 10
)

// Await waits until a job has ended or ctx has. With a pattern, it also returns as soon as the
// unread output matches, and reports whether it has.
func (r *Run) Await(ctx context.Context, pattern *regexp.Regexp) (matched bool) {
	found, ended := make(chan bool, 1), r.ended
	if pattern != nil {
		ended = nil // The search reads to the end first.
		go func() { found <- r.search(ctx, pattern) }()
	}
	select {
	case matched = <-found:
	case <-ended:
	case <-ctx.Done():
	}
	return matched
}

// search reports whether the unread output matches before the job or ctx ends. It trails the
// output, so that a slow pattern never holds up the job.
func (r *Run) search(ctx context.Context, pattern *regexp.Regexp) bool {
	output, stop := r.signalOutput()
	defer stop()
	windows := []*window{{stream: r.output.stdout}, {stream: r.output.stderr}}
	chunk := make([]byte, searchStep)
	for ctx.Err() == nil {
		ended, moved := isClosed(r.ended), false
		for _, w := range windows {
			if w.advance(chunk) {
				if moved = true; pattern.MatchString(explain.Clean(string(w.text))) {
					return true
				}
			}
		}
		if moved {
			continue
		}
		if ended {
			break
		}
		select {
		case <-output:
		case <-r.ended:
		case <-ctx.Done():
		}
	}
	return false
}

// A window slides over a stream.
type window struct {
	stream *capture.Stream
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
