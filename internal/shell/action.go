package shell

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/validate"
)

// answerTime is how long a write takes when it gives no timeout and no until, in seconds.
const answerTime = 1.0

// callJob is the way of a shell_job call.
func (e *Engine) callJob(ctx context.Context, t *ticket, req Request) Reply {
	call, refusal := e.validator.Job(req.Arguments)
	if refusal != nil {
		return t.refuse(refusal, req.Arguments)
	}
	t.action = strings.TrimSpace(call.Action + " " + call.Job + " " + call.Input)
	limit := t.limit(call.Timeout)
	if reply := t.awaitTurn(ctx, e, limit); reply != nil {
		return *reply
	}
	if call.Action == "list" {
		return e.listJobs(t, call.Notes)
	}
	j := t.jobs.find(call.Job)
	if j == nil {
		return t.refuse(&validate.Refusal{Argument: "job", Message: explain.UnknownJob(call.Job, t.jobs.list())}, req.Arguments)
	}
	defer j.listen(req.Output)()

	var notes []string
	switch call.Action {
	case "stop":
		j.stop()
		<-j.done
	case "wait":
		notes = j.wait(ctx, call, limit)
	case "write":
		var refusal string
		if notes, refusal = j.write(ctx, call, limit); refusal != "" {
			return t.refuse(&validate.Refusal{Argument: "input", Message: refusal}, req.Arguments)
		}
	}
	return e.reportJob(ctx, j, slices.Concat(notes, call.Notes))
}

func (e *Engine) reportJob(ctx context.Context, j *job, notes []string) Reply {
	o := j.status()
	if ctx.Err() != nil { // nobody reads this reply, so the output is left for the next
		return e.reply(CodeCancelled, o, explain.Job(o))
	}
	if o.Cause != outcome.Running {
		j.session.jobs.markRead(j)
	} else if len(notes) > 0 {
		o.Processes = j.look() // what the model waited for has not come, and this may say why
	}
	var code int64
	if j.session.ctx.Err() != nil {
		code = codeFor(j.session.endCause())
	}
	return e.reply(code, j.withOutput(o), slices.Concat(explain.Job(o), notes, j.session.jobs.news()))
}

func (e *Engine) listJobs(t *ticket, notes []string) Reply {
	jobs := t.jobs.list()
	o := outcome.Outcome{Cause: outcome.Exited, Limit: t.limit(nil)}
	summaries := make([]jobSummary, len(jobs))
	for i, j := range jobs {
		summaries[i] = jobSummary{Job: j.Job, Command: j.Command, Cause: j.Cause, ExitCode: j.ExitCode, Duration: j.Duration}
		if j.Cause == outcome.Running {
			o.Cause = outcome.Running
		}
	}
	reply := e.reply(0, o, slices.Concat(explain.JobList(jobs), notes, t.jobs.news()))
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

func (j *job) wait(ctx context.Context, call validate.JobCall, limit outcome.Limit) []string {
	ctx, cancel := within(ctx, limit)
	defer cancel()
	return j.awaitUntil(ctx, call, limit)
}

// awaitUntil waits for the job's end or a match, and returns notes on what did not come.
func (j *job) awaitUntil(ctx context.Context, call validate.JobCall, limit outcome.Limit) []string {
	notes := explain.Clamped(limit)
	searched, ended := make(chan bool, 1), j.done
	if call.Until != nil {
		ended = nil // the search reads to the end first
		go func() { searched <- j.search(ctx, call.Until) }()
	}
	select {
	case <-ended:
		return notes
	case matched := <-searched:
		if matched {
			return notes
		}
	case <-ctx.Done():
	}
	if call.Until != nil {
		notes = append(notes, explain.NoMatch)
	}
	if !isClosed(j.done) {
		notes = append(notes, explain.WaitOver(limit.Seconds))
	}
	return notes
}

// write returns a refusal if nothing was written.
func (j *job) write(ctx context.Context, call validate.JobCall, limit outcome.Limit) (notes []string, refusal string) {
	if most := j.tree.LineLimit(); most > 0 && longestLine(call.Input) > most {
		return nil, explain.LineTooLong(most)
	}
	if call.Timeout == nil && call.Until == nil {
		limit = outcome.Limit{Seconds: answerTime}
	}
	ctx, cancel := within(ctx, limit)
	defer cancel()
	output, stop := j.signalOutput()
	defer stop()

	input, closes := call.Input, false
	if !j.call.TTY {
		input, closes = strings.CutSuffix(input, "\x04")
	}
	written, err := j.send(ctx, input)
	if written == 0 && err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, explain.NoInput(j.id)
	}
	j.session.log.JobInput(j.number, j.id, call.Input)
	if err != nil {
		return []string{explain.ShortWrite(written, len(input))}, ""
	}
	if closes {
		_ = j.tree.Stdin.Close()
	}
	if call.Until != nil {
		return j.awaitUntil(ctx, call, limit), ""
	}
	j.awaitAnswer(ctx, output)
	return explain.Clamped(limit), ""
}

// longestLine counts as a terminal does, where Ctrl-D also hands a line over.
func longestLine(input string) (size int) {
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return strings.ContainsRune("\n\r\x04", r) }) {
		size = max(size, len(line))
	}
	return size
}

// send writes to the job's input until ctx ends. Writes take turns, since they share the file's deadline.
func (j *job) send(ctx context.Context, input string) (int, error) {
	select {
	case j.writing <- struct{}{}:
		defer func() { <-j.writing }()
	case <-ctx.Done():
		return 0, os.ErrDeadlineExceeded
	}
	stdin, interrupted := j.tree.Stdin, make(chan struct{})
	_ = stdin.SetWriteDeadline(time.Time{})
	stop := context.AfterFunc(ctx, func() {
		_ = stdin.SetWriteDeadline(time.Now())
		close(interrupted)
	})
	written, err := stdin.WriteString(input)
	if !stop() {
		<-interrupted
	}
	return written, err
}
