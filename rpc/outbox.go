package rpc

import (
	"io"
	"sync"
)

// An outbox writes lines in order from a goroutine of its own, so that nothing else waits on the host.
type outbox struct {
	mu      sync.Mutex // guards the rest
	changed sync.Cond
	queue   [][]byte
	backlog int // bytes not yet written
	closed  bool
}

// newOutbox calls broken if a write fails.
func newOutbox(w io.Writer, broken func()) *outbox {
	o := &outbox{}
	o.changed.L = &o.mu
	go func() {
		for line := o.next(0); line != nil; line = o.next(len(line)) {
			if _, err := w.Write(line); err != nil {
				o.close()
				broken()
			}
		}
	}()
	return o
}

// next waits for a line, and returns nil once the outbox is closed.
func (o *outbox) next(written int) []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.backlog -= written
	o.changed.Broadcast()
	for len(o.queue) == 0 && !o.closed {
		o.changed.Wait()
	}
	if o.closed {
		return nil
	}
	line := o.queue[0]
	o.queue[0], o.queue = nil, o.queue[1:]
	return line
}

func (o *outbox) add(message []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = append(o.queue, append(message, '\n'))
	o.backlog += len(message) + 1
	o.changed.Broadcast()
}

func (o *outbox) over(size int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog > size
}

// drainTo waits until at most size bytes are unwritten, or the outbox is closed.
func (o *outbox) drainTo(size int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog > size && !o.closed {
		o.changed.Wait()
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}
