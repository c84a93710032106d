package engine

import (
	"context"
	"slices"
	"strings"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
	"shellhelper/validate"
)

// shellJob answers a call of the shell_job tool.
func (c *call) shellJob(ctx context.Context) Reply {
	parsed, refusal := c.validator.Job(c.Arguments)
	if refusal == nil {
		refusal = c.Controls.check(c.Tool, validate.ShellCall{})
	}
	if refusal != nil {
		return c.refuse(refusal)
	}
	c.action = strings.TrimSpace(parsed.Action + " " + parsed.Job)
	limit := c.session.Limits.For(parsed.Timeout)
	if ctx.Err() != nil || c.session.Context.Err() != nil {
		return c.tooLate(limit)
	}
	switch {
	case parsed.Action == "list":
		return c.listJobs(parsed.Notes)
	case parsed.Job == "":
		return c.awaitAnyJob(ctx, limit, parsed.Notes)
	}
	job := c.session.Jobs.Find(parsed.Job)
	if job == nil {
		return c.refuse(&validate.Refusal{Argument: "job", Message: explain.UnknownJob(parsed.Job, c.session.Jobs.List())})
	}
	c.mask(job.Plan.Masking.Secrets)
	defer job.Listen(c.Output)()

	var w waited
	switch parsed.Action {
	case "stop":
		job.Stop()
	case "wait":
		w = c.awaitJob(ctx, job, parsed.Until, limit, c.handsBackStalls())
	case "write":
		if refusal := c.authorizeWrite(ctx, job, parsed.Input, limit); refusal != nil {
			return *refusal
		}
		var refusal string
		if w, refusal = c.write(ctx, job, parsed, limit); refusal != "" {
			return c.refuse(&validate.Refusal{Argument: "input", Message: refusal})
		}
	}
	w.notes = slices.Concat(w.notes, explain.InputSlip(parsed.Input), parsed.Notes)
	return c.reportJob(ctx, job, w)
}

func (c *call) reportJob(ctx context.Context, job *run.Run, w waited) Reply {
	c.mask(job.Plan.Masking.Secrets) // A wait for any job learns only now which it is.
	if ctx.Err() != nil {            // Nobody reads this reply, so the output is left for the next.
		o := job.Snapshot()
		return c.reply(Cancelled, o, explain.Job(o, c.levers))
	}
	var seen []outcome.Process
	var diagnosis outcome.Diagnosis
	if job.State() != run.Ended {
		seen, diagnosis = job.Examine()
	}
	o := job.Snapshot()
	if o.Cause != outcome.Running {
		c.session.Jobs.MarkRead(job)
	} else if o.Diagnosis = diagnosis; w.inVain || w.stalled {
		o.Processes = seen // What the model waited for has not come, and this may say why.
	}
	if w.stalled {
		job.MarkStallAnnounced()
	}
	var code Failure
	if c.session.Context.Err() != nil {
		code = codeFor(run.EndCause(c.session.Context))
	}
	o = job.WithOutput(o)
	notes := explain.Job(o, c.levers)
	if w.isNewJob && o.Cause == outcome.Running {
		notes = explain.Call(o, c.levers)
	}
	if notes = append(notes, w.notes...); w.timedOut > 0 && o.Cause == outcome.Running {
		notes = append(notes, explain.WaitOver(w.timedOut, diagnosis.Verdict))
	}
	reply := c.reply(code, o, append(notes, c.jobNews()...))
	reply.Result.Matched = w.matched
	return reply
}

func (c *call) listJobs(notes []string) Reply {
	jobs := c.session.Jobs.List()
	o := outcome.Outcome{Cause: outcome.Exited, Limit: c.session.Limits.For(nil)}
	summaries := make([]jobSummary, len(jobs))
	for i, j := range jobs {
		summaries[i] = jobSummary{Job: j.Job, Command: j.Command, Cause: j.Cause, ExitCode: j.ExitCode, Duration: j.Duration}
		if j.Cause == outcome.Running {
			o.Cause = outcome.Running
		}
	}
	reply := c.reply(0, o, slices.Concat(explain.JobList(jobs), notes, c.jobNews()))
	reply.Result.Jobs = summaries
	return reply
}
