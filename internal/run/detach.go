package run

import (
	"context"
	"errors"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

// ErrLeave is the cause with which a detached run's lifetime ends if its tree is to go on without the helper.
var ErrLeave = errors.New("the helper leaves its jobs running")

// Detach lets an attended run go on until its tree is empty, its limit as a job, the end of
// lifetime or Stop. The function that it returns waits for that and must be run once. It calls
// beforeEnded with the outcome, before anyone else can see that.
func (r *Run) Detach(lifetime context.Context) (supervise func(beforeEnded func(outcome.Outcome))) {
	ctx, stop := context.WithCancel(context.Background())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state, r.stop = Detached, stop
	// A call that was answered early keeps its own deadline, for as long as its shell runs.
	shellUntil := waitLimits{session: lifetime}
	treeUntil := waitLimits{session: lifetime, deadline: deadlineAfter(r.began, r.limit)}
	if !r.Plan.Background {
		shellUntil.deadline, treeUntil.deadline = treeUntil.deadline, time.Now().Add(policy.Duration(r.Plan.JobLimit.Seconds))
	}
	keepsLimit := r.keepsLimit
	if !keepsLimit && !r.Plan.Background {
		r.limit = r.Plan.JobLimit
	}
	return func(beforeEnded func(outcome.Outcome)) {
		defer stop()
		cause, deadline := outcome.Exited, shellUntil.deadline
		if keepsLimit {
			if cause = r.await(ctx, r.tree.Exited, shellUntil); cause == outcome.Exited && !isClosed(r.tree.Empty) {
				r.takeJobLimit()
			}
		}
		if cause == outcome.Exited {
			cause, deadline = r.await(ctx, r.tree.Empty, treeUntil), treeUntil.deadline
		}
		if cause != outcome.Exited && ctx.Err() == nil && errors.Is(context.Cause(lifetime), ErrLeave) && r.tree.Leave(time.Until(deadline)) {
			cause = outcome.Running
		}
		final := r.endTree(cause, ctx.Err() != nil)
		beforeEnded(final)
		r.enterEnded(final)
	}
}

func (r *Run) takeJobLimit() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.limit, r.keepsLimit = r.Plan.JobLimit, false
}

// Stop ends a detached run, and returns once it has ended.
func (r *Run) Stop() {
	r.mu.Lock()
	if r.stop != nil {
		r.stop()
	}
	r.mu.Unlock()
	<-r.ended
}
