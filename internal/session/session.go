// Package session holds what the calls of one thread or subagent share: limits, a queue, a shell's
// state, jobs and a history. Each has a file, and Session ties them to one lifetime.
package session

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/job"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/secret"
	"shellhelper/internal/terms"
)

// A Session is safe for concurrent use.
type Session struct {
	ID     string // empty for the session of calls that name none
	Log    audit.Log
	Limits Limits
	Terms  terms.Terms
	State  *State
	Jobs   job.Table
	Masks  secret.Ledger
	// Context ends when the session is shut or its budget is spent.
	Context context.Context
	// Lifetime ends with Context, unless the jobs are kept.
	Lifetime context.Context
	// ToldOfSandbox is set once a failure that nothing explained has been answered with a note on the sandbox.
	ToldOfSandbox atomic.Bool

	table             *Table
	endCalls, endJobs context.CancelFunc
	opened            time.Time
	history           *history // nil without an ID
	calling, detached sync.WaitGroup
	summary           func() Summary

	mu        sync.Mutex // guards the rest
	queue     queue
	calls     int
	underWay  int
	holdBacks int // how often Turn.HoldBackQueued was called
	keptJobs  bool
	shutAs    outcome.Cause // empty while the session is open
}

// Summary is the result of session.close.
type Summary struct {
	Session  string        `json:"session"`
	Cause    outcome.Cause `json:"cause"`
	Calls    int           `json:"calls"`
	Duration float64       `json:"duration"`
	Handover
}

func (t *Table) newSession(id string, p Params, state *State) *Session {
	s := &Session{ID: id, Log: t.log.For(id), Limits: newLimits(p, t.settings), State: state, table: t, opened: time.Now()}
	s.Terms, _ = p.Levers.Terms()
	if id != "" {
		s.history = &history{session: id, dir: t.settings.TranscriptDir}
	}
	if p.Budget != nil {
		s.Lifetime, s.endJobs = context.WithTimeout(t.lifetime, policy.Duration(*p.Budget))
	} else {
		s.Lifetime, s.endJobs = context.WithCancel(t.lifetime)
	}
	s.Context, s.endCalls = context.WithCancel(s.Lifetime)
	s.summary = sync.OnceValue(s.summarize)
	return s
}

// Hold keeps a session, which may be nil, from closing until done is called. It returns nil if the session is shut.
func (s *Session) Hold() (done func()) {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shutAs != "" {
		return nil
	}
	s.calling.Add(1)
	return s.calling.Done
}

// Bound returns a context that also ends with the session. The caller must release it.
func (s *Session) Bound(ctx context.Context) (bound context.Context, release func()) {
	bound, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.Context, cancel)
	return bound, func() {
		stop()
		cancel()
	}
}

// KeptJobs reports whether the session has been shut, and its jobs go on.
func (s *Session) KeptJobs() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keptJobs
}

// Adopt takes over a run whose call is about to be answered. One that has an id is listed as a job.
// The caller holds a Turn.
func (s *Session) Adopt(r *run.Run) {
	if r.Job() != "" {
		s.Jobs.Add(r)
	}
	if r.Ended() { // One that goes on cannot end before it is adopted.
		return
	}
	r.Adopt(func(final outcome.Outcome) { s.Log.Masking(r.Plan.Output.Masking.Secrets).JobEnd(r.Plan.Number, final) })
	s.table.detached.Add(1)
	s.detached.Go(func() {
		defer s.table.detached.Done()
		if r.Wait(context.Background(), run.Answer{}); r.Job() == "" {
			r.Output.Discard()
		}
		s.Jobs.Prune()
	})
}

// shut starts to end the session's calls, and unless they are kept its jobs. It lets no new call in.
func (s *Session) shut(keepJobs bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shutAs != "" {
		return
	}
	if s.keptJobs = keepJobs && s.Lifetime.Err() == nil; !s.keptJobs {
		s.endJobs()
	}
	s.endCalls()
	if s.shutAs = run.EndCause(s.Context); s.shutAs == outcome.Cancelled && s.underWay == 0 {
		s.shutAs = outcome.Closed
	}
}

// summarize waits for the work of a session that has been shut.
func (s *Session) summarize() Summary {
	if s.calling.Wait(); !s.KeptJobs() {
		s.detached.Wait()
	}
	s.Jobs.ForgetAll()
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
