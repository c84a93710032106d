package engine

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
)

// A Question is what the approver is shown. Its fields are null where they do not apply.
type Question struct {
	Tool     string   `json:"tool"`
	Command  string   `json:"command"`
	Input    *string  `json:"input"`
	Cwd      string   `json:"cwd"`
	Timeout  *float64 `json:"timeout"`
	Escalate *string  `json:"escalate"`
}

// An Approver waits for the host's answer until ctx ends. No answer is a refusal. reason may be empty.
type Approver func(ctx context.Context, q Question) (approved bool, reason string)

// authorize returns a reply if plan must not run. An escalated plan's folder loses its links, so
// that the approver sees where the command will really run.
func (c *call) authorize(ctx context.Context, plan *run.Plan) *Reply {
	if refusal := c.refuseMasks("command", plan.Command); refusal != nil { // It ends in its args.
		return refusal
	}
	if input := c.Controls.Input; input != nil {
		if refusal := c.refuseMasks("input", *input); refusal != nil {
			return refusal
		}
	}
	if plan.Escalate == "" {
		return c.ask(ctx, *plan, nil, plan.End.Limit)
	}
	realDir := func() string {
		dir, _ := ioqueue.Within(2*time.Second, func() string {
			dir, _ := filepath.EvalSymlinks(plan.Dir)
			return dir
		})
		return dir
	}
	dir := realDir()
	if dir == "" {
		failure := outcome.StartError{Fault: outcome.BadFolder, Reason: "it cannot be found"}
		return new(notStarted(explain.NotStarted(failure, plan.Dir, "", c.levers)))
	}
	plan.Dir = dir
	if refusal := c.ask(ctx, *plan, nil, plan.End.Limit); refusal != nil {
		return refusal
	}
	if realDir() != dir {
		return new(notStarted(explain.FolderMoved))
	}
	return nil
}

// authorizeWrite returns a reply if input must not be written to job. Otherwise it has logged the input.
func (c *call) authorizeWrite(ctx context.Context, job *run.Run, input string, limit outcome.Limit) *Reply {
	if !job.Plan.Background && !job.Plan.TTY || job.Ended() { // The write will be refused.
		return nil
	}
	if refusal := c.refuseMasks("input", input); refusal != nil {
		return refusal
	}
	if refusal := c.ask(ctx, job.Plan, &input, limit); refusal != nil {
		return refusal
	}
	var err error
	// The terminal of a job that has ended cannot say, and neither can one that a program echoes on by itself.
	if mode := job.Input.Mode(); mode.Secret || mode.Closed || job.Output.AsksForSecret() {
		err = c.log.HiddenJobInput(job.Plan.Number, job.Job(), len(input))
	} else {
		c.action = strings.TrimSpace(c.action + " " + input)
		err = c.log.JobInput(job.Plan.Number, job.Job(), input)
	}
	if c.engine.mustRefuse(err) {
		return new(notStarted(explain.NotLogged))
	}
	return nil
}

// ask puts a command, or with input a write to its job, to the approver if there is one. It returns a reply unless the answer is yes.
func (c *call) ask(ctx context.Context, plan run.Plan, input *string, limit outcome.Limit) *Reply {
	if !c.engine.settings.Approve {
		return nil
	}
	q := Question{Tool: c.Tool, Command: plan.Command, Input: input, Cwd: plan.Dir, Timeout: limit.Applied()}
	if plan.Escalate != "" {
		q.Escalate = &plan.Escalate
	}
	asking, release := c.session.Bound(ctx)
	defer release()
	began := time.Now()
	approved, reason := c.Approver(asking, q)
	if !c.answerBy.IsZero() { // A person may take minutes.
		c.answerBy = c.answerBy.Add(time.Since(began))
	}
	ended := asking.Err() != nil || c.session.Context.Err() != nil
	c.log.Approval(plan.Number, c.Tool, plan.Command, plan.Dir, plan.Escalate, approved && !ended, reason)
	switch {
	case ended:
		return new(c.tooLate(limit))
	case !approved:
		return new(notStarted(explain.NotApproved(reason)))
	}
	return nil
}

// mustRefuse reports whether something may not run, given the error of its line in the audit log.
func (e *Engine) mustRefuse(logError error) bool {
	return logError != nil && e.settings.AuditFailure == policy.RefuseUnlogged
}
