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
	defer r.feed(ctx)()
	until := waitLimits{session: p.Session, deadline: deadlineAfter(r.began, p.Limit), idle: policy.Duration(p.IdleLimit), stall: p.OutlivesStall}
	answerBy := p.AnswerBy
	if p.Background {
		answerBy = time.Now().Add(earlyFailure)
	}
	early := !answerBy.IsZero() && (until.deadline.IsZero() || answerBy.Before(until.deadline))
	if early {
		until.deadline = answerBy
	}
	switch cause := r.await(ctx, r.tree.Exited, until); {
	case cause == outcome.Exited:
		return r.afterExit()
	case cause == outcome.Running:
		defer r.MarkStallAnnounced()
		return r.stillRunning(outcome.AtStall)
	case cause == outcome.Timeout && early && p.Background:
		return r.stillRunning(0)
	case cause == outcome.Timeout && early:
		r.mu.Lock()
		r.keepsLimit = !p.OutlivesLimit && p.Limit.Seconds > 0 && p.Limit.Seconds < p.JobLimit.Seconds
		r.mu.Unlock()
		return r.stillRunning(outcome.AtAnswerTime)
	case cause == outcome.Timeout && p.OutlivesLimit:
		return r.stillRunning(outcome.AtLimit)
	default:
		return r.End(cause)
	}
}

// stillRunning takes 0 for a command that was started in the background.
func (r *Run) stillRunning(why outcome.Handback) outcome.Outcome {
	_, diagnosis := r.Examine()
	o := r.describe(outcome.Running)
	o.Handback, o.Diagnosis, o.GitChanges = why, diagnosis, r.gitChanges()
	return o
}

// afterExit decides what becomes of the children that the shell has left.
func (r *Run) afterExit() outcome.Outcome {
	left := r.lingering()
	if isClosed(r.tree.Empty) || !r.tree.ReachedCommand() {
		return r.End(outcome.Exited)
	}
	o := r.describe(outcome.Exited)
	switch {
	case r.Plan.Background && o.Succeeded():
		return r.stillRunning(0)
	case r.Plan.Jobs:
		r.MarkStallAnnounced() // This reply tells of the shell's exit.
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
		if left, _ = r.Examine(); len(left) > 0 && !slices.ContainsFunc(left, busy) {
			break
		}
	}
	return left
}

// waitLimits say what else ends a wait. Each but session is off when it is zero.
type waitLimits struct {
	session  context.Context
	deadline time.Time
	idle     time.Duration
	stall    bool
}

// await returns Exited once event has happened, Running at a stall, and otherwise what ended the wait.
func (r *Run) await(ctx context.Context, event <-chan struct{}, l waitLimits) outcome.Cause {
	var late, quiet <-chan time.Time
	if !l.deadline.IsZero() {
		late = time.After(time.Until(l.deadline))
	}
	if l.idle > 0 {
		quiet = time.After(l.idle)
	}
	for {
		var cause outcome.Cause
		select {
		case <-event:
		case <-ctx.Done():
			cause = outcome.Cancelled
		case <-l.session.Done():
			cause = EndCause(l.session)
		case <-r.stallIf(l.stall):
			if !r.confirmStall() {
				continue
			}
			cause = outcome.Running
		case <-r.exceeded:
			cause = outcome.Resource
		case <-r.inputLost:
			cause = outcome.Cancelled
		case <-late:
			cause = outcome.Timeout
		case <-quiet:
			if left := l.idle - r.output.silence(); left > 0 {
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
