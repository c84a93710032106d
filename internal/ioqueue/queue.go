// Package ioqueue keeps a disk or a pipe that hangs from holding up its callers. A system call
// cannot be cancelled, so it runs on another goroutine and the caller stops waiting for it.
package ioqueue

import (
	"errors"
	"sync"
	"time"
)

// A queue is stalled while one task has run for maxRun, or one has been unfinished for maxAge.
const (
	maxRun = time.Second
	maxAge = 2 * time.Second
)

var (
	// ErrStalled means that the task has not finished. It stays queued.
	ErrStalled = errors.New("the disk does not answer")
	// ErrFull means that the task was dropped.
	ErrFull = errors.New("too much is already waiting for the disk")
)

// A Queue runs tasks in order, one at a time, so a hang costs one thread. It is safe for
// concurrent use, and the zero value has no limit.
type Queue struct {
	Limit int // tasks are dropped while this many bytes are queued

	mu      sync.Mutex // guards the rest
	tasks   []*Task    // the first is running
	started time.Time  // when the first began to run
	size    int
}

// A Task is work that was given to a Queue.
type Task struct {
	queue *Queue
	work  func() error
	size  int
	added time.Time
	done  chan struct{}
	err   error // set before done is closed
}

// Add queues work that holds size bytes, and never waits. Its only error is ErrFull.
func (q *Queue) Add(size int, work func() error) (*Task, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.Limit > 0 && q.size >= q.Limit {
		return nil, ErrFull
	}
	t := &Task{queue: q, work: work, size: size, added: time.Now(), done: make(chan struct{})}
	q.size += size
	if q.tasks = append(q.tasks, t); len(q.tasks) == 1 {
		q.started = t.added
		go q.run(t)
	}
	return t, nil
}

// Do adds work and waits for it. A nil error means that it ran and succeeded.
func (q *Queue) Do(size int, work func() error) error {
	t, err := q.Add(size, work)
	if err != nil {
		return err
	}
	return t.Wait()
}

func (q *Queue) run(t *Task) {
	for t != nil {
		t.err, t.work = t.work(), nil
		t = q.finish(t)
	}
}

// finish returns the next task, or nil.
func (q *Queue) finish(t *Task) *Task {
	q.mu.Lock()
	defer q.mu.Unlock()
	close(t.done)
	q.tasks[0], q.tasks = nil, q.tasks[1:]
	q.size, q.started = q.size-t.size, time.Now()
	if len(q.tasks) == 0 {
		return nil
	}
	return q.tasks[0]
}

// Size returns the bytes that unfinished tasks hold.
func (q *Queue) Size() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

// Stalled reports whether waiting for a task would fail at once.
func (q *Queue) Stalled() bool { return q.untilStall() <= 0 }

func (q *Queue) untilStall() time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.tasks) == 0 {
		return maxRun
	}
	return min(maxRun-time.Since(q.started), maxAge-time.Since(q.tasks[0].added))
}

// Flush waits at most limit for the tasks added so far, even if the queue is stalled, and reports
// whether they have finished.
func (q *Queue) Flush(limit time.Duration) bool {
	q.mu.Lock()
	if len(q.tasks) == 0 {
		q.mu.Unlock()
		return true
	}
	last := q.tasks[len(q.tasks)-1]
	q.mu.Unlock()
	return last.finishesWithin(limit)
}

// Wait returns the work's error, or ErrStalled as soon as the queue is stalled. After ErrStalled
// the caller must not touch what the work writes to.
func (t *Task) Wait() error {
	for {
		left := t.queue.untilStall()
		if t.finishesWithin(left) {
			return t.err
		}
		if left <= 0 {
			return ErrStalled
		}
	}
}

func (t *Task) finishesWithin(limit time.Duration) bool {
	select {
	case <-t.done:
		return true
	default: // a select with both cases ready would pick either
	}
	select {
	case <-t.done:
		return true
	case <-time.After(limit):
		return false
	}
}
