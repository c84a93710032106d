package shell

import (
	"context"
	"path/filepath"
	"time"

	"shellhelper/internal/capture"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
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
	settings, place := c.engine.settings, c.session.State.Place().With(c.Controls.Env)
	dir, xterm := place.Resolve(parsed.Cwd), settings.Terminal == "xterm"
	terminalEnv := run.TerminalEnv(parsed.TTY, xterm)
	if c.session.State.Persistent { // The calls ahead may have exported more.
		c.mask(c.engine.secrets(place))
	}
	if parsed.Escalate != "" { // A confined command may have put anything in the session's state.
		place = c.engine.unconfined.With(c.Controls.Env)
	}
	plan := run.Plan{
		ShellCall: parsed, Number: c.engine.commands.Add(1),
		Dir: dir, Env: place.Environ(dir, terminalEnv), TerminalEnv: terminalEnv, HostEnv: c.Controls.Env, Restore: place.Restore,
		Limit: c.limit(parsed), JobLimit: settings.JobLimit(nil), Jobs: c.levers.Jobs,
		StallTime: settings.StallTime, StackDumps: settings.StackDumps,
		MaxMemory: int64(settings.MaxMemory), MaxProcesses: settings.MaxProcesses, Masking: capture.Masking{Secrets: c.secrets},
		MaxOutput: settings.MaxOutput, Merge: settings.MergeStreams, Xterm: xterm, Session: c.session.Context,
	}
	for _, name := range c.engine.withheld {
		if _, given := place.Env[platform.NameIn(place.Env, name)]; !given {
			plan.Withheld = append(plan.Withheld, name)
		}
	}
	if !parsed.Background {
		if c.session.State.Persistent && parsed.Escalate == "" {
			plan.Keep = map[string]script.Keep{"exported": script.KeepExported, "all": script.KeepAll}[settings.KeepState]
		}
		plan.IdleLimit, plan.AnswerBy = c.session.Limits.Idle, c.answerBy
		plan.OutlivesLimit, plan.OutlivesStall = c.levers.Jobs && settings.OnTimeout == "background", c.handsBackStalls()
	}
	c.Controls.applyTo(&plan, c.Pending)
	return plan
}
