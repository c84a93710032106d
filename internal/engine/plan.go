package engine

import (
	"context"
	"path/filepath"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/run"
	"shellhelper/validate"
)

// awaitTurn waits for the calls ahead in a persistent session's queue. It returns a reply if this one must not run.
func (c *call) awaitTurn(ctx context.Context, parsed validate.ShellCall) (waited time.Duration, reply *Reply) {
	waited, goAhead := c.turn.Await(ctx, c.answerBy)
	switch move := c.session.State.LastMove.Load(); {
	case ctx.Err() != nil || c.session.Context.Err() != nil:
		return waited, new(c.tooLate(c.limit(parsed)))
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
	if c.session.State.Persistent { // The calls ahead may have exported more.
		c.mask(c.engine.secrets(c.session.State.Place().With(c.Controls.Env)))
	}
	plan := run.Plan{
		ShellCall: parsed, Number: c.engine.commands.Add(1),
		Limit: c.limit(parsed), JobLimit: settings.JobLimit(nil), Jobs: c.levers.Jobs,
		StallTime: settings.StallTime, StackDumps: settings.StackDumps,
		MaxMemory: int64(settings.MaxMemory), MaxProcesses: settings.MaxProcesses, Masking: output.Masking{Secrets: c.secrets},
		MaxOutput: settings.MaxOutput, Merge: settings.MergeStreams, Xterm: settings.Terminal == "xterm", Session: c.session.Context,
	}
	c.planState(&plan)
	if !parsed.Background {
		plan.IdleLimit, plan.AnswerBy = c.session.Limits.Idle, c.answerBy
		plan.OutlivesLimit, plan.OutlivesStall = c.levers.Jobs && settings.OnTimeout == "background", c.handsBackStalls()
	}
	c.Controls.applyTo(&plan, c.Pending)
	return plan
}
