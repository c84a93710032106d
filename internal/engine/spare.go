package engine

import (
	"shellhelper/internal/run"
	"shellhelper/validate"
)

// prepareNext has a shell started for the session's next call. That is foreseen to be a plain one in the
// foreground, with the folder and the host's controls of this one.
func (c *call) prepareNext(cwd string) {
	if len(c.Controls.Env) > 0 { // A secret that the host gave to one call must not outlast it.
		return
	}
	c.engine.runner.Prepare(c.session.Context, func() run.Plan {
		plan := run.Plan{ShellCall: validate.ShellCall{Cwd: cwd}, Merge: c.engine.settings.MergeStreams}
		c.planState(&plan)
		c.Controls.applyTo(&plan, nil)
		t := c.engine.tracking
		if s := t.use(c.session); s != nil {
			defer t.release(c.session)
			offerUndo(&plan, t.programFolder, c.undoAddress(s, plan))
		}
		return plan
	})
}
