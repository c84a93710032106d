package shell

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/validate"
)

// answerTime is how long a write takes when it gives no timeout and no until, in seconds.
const answerTime = 1.0

// shellJob answers a call of the shell_job tool.
func (c *call) shellJob(ctx context.Context) Reply {
	parsed, refusal := c.engine.validator.Job(c.Arguments)
	if refusal != nil {
		return c.refuse(refusal)
	}
	c.action = strings.TrimSpace(parsed.Action + " " + parsed.Job)
	limit := c.session.Limits.For(parsed.Timeout)
	if _, goAhead := c.turn.Await(ctx); !goAhead {
		return c.tooLate(limit)
	}
	if parsed.Action == "list" {
		return c.listJobs(parsed.Notes)
	}
	job := c.session.Jobs.Find(parsed.Job)
	if job == nil {
		return c.refuseAction(parsed, "job", explain.UnknownJob(parsed.Job, c.session.Jobs.List()))
	}
	defer job.Listen(c.Output)()

	var notes []string
	switch parsed.Action {
	case "stop":
		job.Stop()
	case "wait":
		waiting, cancel := within(ctx, limit)
		defer cancel()
		notes = awaitJob(waiting, job, parsed, limit)
	case "write":
		var refusal string
		if notes, refusal = c.write(ctx, job, parsed, limit); refusal != "" {
			return c.refuseAction(parsed, "input", refusal)
		}
	}
	return c.reportJob(ctx, job, slices.Concat(notes, parsed.Notes))
}

// refuseAction records the action without its input, which may be a passphrase whose prompt is gone.
func (c *call) refuseAction(parsed validate.JobCall, argument, message string) Reply {
	if parsed.Input != "" {
		c.Arguments, _ = json.Marshal(map[string]string{"action": parsed.Action, "job": parsed.Job})
	}
	return c.refuse(&validate.Refusal{Argument: argument, Message: message})
}

func (c *call) reportJob(ctx context.Context, job *run.Run, notes []string) Reply {
	o := job.Snapshot()
	if ctx.Err() != nil { // Nobody reads this reply, so the output is left for the next.
		return newReply(CodeCancelled, o, explain.Job(o), c.levers)
	}
	if o.Cause != outcome.Running {
		c.session.Jobs.MarkRead(job)
	} else if len(notes) > 0 {
		o.Processes = job.Look() // What the model waited for has not come, and this may say why.
	}
	var code int64
	if c.session.Context.Err() != nil {
		code = codeFor(run.EndCause(c.session.Context))
	}
	return newReply(code, job.WithOutput(o), slices.Concat(explain.Job(o), notes, c.jobNews()), c.levers)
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
	reply := newReply(0, o, slices.Concat(explain.JobList(jobs), notes, c.jobNews()), c.levers)
	reply.Result.Jobs = summaries
	return reply
}

// within returns a context that ends at limit, if there is one.
func within(ctx context.Context, limit outcome.Limit) (context.Context, context.CancelFunc) {
	if limit.Seconds == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, policy.Duration(limit.Seconds))
}

// awaitJob waits for the job's end or a match, and returns notes on what did not come.
func awaitJob(ctx context.Context, job *run.Run, parsed validate.JobCall, limit outcome.Limit) []string {
	notes := explain.Clamped(limit)
	if job.Await(ctx, parsed.Until) {
		return notes
	}
	if parsed.Until != nil {
		notes = append(notes, explain.NoMatch)
	}
	if job.State() != run.Ended {
		notes = append(notes, explain.WaitOver(limit.Seconds))
	}
	return notes
}

// write returns a refusal if nothing was written.
func (c *call) write(ctx context.Context, job *run.Run, parsed validate.JobCall, limit outcome.Limit) (notes []string, refusal string) {
	mode := job.InputMode()
	if mode.LineLimit > 0 && longestLine(parsed.Input) > mode.LineLimit {
		return nil, explain.LineTooLong(mode.LineLimit)
	}
	if parsed.Timeout == nil && parsed.Until == nil {
		limit = outcome.Limit{Seconds: answerTime}
	}
	ctx, cancel := within(ctx, limit)
	defer cancel()
	awaitAnswer, stop := job.ExpectAnswer()
	defer stop()

	written, err := job.Write(ctx, parsed.Input)
	if errors.Is(err, run.ErrNoInput) {
		return nil, explain.NoInput(parsed.Job)
	}
	if mode.Secret {
		c.session.Log.HiddenJobInput(job.Plan.Number, parsed.Job, len(parsed.Input))
	} else {
		c.action = strings.TrimSpace(c.action + " " + parsed.Input)
		c.session.Log.JobInput(job.Plan.Number, parsed.Job, parsed.Input)
	}
	switch {
	case err != nil:
		return []string{explain.ShortWrite(written, len(parsed.Input))}, ""
	case parsed.Until != nil:
		return awaitJob(ctx, job, parsed, limit), ""
	}
	awaitAnswer(ctx)
	return explain.Clamped(limit), ""
}

// longestLine counts as a terminal does, where Ctrl-D also hands a line over.
func longestLine(input string) (size int) {
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return strings.ContainsRune("\n\r\x04", r) }) {
		size = max(size, len(line))
	}
	return size
}
