package engine

import (
	"context"
	"path/filepath"
	"regexp"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/watch"
	"shellhelper/validate"
)

// awaitTurn waits for the calls ahead in a persistent session's queue. It returns a reply if this one must not run.
func (c *call) awaitTurn(ctx context.Context, parsed validate.ShellCall) (waited time.Duration, reply *Reply) {
	waited, goAhead := c.turn.Await(ctx, c.answerBy)
	switch move := c.session.State.LastMove.Load(); {
	case ctx.Err() != nil || c.session.Context.Err() != nil:
		return waited, new(c.tooLate(c.limit(parsed)))
	case c.turn.HeldBack():
		return waited, new(notStarted(explain.HeldBack))
	case !goAhead:
		return waited, new(notStarted(explain.StillQueued))
	case move != c.knownMove && !filepath.IsAbs(parsed.Cwd): // It was written before the model heard of the move.
		return waited, new(notStarted(explain.FolderLost(move.Lost, move.Reason, move.Now)))
	}
	return waited, nil
}

func (c *call) limit(parsed validate.ShellCall) outcome.Limit {
	switch {
	case parsed.Until != nil: // Its timeout is for the wait.
		return c.engine.settings.JobLimit(nil)
	case parsed.Background:
		return c.engine.settings.JobLimit(parsed.Timeout)
	}
	return c.session.Limits.For(parsed.Timeout)
}

func (c *call) plan(parsed validate.ShellCall) run.Plan {
	settings := c.engine.settings
	plan := run.Plan{
		ShellCall: parsed, Number: c.engine.commands.Add(1), Jobs: c.levers.Jobs, Merge: settings.MergeStreams, Xterm: settings.Terminal == policy.Xterm,
		End: run.End{Limit: c.limit(parsed), JobLimit: settings.JobLimit(nil), Lifetime: c.session.Lifetime},
		Watch: watch.Options{
			StallTime: settings.StallTime, StackDumps: settings.StackDumps, MaxMemory: int64(settings.MaxMemory), MaxProcesses: settings.MaxProcesses,
		},
	}
	c.planState(&plan)
	c.planOutput(&plan)
	c.Controls.applyTo(&plan, c.Pending)
	return plan
}

// firstLook is how long a background call watches its command, and the least that any call does.
const firstLook = 200 * time.Millisecond

// planAnswer settles when the call is answered. It comes last, since its clock starts now.
func (c *call) planAnswer(plan *run.Plan) (w waited) {
	soonest := time.Now().Add(firstLook)
	switch {
	case plan.Until != nil:
		plan.Answer, w = c.planWait(plan.Until, c.session.Limits.For(plan.Timeout))
		plan.Answer.Stall = true // A server that has come up with other words should not use up the timeout.
		return w
	case plan.Background:
		plan.Answer = run.Answer{Exit: true, Time: soonest}
		return w
	}
	plan.Answer, plan.End.IdleLimit = run.Answer{Exit: true}, c.session.Limits.Idle
	if c.levers.Jobs && plan.Input == nil { // The host gives input only until the call is answered.
		plan.Answer.Stall, plan.Answer.Time = c.handsBackStalls(), c.answerBy
		if settings := c.engine.settings; c.isSubjectTo("on_timeout") {
			plan.End.OnLimit, plan.End.Ceiling = settings.OnTimeout, settings.JobLimit(nil)
			plan.End.Ceiling.Seconds = min(settings.MaxTimeout, settings.MaxJobTime)
		}
		if !c.answerBy.IsZero() && c.answerBy.Before(soonest) {
			plan.Answer.Time = soonest
		}
	}
	return w
}

// planWait plans a wait for a job that starts now. until may be nil.
func (c *call) planWait(until *regexp.Regexp, limit outcome.Limit) (run.Answer, waited) {
	a := run.Answer{Match: until, Stall: c.handsBackStalls(), Time: c.answerBy}
	w := waited{until: until != nil, limit: c.engine.settings.AnswerWithin, notes: explain.Clamped(limit, c.levers)}
	if own := time.Now().Add(policy.Duration(limit.Seconds)); limit.Seconds > 0 && (a.Time.IsZero() || own.Before(a.Time)) {
		a.Time, w.limit = own, limit.Seconds
	}
	return a, w
}

// planJobWait is planWait for an action on a job. A model that gives both until and a timeout expects more output.
func (c *call) planJobWait(parsed validate.JobCall, limit outcome.Limit) (run.Answer, waited) {
	a, w := c.planWait(parsed.Until, limit)
	a.Cued = parsed.Until != nil && parsed.Timeout != nil
	return a, w
}

// handsBackStalls reports whether a stuck command is answered early. That takes a job tool.
func (c *call) handsBackStalls() bool {
	return c.levers.Jobs && c.engine.settings.OnStall == policy.BackgroundOnStall && c.isSubjectTo("on_stall")
}

// isSubjectTo reports whether a setting for early answers holds for this call. A program expects its
// command to have ended, unless the operator has said otherwise.
func (c *call) isSubjectTo(setting string) bool {
	return !c.Controls.ForProgram || !c.engine.settings.FromPreset(setting)
}
