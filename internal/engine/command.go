package engine

import (
	"context"
	"slices"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
)

// shell takes a call of the shell tool through its steps: parse, plan, authorize, start, wait and report.
func (c *call) shell(ctx context.Context) Reply {
	parsed, refusal := c.validator.Shell(c.Arguments)
	if refusal == nil {
		refusal = c.Controls.check(c.Tool, parsed)
	}
	if refusal != nil {
		return c.refuse(refusal)
	}
	c.action = parsed.Command

	// The plan depends on the state that the calls ahead in the queue leave.
	queued, reply := c.awaitTurn(ctx, parsed)
	if reply != nil {
		if reply.Result == nil {
			c.log.Refusal(c.Tool, "", reply.Text, c.Arguments)
		}
		return *reply
	}
	plan := c.plan(parsed)

	if refusal := c.authorize(ctx, &plan); refusal != nil {
		return *refusal
	}

	if c.engine.mustRefuse(c.log.CommandStart(plan.Number, plan.Command, plan.Description, plan.Dir, plan.End.Limit)) {
		return c.reportNoStart(plan, notStarted(explain.NotLogged))
	}
	ctx, release := c.session.Bound(ctx)
	defer release()
	untrack := c.track(&plan)
	c.engine.watchGit(&plan)
	jobs := c.overhearJobs()
	for _, job := range jobs {
		defer job.stop()
	}
	w := c.planAnswer(&plan)
	r, stopListening, failure := c.engine.runner.Start(ctx, plan, c.Output)
	if failure != nil {
		untrack()
		return c.reportNoStart(plan, c.whyNoStart(ctx, plan, *failure))
	}
	defer stopListening()
	defer c.prepareNext(parsed.Cwd)
	c.session.State.Started(plan.Number)
	adopted := false
	defer func() {
		if !adopted { // Only a panic, or a shell that did not reach its command, leaves it so.
			r.Abandon()
		}
	}()

	if plan.Until != nil { // It may wait for long, and is no step that later calls build on.
		c.turn.LeaveQueue()
	}
	o, event := r.Attend(ctx, c.engine.newJob)
	if !plan.Background || plan.Until != nil || o.Cause != outcome.Running { // Otherwise the output waits for the job's first action.
		o = c.withOutput(r, o)
	}

	if o.NotReached && !o.Stopped() {
		reply := c.reportNoStart(plan, notStarted(c.whyShellQuit(plan, o)))
		reply.Text = explain.WithOutput(o, reply.Text) // The audit log holds no output.
		return reply
	}
	if o.ShellExited() {
		r.ClaimExit()
	}
	w.event, w.notes = event, slices.Concat(w.notes, explain.Queued(queued), plan.Notes, c.keepState(r, o), c.jobErrors(jobs))
	c.log.CommandEnd(plan.Number, o)
	c.session.Adopt(r)
	adopted = true
	if o.Handback == outcome.AtAnswerTime || o.Handback == outcome.AtLimit {
		c.turn.HoldBackQueued()
	}
	return c.report(r, o, w, true)
}

// whyNoStart answers a failed start.
func (c *call) whyNoStart(ctx context.Context, plan run.Plan, failure outcome.StartError) Reply {
	if text := c.blameState(plan, failure); text != "" {
		return notStarted(text)
	}
	if failure.Fault == outcome.NoAnswer && ctx.Err() != nil {
		return c.tooLate(plan.End.Limit)
	}
	return notStarted(explain.NotStarted(failure, plan.Dir, c.engine.settings.Shell, c.levers))
}

func (c *call) reportNoStart(plan run.Plan, reply Reply) Reply {
	c.log.NotStarted(plan.Number, reply.Text)
	return reply
}
