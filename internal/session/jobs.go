package session

import (
	"slices"
	"sync"

	"shellhelper/internal/audit"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
)

const maxEndedJobs = 64

// Jobs is a session's table of jobs. It is safe for concurrent use.
type Jobs struct {
	mu        sync.Mutex
	entries   []*job // oldest first
	forgotten int    // how many were pruned unread since the last News
}

type job struct {
	run *run.Run
	end endNews
}

// An endNews says how much the model knows of a job's end.
type endNews int

const (
	unannounced endNews = iota
	announced
	read // It has had the last output too.
)

func (j *job) ended() bool { return j.run.State() == run.Ended }

// add leaves out a run that has no id as a job.
func (t *Jobs) add(r *run.Run, end endNews) {
	if r.Job() == "" {
		return
	}
	t.mu.Lock()
	t.entries = append(t.entries, &job{r, end})
	t.mu.Unlock()
	t.prune()
}

// Find returns nil if there is no such job.
func (t *Jobs) Find(id string) *run.Run {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.entries, func(j *job) bool { return j.run.Job() == id }); i >= 0 {
		return t.entries[i].run
	}
	return nil
}

// List returns how each job stands, which counts as announcing those that have ended.
func (t *Jobs) List() []outcome.Outcome {
	t.mu.Lock()
	defer t.mu.Unlock()
	list := make([]outcome.Outcome, len(t.entries))
	for i, j := range t.entries {
		list[i] = j.run.Snapshot()
		list[i].Command, list[i].Read = audit.Shorten(list[i].Command, MaxAction), j.end == read
		if list[i].Cause != outcome.Running {
			j.end = max(j.end, announced)
		}
	}
	return list
}

// MarkRead notes that the model has had the end of a job, and its last output.
func (t *Jobs) MarkRead(r *run.Run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := slices.IndexFunc(t.entries, func(j *job) bool { return j.run == r }); i >= 0 {
		t.entries[i].end = read
	}
}

// News returns the jobs whose end has not been announced, and how many were forgotten unread. It gives each once.
func (t *Jobs) News() (ended []outcome.Outcome, forgotten int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.entries {
		if j.end == unannounced && j.ended() {
			j.end = announced
			o := j.run.Snapshot()
			o.Read = !j.run.HasUnread()
			ended = append(ended, o)
		}
	}
	forgotten, t.forgotten = t.forgotten, 0
	return ended, forgotten
}

// Unread returns the jobs that are running, or whose last output the model has not had, oldest first.
func (t *Jobs) Unread() (jobs []*run.Run) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, j := range t.entries {
		if j.end != read {
			jobs = append(jobs, j.run)
		}
	}
	return jobs
}

// prune forgets ended jobs over the bound.
func (t *Jobs) prune() {
	for old := t.takeSurplus(); old != nil; old = t.takeSurplus() {
		old.run.DiscardOutput() // This may wait for a disk, so mu is not held.
	}
}

// takeSurplus removes the oldest ended job if there are too many, and prefers one that was read.
func (t *Jobs) takeSurplus() *job {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended := slices.DeleteFunc(slices.Clone(t.entries), func(j *job) bool { return !j.ended() })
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

func (t *Jobs) forgetAll() {
	t.mu.Lock()
	all := t.entries
	t.entries = nil
	t.mu.Unlock()
	for _, j := range all {
		j.run.DiscardOutput()
	}
}
