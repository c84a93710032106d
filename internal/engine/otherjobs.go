package engine

import (
	"slices"
	"time"

	"shellhelper/internal/digest"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
	"shellhelper/internal/run"
)

const (
	// maxOverheard is how many bytes of what a job prints during a call are searched for an error.
	maxOverheard = 64 << 10
	// A server may log an error just after its answer. So a job that has printed gets some pauses to finish.
	logPause, logPauses = 50 * time.Millisecond, 3
)

// An overheard is what one of the session's jobs prints while a command runs.
type overheard struct {
	job  *run.Run
	text []byte // may be read once stop has returned
	from time.Duration
	stop func()
}

// overhearJobs starts to listen to the running jobs. The caller must stop each.
func (c *call) overhearJobs() (jobs []*overheard) {
	if c.Controls.ForProgram {
		return nil
	}
	for _, job := range c.runningJobs() {
		h := &overheard{job: job, from: job.Output.LastPrint()}
		h.stop = job.Output.Listen(func(_ string, data []byte) {
			h.text = append(h.text, data[:min(len(data), maxOverheard-len(h.text))]...)
		})
		jobs = append(jobs, h)
	}
	return jobs
}

func (h *overheard) isPrinting() bool {
	return h.job.Output.LastPrint() != h.from && h.job.Output.Silence() < logPause
}

// jobErrors tells of the jobs that have printed an error.
func (c *call) jobErrors(jobs []*overheard) (notes []string) {
	for pauses := 0; pauses < logPauses && slices.ContainsFunc(jobs, (*overheard).isPrinting); pauses++ {
		time.Sleep(logPause)
	}
	for _, h := range jobs {
		h.stop()
		// For a job that has ended, the news of that says enough.
		if line := digest.LastError(h.text); line != "" && !h.job.Ended() && c.session.Jobs.ClaimError(h.job) {
			notes = append(notes, explain.JobError(h.job.Snapshot(), h.job.Plan.Output.Masking.Secrets.Mask(line)))
		}
	}
	return notes
}

// holders names the jobs that hold what a command wanted: a port, a lock or the other end of its wait.
func (c *call) holders(o outcome.Outcome) (notes []string) {
	wanted := explain.WhatWasTaken(o)
	if wanted.IsZero() {
		return nil
	}
	for _, r := range c.runningJobs() {
		job := r.Snapshot()
		if job.Job == o.Job {
			continue
		}
		var locks []string
		job.Processes, _ = r.Watcher.Examine()
		for _, p := range job.Processes {
			locks = append(locks, proc.LockedFiles(p.PID)...)
		}
		notes = append(notes, wanted.HeldBy(job, locks)...)
	}
	return notes
}

func (c *call) runningJobs() []*run.Run {
	return slices.DeleteFunc(c.session.Jobs.Unread(true), (*run.Run).Ended)
}
