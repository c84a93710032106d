package shell

import (
	"bytes"
	"context"
	"regexp"
	"time"

	"shellhelper/internal/capture"
	"shellhelper/internal/explain"
)

const (
	searchStep = 64 << 10
	matchSpan  = 8 << 10
	// answerPause is the silence after which a job is taken to have answered a write.
	answerPause = 200 * time.Millisecond
)

// signalOutput returns a channel that is ready when the job has printed since it was last read.
func (j *job) signalOutput() (output <-chan struct{}, stop func()) {
	ready := make(chan struct{}, 1)
	return ready, j.listen(func(string, []byte) {
		select {
		case ready <- struct{}{}:
		default:
		}
	})
}

// awaitAnswer waits until the job has printed something and paused.
func (j *job) awaitAnswer(ctx context.Context, output <-chan struct{}) {
	var paused <-chan time.Time
	for {
		select {
		case <-output:
			paused = time.After(answerPause)
		case <-paused:
			return
		case <-j.done:
			return
		case <-ctx.Done():
			return
		}
	}
}

// search reports whether the unread output matches before the job or ctx ends. It trails the
// output, so that a slow pattern never holds up the job.
func (j *job) search(ctx context.Context, pattern *regexp.Regexp) bool {
	output, stop := j.signalOutput()
	defer stop()
	windows := []*window{{stream: j.stdout}, {stream: j.stderr}}
	chunk := make([]byte, searchStep)
	for ctx.Err() == nil {
		ended, moved := isClosed(j.done), false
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
		case <-j.done:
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
