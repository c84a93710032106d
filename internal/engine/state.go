package engine

import (
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
	"shellhelper/internal/session"
)

// planState fills in where, and with what, a command starts.
func (c *call) planState(plan *run.Plan) {
	settings, place := c.engine.settings, c.session.State.Place().With(c.Controls.Env)
	plan.Dir = place.Resolve(plan.Cwd)
	if plan.Escalate != "" { // A confined command may have put anything in the session's state.
		place = c.engine.unconfined.With(c.Controls.Env)
	}
	terminal := map[string]*string{}
	for name, value := range run.TerminalEnv(plan.TTY, plan.Xterm) {
		terminal[name] = &value
	}
	place = place.With(terminal)
	plan.Env = place.Environ(plan.Dir)
	plan.Script = script.Options{Restore: place.Defined.NeededBy(plan.Command), HostEnv: c.Controls.Env}
	if c.session.State.Persistent && !plan.OnlyJob && plan.Escalate == "" {
		plan.Script.Keep = map[string]script.Keep{"exported": script.KeepExported, "all": script.KeepAll}[string(settings.KeepState)]
	}
	for _, name := range c.engine.withheld {
		if _, given := place.Env[platform.NameIn(place.Env, name)]; !given {
			plan.Withheld = append(plan.Withheld, name)
		}
	}
}

// blameState returns a text if a start failed because of the session's state. A session whose folder is
// lost moves, and the command does not run, because it was written for the other folder.
func (c *call) blameState(plan run.Plan, failure outcome.StartError) string {
	if failure.Fault == outcome.BadFolder {
		if move := c.session.State.LeaveLostFolder(plan.Dir, failure.Reason); move != nil {
			return explain.FolderLost(move.Lost, move.Reason, move.Now)
		}
	}
	if failure.Fault == outcome.TooLarge && plan.Escalate == "" && c.session.State.RollBack() {
		return explain.NotStartedRolledBack
	}
	return ""
}

// whyShellQuit is for a shell that ended by itself before it reached its command.
func (c *call) whyShellQuit(plan run.Plan, o outcome.Outcome) string {
	if plan.Script.Keep.CarriesOver() && o.ExitCode != nil && *o.ExitCode == script.CannotSave {
		return explain.NotStartedCannotSave(c.engine.settings.Shell)
	}
	if plan.Escalate == "" && c.session.State.RollBack() {
		return explain.NotStartedRolledBack
	}
	return explain.ShellQuit(o)
}

// hungStart is how long a shell must have been starting, in seconds, before its session's state is blamed.
const hungStart = 2

// keepState hands a persistent session what its shell changed. It speaks only of a change that is
// dropped, may be dropped, or applies late.
func (c *call) keepState(r *run.Run, o outcome.Outcome) []string {
	state, plan, reported := c.session.State, r.Plan, r.Report().State
	if !o.ShellExited() { // It may have exited since, which a later reply will tell.
		reported = nil
	}
	switch {
	case !plan.Script.Keep.CarriesOver():
		return nil
	case o.NotReached && !o.Late && o.Duration >= hungStart && state.RollBack():
		return []string{explain.RolledBack}
	case reported == nil && !o.PowerShell && plan.Script.Restore.Reach(plan.Command) == script.ReachesNothing:
		return nil
	case reported == nil:
		return []string{explain.StateNotKept(o, state.Place().Dir)}
	}
	change := session.ChangeBy(plan, reported)
	matters := change.Matters(state.Place())
	switch applied := !o.Stopped() && state.Apply(plan.Number, change); {
	case applied && matters && o.Late:
		return append(explain.TooLargeToExport(change.TooLarge), explain.StateKeptLate(state.Place().Dir))
	case applied:
		return explain.TooLargeToExport(change.TooLarge)
	case !matters:
		return nil
	case o.Stopped():
		return []string{explain.StateNotKept(o, state.Place().Dir)}
	}
	return []string{explain.StateOvertaken(state.Place().Dir)}
}
