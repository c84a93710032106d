package run

import (
	"sync"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

// A life says who waits for a run, and until when it may go on. It is safe for concurrent use.
type life struct {
	began    time.Time
	expiry   *time.Timer   // fires at deadline
	outlived chan struct{} // closed when a command has reached its call's limit, and goes on

	mu       sync.Mutex // guards the rest
	limit    outcome.Limit
	deadline time.Time // zero for no limit
	ownLimit bool      // limit is still that of its call in the foreground
	slot     slots
	job      string
	detached bool // its call has been answered
	ending   bool
}

func newLife(p Plan, slot slots) *life {
	l := &life{began: time.Now(), expiry: time.NewTimer(time.Hour), outlived: make(chan struct{}), slot: slot}
	l.setLimit(p.End.Limit, l.began)
	l.ownLimit = !p.Background
	return l
}

// setLimit needs mu.
func (l *life) setLimit(limit outcome.Limit, from time.Time) {
	l.limit, l.deadline, l.ownLimit = limit, time.Time{}, false
	if l.expiry.Stop(); limit.Seconds > 0 {
		l.deadline = from.Add(policy.Duration(limit.Seconds))
		l.expiry.Reset(time.Until(l.deadline))
	}
}

// replaceOwnLimit reports whether the call's limit still held, and has given way.
func (l *life) replaceOwnLimit(limit outcome.Limit, from time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	held := l.ownLimit
	if held {
		l.setLimit(limit, from)
	}
	return held
}

// detach lets the run go on without its call, unless it is too late for that. It takes over slot, if that is not nil.
func (l *life) detach(slot slots, job string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.detached = !l.ending; l.detached {
		l.job = job
	}
	if slot != nil {
		if l.detached {
			l.slot, slot = slot, l.slot
		}
		slot.free()
	}
	return l.detached
}

// end reports whether the run must end for cause. An early answer may have lifted a limit since it came up.
func (l *life) end(cause outcome.Cause) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	hasPassed := cause == outcome.Idle && l.detached || cause == outcome.Timeout && time.Now().Before(l.deadline)
	l.ending = !hasPassed
	return l.ending
}

func (l *life) describe(o *outcome.Outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	o.Job, o.Duration, o.Limit, o.KeepsLimit = l.job, time.Since(l.began).Seconds(), l.limit, l.detached && l.ownLimit
}

// Job returns the run's id as a job, or "".
func (r *Run) Job() string { return r.Snapshot().Job }
