// Package job holds the jobs of one session: what runs, what is unread, and what the model has not been told.
package job

import (
	"slices"
	"sync"

	"shellhelper/internal/audit"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
)

const (
	maxEndedJobs = 64
	// maxCommand is how many bytes of a command a list repeats.
	maxCommand = 1000
)

// A Table is a session's jobs. It is safe for concurrent use.
type Table struct {
	mu        sync.Mutex
	entries   []*job // oldest first
	forgotten int    // how many were pruned unread since the last News
}

type job struct {
	run       *run.Run
	end       endNews
	errorTold bool // the model has heard of an error in its unread output
}

// An endNews says how much the model knows of a job's end.
type endNews int

const (
	unannounced endNews = iota
	announced
	read // It has had the last output too.
)

// Add lists a run that has an id. One that has ended counts as read, since its call gives its output.
func (t *Table) Add(r *run.Run) {
	j := &job{run: r}
	if r.Ended() {
		j.end = read
	}
	t.mu.Lock()
	t.entries = append(t.entries, j)
	t.mu.Unlock()
	t.Prune()
}

// Find returns nil if there is no such job.
func (t *Table) Find(id string) *run.Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.entries, func(j *job) bool { return j.run.Job() == id }); i >= 0 {
		return t.entries[i].run
	}
	return nil
}

// List returns how each job stands, which counts as announcing those that have ended.
func (t *Table) List() []outcome.Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := make([]outcome.Outcome, len(t.entries))
	for i, j := range t.entries {
		list[i] = j.run.Snapshot()
		list[i].Command, list[i].Read = audit.Shorten(list[i].Command, maxCommand), j.end == read || j.end == announced && !j.run.Output.HasUnread()
		if list[i].Cause != outcome.Running {
			j.end = max(j.end, announced)
		}
	}
	return list
}

// MarkRead notes that the model has had a job's output so far, and with last its end too.
func (t *Table) MarkRead(r *run.Run, last bool) {
	t.change(r, func(j *job) {
		if j.errorTold = false; last {
			j.end = read
		}
	})
}

// ClaimError reports whether the caller is the first to tell of an error in a job's unread output.
func (t *Table) ClaimError(r *run.Run) (first bool) {
	t.change(r, func(j *job) { first, j.errorTold = !j.errorTold, true })
	return first
}

func (t *Table) change(r *run.Run, change func(*job)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.entries, func(j *job) bool { return j.run == r }); i >= 0 {
		change(t.entries[i])
	}
}

// News returns the jobs whose end has not been announced, and how many were forgotten unread. It gives each once.
func (t *Table) News() (ended []outcome.Outcome, forgotten int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.entries {
		if j.end == unannounced && j.run.Ended() {
			j.end = announced
			o := j.run.Snapshot()
			o.Read = !j.run.Output.HasUnread()
			ended = append(ended, o)
		}
	}
	forgotten, t.forgotten = t.forgotten, 0
	return ended, forgotten
}

// Unread returns the jobs that are running, or whose last output the model has not had, oldest first.
// With onlyNews, it leaves out those whose end has been announced.
func (t *Table) Unread(onlyNews bool) (jobs []*run.Run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.entries {
		if j.end == unannounced || j.end == announced && !onlyNews {
			jobs = append(jobs, j.run)
		}
	}
	return jobs
}

// Prune forgets ended jobs over the bound.
func (t *Table) Prune() {
	for old := t.takeSurplus(); old != nil; old = t.takeSurplus() {
		old.run.Output.Discard() // This may wait for a disk, so mu is not held.
	}
}

// takeSurplus removes the oldest ended job if there are too many, and prefers one that was read.
func (t *Table) takeSurplus() *job {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended := slices.DeleteFunc(slices.Clone(t.entries), func(j *job) bool { return !j.run.Ended() })
	if len(ended) <= maxEndedJobs {
		return nil
	}
	old := ended[max(0, slices.IndexFunc(ended, func(j *job) bool { return j.end == read }))]
	if old.end != read {
		t.forgotten++
	}
	t.entries = slices.DeleteFunc(t.entries, func(j *job) bool { return j == old })
	return old
}

// ForgetAll drops every job's unread output.
func (t *Table) ForgetAll() {
	t.mu.Lock()
	all := t.entries
	t.entries = nil
	t.mu.Unlock()
	for _, j := range all {
		j.run.Output.Discard()
	}
}
