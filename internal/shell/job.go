package shell

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

const maxEndedJobs = 64

// A job is a run that has outlived its call.
type job struct {
	*run
	id      string // empty when jobs are off
	limit   outcome.Limit
	stop    context.CancelFunc
	writing chan struct{} // holds an element during a write
	done    chan struct{}
	final   outcome.Outcome // set before done is closed

	told, read bool // of its end; guarded by the table's mu
}

func (e *Engine) newJobID() string { return fmt.Sprintf("job-%06x", e.jobIDs.Add(1)&0xffffff) }

// becomeJob takes over from a call that was answered with o. One that does not go on is kept as an ended job.
func (r *run) becomeJob(o outcome.Outcome, goesOn bool) {
	ctx, stop := context.WithCancel(context.Background())
	j := &job{
		run: r, id: o.Job, limit: o.Limit, stop: stop, writing: make(chan struct{}, 1), done: make(chan struct{}),
		told: !goesOn, read: !goesOn,
	}
	s := r.session
	left := policy.Duration(j.limit.Seconds) - time.Since(r.began)
	if !r.call.Background {
		j.limit = outcome.Limit(s.settings.JobLimit(nil))
		left = policy.Duration(j.limit.Seconds)
	}
	if j.id != "" {
		s.jobs.add(j)
	}
	if !goesOn {
		o.Stdout, o.Stderr = outcome.Stream{}, outcome.Stream{}
		j.end(o)
		return
	}
	s.work.Go(func() {
		final := r.finish(r.await(ctx, r.tree.Done, max(1, left), 0), j.limit)
		final.Job = j.id
		s.log.JobEnd(r.number, final)
		j.end(final)
	})
}

func (j *job) end(final outcome.Outcome) {
	j.stop()
	j.final = final
	if j.id == "" {
		j.discardOutput()
	}
	close(j.done)
	j.session.jobs.prune()
}

// discardOutput closes the spill files and lets the store reuse their room.
func (j *job) discardOutput() { j.withOutput(outcome.Outcome{}) }

func (j *job) status() outcome.Outcome {
	if isClosed(j.done) {
		return j.final
	}
	o := j.standing(outcome.Running, j.limit)
	o.Job = j.id
	return o
}

// A jobTable holds one session's jobs, oldest first.
type jobTable struct {
	mu        sync.Mutex
	jobs      []*job
	forgotten int // ended unread and pruned, since the last news
}

func (t *jobTable) add(j *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs = append(t.jobs, j)
}

func (t *jobTable) find(id string) *job {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.jobs, func(j *job) bool { return j.id == id }); i >= 0 {
		return t.jobs[i]
	}
	return nil
}

// list counts as telling of the jobs that have ended.
func (t *jobTable) list() []outcome.Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := make([]outcome.Outcome, len(t.jobs))
	for i, j := range t.jobs {
		list[i] = j.status()
		list[i].Command = audit.Shorten(list[i].Command, maxAction)
		j.told = list[i].Cause != outcome.Running
	}
	return list
}

func (t *jobTable) markRead(j *job) {
	t.mu.Lock()
	defer t.mu.Unlock()
	j.told, j.read = true, true
}

// news returns a note for each job whose end the model has not been told of.
func (t *jobTable) news() (notes []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.jobs {
		if !j.told && isClosed(j.done) {
			j.told = true
			notes = append(notes, explain.JobEnded(j.final))
		}
	}
	if t.forgotten > 0 {
		notes = append(notes, explain.JobsForgotten(t.forgotten))
		t.forgotten = 0
	}
	return notes
}

// prune forgets ended jobs over the bound, those that were read first.
func (t *jobTable) prune() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		ended := slices.DeleteFunc(slices.Clone(t.jobs), func(j *job) bool { return !isClosed(j.done) })
		if len(ended) <= maxEndedJobs {
			return
		}
		old := ended[max(0, slices.IndexFunc(ended, func(j *job) bool { return j.read }))]
		if !old.read {
			t.forgotten++
		}
		old.discardOutput()
		t.jobs = slices.DeleteFunc(t.jobs, func(j *job) bool { return j == old })
	}
}

func (t *jobTable) forgetAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.jobs {
		j.discardOutput()
	}
	t.jobs = nil
}
