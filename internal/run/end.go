package run

import (
	"cmp"
	"context"
	"errors"
	"log"
	"runtime/debug"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

// A stop is why a tree is ended. The cause Exited stands for however its shell ended by itself.
type stop struct {
	cause  outcome.Cause
	unread bool // nobody will read what the tree was doing
	bug    any  // the reason of a panic
}

// Stop ends the run for the model, and returns once it has ended.
func (r *Run) Stop() {
	r.request(stop{cause: outcome.Cancelled})
	<-r.ended
}

// Abandon ends a run that its call cannot hand to Adopt, and drops its output.
func (r *Run) Abandon() {
	r.Adopt(func(outcome.Outcome) {})
	r.request(stop{cause: outcome.Cancelled, unread: true})
	<-r.ended
	r.Output.Discard()
}

// Adopt must follow an Attend after which the run goes on. onEnd gets its outcome before anyone else can see that.
func (r *Run) Adopt(onEnd func(outcome.Outcome)) {
	select {
	case r.adopted <- onEnd:
	default:
	}
}

func (r *Run) request(s stop) {
	select {
	case r.stops <- s:
	default:
	}
}

// panicked ends the run, so that a bug in one of its goroutines costs no other call.
func (r *Run) panicked(reason any) {
	log.Printf("panic in a run: %v\n%s", reason, debug.Stack())
	r.request(stop{cause: outcome.Cancelled, unread: true, bug: reason})
}

// supervise takes the run to its end, and gives up all that it holds.
func (r *Run) supervise() {
	s := r.awaitStop()
	life := r.life // Nothing changes it once it is ending.
	if life.expiry.Stop(); s.cause == outcome.Cancelled && s.unread && life.detached &&
		errors.Is(context.Cause(r.Plan.End.Lifetime), ErrLeave) && r.tree.Leave(time.Until(life.deadline)) {
		s.cause = outcome.Running
	}
	final := r.endTree(s)
	r.shellEnd() // This is the last chance to read it.
	r.tree.Close()
	life.slot.free()
	for _, addEffects := range r.Plan.Effects {
		addEffects(&final, true)
	}
	if life.detached {
		(<-r.adopted)(final)
	} else {
		final.Limit = r.Plan.End.Limit
	}
	r.final = final
	close(r.ended)
}

// awaitStop returns once the tree is empty or must be ended.
func (r *Run) awaitStop() stop {
	end, exited := r.Plan.End, r.tree.Exited
	idleLimit := policy.Duration(end.IdleLimit)
	var idle <-chan time.Time
	if idleLimit > 0 {
		idle = time.After(idleLimit)
	}
	for {
		var s stop
		select {
		case <-exited:
		case <-r.tree.Empty:
		case s = <-r.stops:
		case <-end.Lifetime.Done():
			s = stop{cause: outcome.Cancelled, unread: true}
		case <-r.Watcher.Exceeded:
			s.cause = outcome.Resource
		case <-r.life.expiry.C:
			if !r.outlivesLimit() {
				s.cause = outcome.Timeout
			}
		case <-idle:
			if left := idleLimit - r.Output.Silence(); left > 0 {
				idle = time.After(left)
			} else if !ioqueue.IsClosed(r.tree.Exited) {
				s.cause = outcome.Idle
			}
		}
		if exited != nil && ioqueue.IsClosed(exited) { // The call's limit is for its shell, and not for the children that are left.
			exited = nil
			r.life.replaceOwnLimit(end.JobLimit, time.Now())
		}
		switch {
		case ioqueue.IsClosed(r.tree.Empty): // It wins over whatever came at the same moment.
			s.cause = outcome.Exited
		case s.unread && EndCause(end.Lifetime) == outcome.Budget:
			s = stop{cause: outcome.Budget}
		}
		if s.cause != "" && r.life.end(s.cause) {
			return s
		}
	}
}

// outlivesLimit lets a command go on at its call's limit, if the plan says so.
func (r *Run) outlivesLimit() bool {
	end, goesOn := r.Plan.End, false
	switch {
	case end.OnLimit == policy.BackgroundOnTimeout:
		goesOn = r.life.replaceOwnLimit(end.JobLimit, time.Now())
	case end.OnLimit == policy.ExtendOnTimeout && end.Limit.Source != outcome.ByCall && end.Limit.Seconds < end.Ceiling.Seconds:
		_, diagnosis := r.Watcher.Examine()
		goesOn = diagnosis.AtWork && r.life.replaceOwnLimit(end.Ceiling, r.life.began)
	}
	if goesOn {
		close(r.life.outlived)
	}
	return goesOn
}

// endTree ends whatever is left of the tree, and takes in the last output.
func (r *Run) endTree(s stop) outcome.Outcome {
	silent := r.Output.Silence()
	var atWork []outcome.Process
	var diagnosis outcome.Diagnosis
	var stacks []outcome.Stack
	switch {
	case s.cause == outcome.Exited, s.cause == outcome.Running: // A tree that is still running has been left to its keeper.
	case s.unread, s.cause == outcome.Resource: // A sample would give a tree over its limit time to grow.
		diagnosis = r.Watcher.Known()
	default:
		atWork, diagnosis, stacks = r.Watcher.LastLook()
	}
	if s.cause != outcome.Exited {
		r.Output.KeepScreen()
	}
	r.tree.End(s.cause == outcome.Resource)
	r.Watcher.Stop()
	r.Output.Finish()

	o := r.describe(s.cause)
	o.Silent, o.Diagnosis, o.Stacks, o.Bug = silent.Seconds(), diagnosis, stacks, s.bug
	switch s.cause {
	case outcome.Cancelled:
	case outcome.Resource:
		o.Excess = r.Watcher.Excess()
	default:
		o.Processes = atWork
	}
	if o.Stopped() {
		o.Diagnosis.Verdict, o.Untraced = cmp.Or(diagnosis.Verdict, outcome.Unknown), !r.runner.pool.HoldsOrphans()
	}
	// A call in the foreground answers for its shell, as bash -c would. A job answers for its whole tree.
	if status := r.tree.Status(); status.LeftChildren && (r.life.detached || r.Plan.Background) &&
		s.cause != outcome.Running && o.ExitCode != nil && *o.ExitCode == 0 {
		o.ExitCode, o.OfChildren = status.ChildrenCode, true
		o.LikelySignal = likelySignal(o)
	}
	return o
}
