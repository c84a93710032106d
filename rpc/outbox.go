package rpc

import (
	"io"
	"sync"
)

// A message is a line that waits for the host.
type message struct {
	size  int // roughly the bytes that it holds while it waits
	write func(io.Writer) error
}

// An outbox writes lines in order from a goroutine of its own, so that nothing else waits on the host.
type outbox struct {
	mu      sync.Mutex // guards the rest
	changed sync.Cond
	queue   []*message
	backlog int // bytes not yet written
	closed  bool
}

// newOutbox calls broken if a write fails.
func newOutbox(w io.Writer, broken func()) *outbox {
	o := &outbox{}
	o.changed.L = &o.mu
	go func() {
		for m := o.next(0); m != nil; m = o.next(m.size) {
			if err := m.write(w); err != nil {
				o.close()
				broken()
			}
		}
	}()
	return o
}

// next waits for a message, and returns nil once the outbox is closed.
func (o *outbox) next(written int) *message {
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
	m := o.queue[0]
	o.queue[0], o.queue = nil, o.queue[1:]
	return m
}

func (o *outbox) add(line []byte) {
	o.addWriter(len(line)+1, func(w io.Writer) error {
		_, err := w.Write(append(line, '\n'))
		return err
	})
}

// addWriter calls write when its turn has come. It must write one line.
func (o *outbox) addWriter(size int, write func(io.Writer) error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = append(o.queue, &message{size, write})
	o.backlog += size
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
