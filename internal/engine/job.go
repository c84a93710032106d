package engine

import (
	"context"
	"slices"
	"strings"
	"sync"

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
		return c.refuse(&validate.Refusal{Argument: "job", Message: explain.UnknownJob(parsed.Job, c.session.Jobs.List(), c.engine.settings.KeepJobs)})
	}
	c.mask(job.Plan.Output.Masking.Secrets)
	defer job.Output.Follow(c.Output, c.Controls.ForProgram)()

	var w waited
	switch parsed.Action {
	case "stop":
		job.Stop()
	case "wait":
		var a run.Answer
		a, w = c.planJobWait(parsed, limit)
		w.event = c.await(ctx, job, a)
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

// await waits for a job. The end of its session ends that too, and so the wait, unless the job is kept.
func (c *call) await(ctx context.Context, job *run.Run, a run.Answer) run.Event {
	bound, release := c.session.Bound(ctx)
	defer release()
	event := job.Wait(bound, a)
	if event == run.Cancelled && !c.session.KeptJobs() {
		return job.Wait(ctx, a)
	}
	return event
}

// awaitAnyJob answers for the first job that has ended unread, or that ends or stalls during the wait.
func (c *call) awaitAnyJob(ctx context.Context, limit outcome.Limit, notes []string) Reply {
	a, w := c.planWait(nil, limit)
	w.notes = append(w.notes, notes...)
	// A model would take an end that it has already heard of for that of the job which it waits for.
	jobs := c.session.Jobs.Unread(!c.Controls.ForProgram)
	if len(jobs) == 0 {
		jobs = c.session.Jobs.Unread(false)
	}
	if i := slices.IndexFunc(jobs, (*run.Run).Ended); i >= 0 {
		return c.reportJob(ctx, jobs[i], w)
	}
	if len(jobs) == 0 {
		return c.listJobs(append(w.notes, explain.NoJobRuns))
	}
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	type arrival struct {
		job   *run.Run
		event run.Event
	}
	arrivals := make(chan arrival, len(jobs))
	for _, job := range jobs {
		go func() { arrivals <- arrival{job, c.await(waiting, job, a)} }()
	}
	switch first := <-arrivals; first.event {
	case run.Cancelled:
		return c.reply(Cancelled, outcome.Outcome{Cause: outcome.Cancelled, Limit: limit}, []string{explain.WaitCancelled})
	case run.Late:
		return c.listJobs(append(w.notes, explain.NoJobEnded(w.limit)))
	default:
		w.event = first.event
		return c.reportJob(ctx, first.job, w)
	}
}

func (c *call) listJobs(notes []string) Reply {
	jobs := c.session.Jobs.List()
	o := outcome.Outcome{Cause: outcome.Exited, Limit: c.session.Limits.For(nil)}
	summaries := make([]jobSummary, len(jobs))
	var looks sync.WaitGroup // A look may have to wait for a process that is stuck in the kernel.
	for i, j := range jobs {
		summaries[i] = jobSummary{Job: j.Job, Command: j.Command, Cause: j.Cause, ExitCode: j.ExitCode, Duration: j.Duration}
		if j.Cause == outcome.Running {
			o.Cause = outcome.Running
			if job := c.session.Jobs.Find(j.Job); job != nil {
				looks.Go(func() { jobs[i].Processes, _ = job.Watcher.Examine() })
			}
		}
	}
	looks.Wait()
	reply := c.reply(0, o, slices.Concat(explain.JobList(jobs), notes, c.keepLateState(jobs...), c.jobNews()))
	reply.Result.Jobs = summaries
	return reply
}
