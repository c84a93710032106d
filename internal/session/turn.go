package session

import (
	"context"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/run"
)

// A Turn is one call's place in its session. Whoever gets one must Leave it.
type Turn struct {
	session   *Session
	number    int // 0 for a call that came after the budget was spent
	place     queuePlace
	holdBacks int // the session's when the call came
}

// Admit never waits. It returns nil if the session is shut. In a persistent session, a call that
// uses the shell's state is queued behind the earlier ones that do.
func (s *Session) Admit(usesState bool) *Turn {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shutAs != "" {
		return nil
	}
	t := &Turn{session: s, holdBacks: s.holdBacks}
	s.calling.Add(1)
	s.underWay++
	if s.Context.Err() == nil {
		s.calls++
		t.number = s.calls
	}
	if usesState && s.State.Persistent {
		t.place = s.queue.join()
	}
	return t
}

// Await waits for the calls ahead in the queue. It reports how long that took, and whether the turn
// came before ctx or the session ended, and before deadline, unless that is zero.
func (t *Turn) Await(ctx context.Context, deadline time.Time) (waited time.Duration, came bool) {
	if t.place.ahead == nil {
		return 0, true
	}
	var late <-chan time.Time
	if !deadline.IsZero() {
		late = time.After(time.Until(deadline))
	}
	began := time.Now()
	select {
	case <-t.place.ahead:
		came = true
	case <-ctx.Done():
	case <-t.session.Context.Done():
	case <-late:
	}
	return time.Since(began), came
}

// HoldBackQueued is for a call that is answered by the clock. Those queued behind it expect its work to be done.
func (t *Turn) HoldBackQueued() {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	t.session.holdBacks++
}

// HeldBack reports whether a call ahead of this one has called HoldBackQueued.
func (t *Turn) HeldBack() bool {
	t.session.mu.Lock()
	defer t.session.mu.Unlock()
	return t.place.ahead != nil && t.holdBacks != t.session.holdBacks
}

// LeaveQueue lets the next call go ahead before this one is answered.
func (t *Turn) LeaveQueue() {
	t.place.leave()
	t.place = queuePlace{}
}

// Leave gives up the call's place and adds it to the history. ran says whether it has a result. If
// the session has ended, Leave returns what a parent needs to resume the work, and otherwise nil.
func (t *Turn) Leave(entry audit.Entry, ran bool) *Handover {
	s := t.session
	defer s.calling.Done()
	if entry.Call = t.number; s.history != nil && t.number > 0 {
		s.history.add(entry, ran)
	}
	t.LeaveQueue()
	s.mu.Lock()
	s.underWay--
	s.mu.Unlock()
	if s.history == nil || s.Context.Err() == nil {
		return nil
	}
	s.history.save(run.EndCause(s.Context))
	return new(s.history.handover())
}

// A queue lets calls go one at a time, in the order in which they joined. Its owner locks it.
type queue struct{ last <-chan struct{} }

// A queuePlace is zero for a call that is in no queue.
type queuePlace struct {
	ahead <-chan struct{} // closed when all the calls ahead have left; nil if there were none
	left  chan struct{}
}

func (q *queue) join() queuePlace {
	place := queuePlace{ahead: q.last, left: make(chan struct{})}
	q.last = place.left
	return place
}

func (p queuePlace) leave() {
	switch {
	case p.left == nil:
	case p.ahead == nil:
		close(p.left)
	default:
		go func() { // A call that gave up waiting must not let the next one overtake.
			<-p.ahead
			close(p.left)
		}()
	}
}
