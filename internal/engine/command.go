package engine

import (
	"context"
	"fmt"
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

	if c.engine.mustRefuse(c.log.CommandStart(plan.Number, plan.Command, plan.Description, plan.Dir, plan.Limit)) {
		return c.reportNoStart(plan, notStarted(explain.NotLogged))
	}
	r, stopOutput, failure := c.engine.runner.Start(ctx, plan, c.Output)
	if failure != nil {
		return c.reportNoStart(plan, c.whyNoStart(ctx, plan, *failure))
	}
	defer stopOutput()
	defer func() {
		if r.State() == run.Attended { // Only a panic leaves it so.
			r.End(outcome.Cancelled)
			r.DiscardOutput()
		}
	}()

	notes := slices.Concat(explain.Queued(queued), plan.Notes)
	if plan.Until != nil {
		return c.awaitUntil(ctx, r, notes)
	}
	return c.report(r, r.Wait(ctx), notes)
}

// whyNoStart answers a failed start.
func (c *call) whyNoStart(ctx context.Context, plan run.Plan, failure outcome.StartError) Reply {
	if text := c.blameState(plan, failure); text != "" {
		return notStarted(text)
	}
	if failure.Fault == outcome.NoAnswer && (ctx.Err() != nil || plan.Session.Err() != nil) {
		return c.tooLate(plan.Limit)
	}
	return notStarted(explain.NotStarted(failure, plan.Dir, c.engine.settings.Shell, c.levers))
}

func (c *call) reportNoStart(plan run.Plan, reply Reply) Reply {
	c.log.NotStarted(plan.Number, reply.Text)
	return reply
}

func (c *call) nameJob(r *run.Run) string {
	r.NameJob(fmt.Sprintf("job-%06x", c.engine.jobIDs.Add(1)&0xffffff))
	return r.Job()
}

// awaitUntil makes a job of a run that has just started, and waits for it as shell_job would.
func (c *call) awaitUntil(ctx context.Context, r *run.Run, notes []string) Reply {
	c.nameJob(r)
	c.log.CommandEnd(r.Plan.Number, r.Snapshot())
	c.session.Adopt(r)
	c.turn.LeaveQueue()
	w := c.awaitJob(ctx, r, r.Plan.Until, c.session.Limits.For(r.Plan.Timeout), true)
	if ctx.Err() != nil { // The model would never learn the job's id.
		r.Stop()
	}
	w.notes = append(w.notes, notes...)
	w.isNewJob = true
	return c.reportJob(ctx, r, w)
}

// report answers a call whose wait is over, and hands what goes on to the session.
func (c *call) report(r *run.Run, o outcome.Outcome, notes []string) Reply {
	plan := r.Plan
	if !plan.Background || o.Cause != outcome.Running { // Otherwise the output waits for the job's first action.
		o = r.WithOutput(o)
	}
	if o.NotReached && !o.Stopped() {
		reply := c.reportNoStart(plan, notStarted(c.whyShellQuit(plan, o)))
		reply.Text = explain.WithOutput(o, reply.Text) // The audit log holds no output.
		return reply
	}
	if plan.Jobs && (r.State() != run.Ended || plan.Background && o.Succeeded()) {
		o.Job = c.nameJob(r)
	}
	notes = append(notes, c.keepState(r, o)...)
	c.log.CommandEnd(plan.Number, o)
	c.session.Adopt(r)

	notes = slices.Concat(explain.Call(o, c.levers), notes)
	if o.Cause != outcome.Cancelled { // Nobody reads that reply.
		notes = append(notes, c.jobNews()...)
	}
	var code Failure
	if o.Stopped() {
		code = codeFor(o.Cause)
	}
	return c.reply(code, o, notes)
}
