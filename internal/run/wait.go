package run

import (
	"context"
	"slices"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

const (
	// earlyFailure is how long a background call watches its command.
	earlyFailure = 200 * time.Millisecond
	// Children that outlive their shell get lingerStep to finish, and up to lingerSteps of them while they compute.
	lingerStep  = 20 * time.Millisecond
	lingerSteps = 10
)

// Wait returns when the call can be answered, with an outcome that lacks the output. The run has
// then ended, or is still attended because processes go on, and the caller must end or detach it.
func (r *Run) Wait(ctx context.Context) outcome.Outcome {
	p := r.Plan
	deadline, idle, goesOn := deadlineAfter(r.began, p.Limit), policy.Duration(p.IdleLimit), p.OutlivesLimit
	if p.Background {
		if watched := time.Now().Add(earlyFailure); watched.Before(deadline) {
			deadline, goesOn = watched, true
		}
	}
	switch cause := r.await(ctx, r.tree.Exited, deadline, idle); {
	case cause == outcome.Exited:
		return r.afterExit()
	case cause == outcome.Timeout && goesOn:
		o := r.describe(outcome.Running)
		o.Overdue = !p.Background
		return o
	default:
		return r.End(cause)
	}
}

// afterExit decides what becomes of the children that the shell has left.
func (r *Run) afterExit() outcome.Outcome {
	r.readReport()
	left := r.lingering()
	if isClosed(r.tree.Empty) || !r.tree.ReachedCommand() {
		return r.End(outcome.Exited)
	}
	o := r.describe(outcome.Exited)
	switch {
	case r.Plan.Background && o.Succeeded():
		return r.describe(outcome.Running)
	case r.Plan.Jobs:
	case r.runner.leftovers.take():
		r.slot.free()
		r.slot = r.runner.leftovers
	default:
		o = r.End(outcome.Exited)
		o.TooManyLeftovers = true
	}
	o.Processes = left
	return o
}

// lingering returns the children that outlive the shell, once those that were just starting or
// finishing have done so.
func (r *Run) lingering() (left []outcome.Process) {
	busy := func(p outcome.Process) bool { return p.State == "computing" || p.State == "disk" }
	for step := 0; step < lingerSteps && !isClosed(r.tree.Empty); step++ {
		select {
		case <-r.tree.Empty:
			return nil
		case <-time.After(lingerStep):
		}
		if left = r.Look(); len(left) > 0 && !slices.ContainsFunc(left, busy) {
			break
		}
	}
	return left
}

// await returns Exited once event has happened, and otherwise what ended the wait. A zero deadline or idle is none.
func (r *Run) await(ctx context.Context, event <-chan struct{}, deadline time.Time, idle time.Duration) outcome.Cause {
	var late, quiet <-chan time.Time
	if !deadline.IsZero() {
		late = time.After(time.Until(deadline))
	}
	if idle > 0 {
		quiet = time.After(idle)
	}
	for {
		var cause outcome.Cause
		select {
		case <-event:
		case <-ctx.Done():
			cause = outcome.Cancelled
		case <-r.Plan.Session.Done():
			cause = EndCause(r.Plan.Session)
		case <-late:
			cause = outcome.Timeout
		case <-quiet:
			if left := idle - r.output.silence(); left > 0 {
				quiet = time.After(left)
				continue
			}
			cause = outcome.Idle
		}
		if isClosed(event) { // It wins over whatever came at the same moment.
			return outcome.Exited
		}
		return cause
	}
}

// deadlineAfter returns the zero time for no limit.
func deadlineAfter(start time.Time, limit outcome.Limit) time.Time {
	if limit.Seconds == 0 {
		return time.Time{}
	}
	return start.Add(policy.Duration(limit.Seconds))
}
