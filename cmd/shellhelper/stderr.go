package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"sync"
	"time"

	"shellhelper/internal/ioqueue"
)

const (
	maxQueuedLog = 256 << 10
	logFlushWait = 500 * time.Millisecond
)

// A queuedLog is the output of package log. It drops and counts messages while its reader is far behind.
type queuedLog struct {
	out   io.Writer
	queue ioqueue.Queue

	mu      sync.Mutex // guards the rest
	dropped int
	exiting bool
}

func newQueuedLog(out io.Writer) *queuedLog {
	return &queuedLog{out: out, queue: ioqueue.Queue{Limit: maxQueuedLog}}
}

// Write never waits before flush. After it, the program may exit at any moment, so Write flushes too.
func (l *queuedLog) Write(message []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.add(bytes.Clone(message)) {
		l.dropped++
	}
	if l.exiting {
		l.queue.Flush(logFlushWait)
	}
	return len(message), nil
}

// add queues the count of dropped messages and then message, and reports whether there was room.
func (l *queuedLog) add(message []byte) bool {
	if l.dropped > 0 {
		message = fmt.Appendf(nil, "%s%d messages were dropped, since stderr was not read\n%s", log.Prefix(), l.dropped, message)
	}
	_, err := l.queue.Add(len(message), func() error {
		_, err := l.out.Write(message)
		return err
	})
	if err == nil {
		l.dropped = 0
	}
	return err == nil
}

// flush gives the reader a short time to take what is queued, and the last count.
func (l *queuedLog) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.exiting = true
	if l.queue.Flush(logFlushWait) && l.dropped > 0 && l.add(nil) {
		l.queue.Flush(logFlushWait)
	}
}
