// Package session holds what the calls of one thread or subagent share: limits, a queue, a shell's
// state, jobs and a history. Each has a file, and Session ties them to one lifetime.
package session

import (
	"context"
	"sync"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
)

// A Session is safe for concurrent use.
type Session struct {
	ID     string // empty for the session of calls that name none
	Log    audit.Log
	Limits Limits
	State  *State
	Jobs   Jobs
	// Context ends when the session is shut or its budget is spent.
	Context context.Context

	cancel  context.CancelFunc
	opened  time.Time
	history *history       // nil without an ID
	work    sync.WaitGroup // counts calls and detached runs
	summary func() Summary

	mu       sync.Mutex // guards the rest
	queue    queue
	calls    int
	underWay int
	shutAs   outcome.Cause // empty while the session is open
}

// Summary is the result of session.close.
type Summary struct {
	Session  string        `json:"session"`
	Cause    outcome.Cause `json:"cause"`
	Calls    int           `json:"calls"`
	Duration float64       `json:"duration"`
	Handover
}

func newSession(id string, p Params, state *State, settings *policy.Settings, log audit.Log) *Session {
	s := &Session{ID: id, Log: log.For(id), Limits: newLimits(p, settings), State: state, opened: time.Now()}
	if id != "" {
		s.history = &history{session: id, dir: settings.TranscriptDir}
	}
	if p.Budget != nil {
		s.Context, s.cancel = context.WithTimeout(context.Background(), policy.Duration(*p.Budget))
	} else {
		s.Context, s.cancel = context.WithCancel(context.Background())
	}
	s.summary = sync.OnceValue(s.summarize)
	return s
}

// Adopt takes over a run whose call is about to be answered. One that has an id is listed as a job.
// The caller holds a Turn.
func (s *Session) Adopt(r *run.Run) {
	if r.State() == run.Ended {
		s.Jobs.add(r, read)
		return
	}
	supervise := r.Detach()
	s.Jobs.add(r, unannounced)
	s.work.Go(func() {
		supervise(func(final outcome.Outcome) { s.Log.JobEnd(r.Plan.Number, final) })
		if r.Job() == "" {
			r.DiscardOutput()
		}
		s.Jobs.prune()
	})
}

// shut starts to end the session's calls and jobs, and lets no new call in.
func (s *Session) shut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	if s.shutAs != "" {
		return
	}
	if s.shutAs = run.EndCause(s.Context); s.shutAs == outcome.Cancelled && s.underWay == 0 {
		s.shutAs = outcome.Closed
	}
}

// summarize waits for the work of a session that has been shut.
func (s *Session) summarize() Summary {
	s.work.Wait()
	s.Jobs.forgetAll()
	if s.history == nil {
		return Summary{}
	}
	if s.shutAs != outcome.Closed {
		s.history.save(run.EndCause(s.Context))
	}
	summary := Summary{
		Session: s.ID, Cause: s.shutAs, Calls: s.calls, Duration: time.Since(s.opened).Seconds(), Handover: s.history.handover(),
	}
	s.Log.SessionEnd(summary.Cause, summary.Duration, summary.Transcript)
	return summary
}
