package engine

import (
	"context"
	"regexp"
	"slices"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
)

// waited is what came of an action on a job. It is zero for one that did not wait.
type waited struct {
	notes    []string
	matched  *bool   // nil without until
	timedOut float64 // the wait's timeout, if that ended it
	inVain   bool    // what was waited for has not come
	stalled  bool
	isNewJob bool // the model learns of the job from this reply
}

// waitLimit returns how long a wait for a job may take, in seconds, with 0 for no limit.
func (c *call) waitLimit(limit outcome.Limit) float64 {
	if within := c.engine.settings.AnswerWithin; !c.answerBy.IsZero() && (limit.Seconds == 0 || within < limit.Seconds) {
		return within
	}
	return limit.Seconds
}

// waitContext returns the context of a wait for a job.
func (c *call) waitContext(ctx context.Context, limit outcome.Limit) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	// The end of a session ends its jobs, and so the wait, unless they are kept.
	stops := []func() bool{context.AfterFunc(c.session.Context, func() {
		if c.session.KeptJobs() {
			cancel()
		}
	})}
	if limit.Seconds > 0 {
		stops = append(stops, time.AfterFunc(policy.Duration(limit.Seconds), cancel).Stop)
	}
	if !c.answerBy.IsZero() {
		stops = append(stops, time.AfterFunc(time.Until(c.answerBy), cancel).Stop)
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}

// awaitJob waits for the job's end, for a match of until, which may be nil, and with stalls for a stall.
func (c *call) awaitJob(ctx context.Context, job *run.Run, until *regexp.Regexp, limit outcome.Limit, stalls bool) waited {
	ctx, cancel := c.waitContext(ctx, limit)
	defer cancel()
	event := job.Await(ctx, until, stalls)
	w := waited{notes: explain.Clamped(limit, c.levers), stalled: event == run.Stalled}
	if until != nil {
		if w.matched = new(event == run.Matched); event != run.Matched {
			w.notes = append(w.notes, explain.NoMatch)
		}
	}
	if event == run.WaitOver {
		w.timedOut, w.inVain = c.waitLimit(limit), true
	}
	return w
}

// awaitAnyJob answers for the first job that has ended unread, or that ends or stalls during the wait.
func (c *call) awaitAnyJob(ctx context.Context, limit outcome.Limit, notes []string) Reply {
	notes = slices.Concat(explain.Clamped(limit, c.levers), notes)
	jobs := c.session.Jobs.Unread()
	if i := slices.IndexFunc(jobs, func(job *run.Run) bool { return job.State() == run.Ended }); i >= 0 {
		return c.reportJob(ctx, jobs[i], waited{notes: notes})
	}
	if len(jobs) == 0 {
		return c.listJobs(append(notes, explain.NoJobRuns))
	}
	waiting, cancel := c.waitContext(ctx, limit)
	defer cancel()
	type arrival struct {
		job   *run.Run
		event run.Event
	}
	arrivals := make(chan arrival, len(jobs))
	for _, job := range jobs {
		go func() { arrivals <- arrival{job, job.Await(waiting, nil, c.handsBackStalls())} }()
	}
	switch first := <-arrivals; {
	case first.event != run.WaitOver:
		return c.reportJob(ctx, first.job, waited{notes: notes, stalled: first.event == run.Stalled})
	case ctx.Err() != nil:
		return c.reply(Cancelled, outcome.Outcome{Cause: outcome.Cancelled, Limit: limit}, []string{explain.WaitCancelled})
	}
	return c.listJobs(append(notes, explain.NoJobEnded(c.waitLimit(limit))))
}
