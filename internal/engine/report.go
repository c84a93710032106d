package engine

import (
	"context"
	"slices"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
)

// waited is what came of a wait for a run. It is zero for an action that did not wait.
type waited struct {
	event run.Event
	until bool    // it looked for a pattern
	limit float64 // the seconds that it could take; 0 if its being late is no news
	notes []string
}

// report answers a call about a run, which o describes. first means the call that started it.
func (c *call) report(r *run.Run, o outcome.Outcome, w waited, first bool) Reply {
	var notes []string
	o.Matched = w.until && w.event == run.Matched
	if first && (r.Plan.Until == nil || o.Cause == outcome.Running) {
		notes = explain.Call(o, c.levers)
	} else {
		notes = explain.Job(o, c.levers)
	}
	if notes = append(notes, c.holders(o)...); w.until && !o.Matched {
		notes = append(notes, explain.NoMatch)
	}
	if notes = append(notes, w.notes...); w.event == run.Late && w.limit > 0 && o.Cause == outcome.Running {
		notes = append(notes, explain.WaitOver(w.limit, o.Diagnosis.Verdict))
	}
	notes = explain.WithChanges(untold(o)[0], notes)
	var failure Failure
	switch {
	case o.Bug != nil:
		return Reply{Failure: Bug, Text: explain.Bug(o.Bug)}
	case first && o.Stopped() && (r.Plan.Until == nil || o.Cause == outcome.Cancelled):
		failure = failureFor(o.Cause)
	case (!first || r.Plan.Until != nil) && c.session.Context.Err() != nil: // How a job has ended is a result, unless its session has too.
		failure = failureFor(run.EndCause(c.session.Context))
	}
	if failure != Cancelled { // Nobody reads that reply.
		notes = append(notes, c.jobNews()...)
	}
	reply := c.reply(failure, o, notes)
	if w.until {
		reply.Result.Matched = new(o.Matched)
	}
	return reply
}

// withOutput adds to o the output that no earlier reply gave, and what that shows.
func (c *call) withOutput(r *run.Run, o outcome.Outcome) outcome.Outcome {
	c.learnSecrets(r)
	o = r.Output.AddTo(o)
	o.Denial = c.denial(r, o)
	return o
}

// reportJob answers an action on a job.
func (c *call) reportJob(ctx context.Context, job *run.Run, w waited) Reply {
	c.mask(job.Plan.Output.Masking.Secrets) // A wait for any job learns only now which it is.
	if ctx.Err() != nil {                   // Nobody reads this reply, so the output is left for the next.
		o := job.Snapshot()
		return c.reply(Cancelled, o, explain.Job(o, c.levers))
	}
	var seen []outcome.Process
	var diagnosis outcome.Diagnosis
	if !job.Ended() {
		seen, diagnosis = job.Watcher.Examine()
	}
	o := job.Snapshot()
	c.session.Jobs.MarkRead(job, o.Cause != outcome.Running)
	if o.Cause == outcome.Running {
		if o.Diagnosis = diagnosis; w.event == run.Stalled || w.event == run.Late && w.limit > 0 {
			o.Processes = seen // What the model waited for has not come, and this may say why.
		}
	}
	if w.event == run.Stalled {
		job.Watcher.MarkAnnounced()
	}
	w.notes = append(w.notes, c.keepLateState(o)...)
	return c.report(job, c.withOutput(job, o), w, false)
}

// keepLateState is for a reply that tells how jobs stand, and so may be the first to tell of a shell's exit.
func (c *call) keepLateState(jobs ...outcome.Outcome) (notes []string) {
	for _, o := range jobs {
		if r := c.session.Jobs.Find(o.Job); r != nil && o.ShellExited() && r.ClaimExit() {
			o.Late = true
			notes = append(notes, c.keepState(r, o)...)
		}
	}
	return notes
}

// jobNews tells of the jobs that have ended since the session's last reply.
func (c *call) jobNews() []string {
	ended, forgotten := c.session.Jobs.News()
	return slices.Concat(explain.JobNews(ended, forgotten), explain.JobChanges(untold(ended...)), c.keepLateState(ended...))
}
