package output

import (
	"bytes"
	"context"
	"regexp"

	"shellhelper/internal/explain"
)

const (
	searchStep = 64 << 10
	matchSpan  = 8 << 10
)

// A Search trails the unread output on its own goroutine, so that a slow pattern holds up neither the command nor a reply.
type Search struct {
	Matched    chan struct{} // closed at a match
	last, over chan struct{}
}

// Search looks for pattern until ctx ends.
func (out *Output) Search(ctx context.Context, pattern *regexp.Regexp) Search {
	s := Search{Matched: make(chan struct{}), last: make(chan struct{}), over: make(chan struct{})}
	go func() {
		defer close(s.over)
		if out.search(ctx, pattern, s.last) {
			close(s.Matched)
		}
	}()
	return s
}

// CatchUp ends the search after the output so far. Its result is closed once that has been searched.
func (s Search) CatchUp() <-chan struct{} {
	close(s.last)
	return s.over
}

func (out *Output) search(ctx context.Context, pattern *regexp.Regexp, last <-chan struct{}) bool {
	printed := make(chan struct{}, 1)
	defer out.Listen(func(string, []byte) {
		select {
		case printed <- struct{}{}:
		default:
		}
	})()
	windows, chunk := []*window{{stream: out.stdout}, {stream: out.stderr}}, make([]byte, searchStep)
	if out.display != nil {
		windows[0].stream = out.display.lines
	}
	for isLast := false; ctx.Err() == nil; {
		moved := false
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
		if matched := out.screenMatches(ctx, pattern, windows[0].text); matched || isLast {
			return matched
		}
		select {
		case <-printed:
		case <-ctx.Done():
		case <-last:
			isLast = true
		}
	}
	return false
}

// A window slides over a stream.
type window struct {
	stream *Stream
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
