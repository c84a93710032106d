package shell

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log"
	"maps"
	"strings"
	"sync"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

const maxSessions = 10_000

// SessionParams are the params of session.open.
type SessionParams struct {
	DefaultTimeout *float64           `json:"default_timeout"`
	IdleTimeout    *float64           `json:"idle_timeout"`
	Budget         *float64           `json:"budget"`
	Cwd            string             `json:"cwd"`
	Env            map[string]*string `json:"env"`
	Persistent     bool               `json:"persistent"`
}

// Opened is the result of session.open.
type Opened struct {
	Session        string   `json:"session"`
	Timeout        *float64 `json:"timeout"`
	TimeoutClamped bool     `json:"timeout_clamped"`
}

// Summary is the result of session.close.
type Summary struct {
	Session  string        `json:"session"`
	Cause    outcome.Cause `json:"cause"`
	Calls    int           `json:"calls"`
	Duration float64       `json:"duration"`
	handover
}

type session struct {
	id         string
	settings   *policy.Settings
	log        audit.Log
	timeout    *float64
	idle       float64
	persistent bool
	home       string // the folder it started in
	opened     time.Time
	ctx        context.Context // ends when the session is shut or its budget is spent
	cancel     context.CancelFunc
	work       sync.WaitGroup // calls and jobs
	jobs       jobTable
	summary    func() Summary // after shut, waits for work

	mu         sync.Mutex // guards the rest
	place      place
	lastTurn   <-chan struct{}
	calls      int
	underWay   int
	shutAs     outcome.Cause // empty while open
	transcript audit.Transcript
	handover   handover
}

func (e *Engine) newSession(id string, p SessionParams, start place) *session {
	s := &session{
		id: id, settings: e.settings, log: e.log.For(id), timeout: p.DefaultTimeout, idle: e.settings.IdleTimeout,
		persistent: p.Persistent, home: start.Dir, place: start, opened: time.Now(),
	}
	if p.IdleTimeout != nil {
		s.idle = *p.IdleTimeout
	}
	if p.Budget != nil {
		s.ctx, s.cancel = context.WithTimeout(context.Background(), policy.Duration(*p.Budget))
	} else {
		s.ctx, s.cancel = context.WithCancel(context.Background())
	}
	s.summary = sync.OnceValue(s.summarize)
	return s
}

// session returns nil for an id that is not open.
func (e *Engine) session(id string) *session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.sessions[id]
}

func unknownSession() Reply { return refused("session", explain.UnknownSession) }

func (p SessionParams) check() *Reply {
	for _, t := range []struct {
		name  string
		value *float64
		least float64
	}{{"default_timeout", p.DefaultTimeout, 0}, {"idle_timeout", p.IdleTimeout, 0}, {"budget", p.Budget, 0.001}} {
		if err := policy.CheckSeconds(t.name, t.value, t.least); err != nil {
			return new(refused(t.name, err.Error()))
		}
	}
	for name, value := range p.Env {
		const unfit = "\x00\uFFFD" // decoding has put U+FFFD in place of bad bytes
		if name == "" || strings.ContainsAny(name, "="+unfit) || value != nil && strings.ContainsAny(*value, unfit) {
			return new(refused("env", fmt.Sprintf("cannot use the variable %.60q: a name must not be empty or hold =, "+
				"and a name and a value must be valid Unicode with no NUL or U+FFFD", name)))
		}
	}
	return nil
}

// OpenSession opens a session, or says why not.
func (e *Engine) OpenSession(p SessionParams) (Opened, *Reply) {
	if failure := p.check(); failure != nil {
		return Opened{}, failure
	}
	start := e.root.where()
	start.Dir, start.Env = start.resolve(p.Cwd), maps.Clone(start.Env)
	if err := checkFolder(start.Dir); err != nil {
		return Opened{}, new(notStarted(explain.BadFolder(start.Dir, err.Error())))
	}
	for name, value := range p.Env {
		if delete(start.Env, name); value != nil {
			start.Env[name] = *value
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sessions == nil || len(e.sessions) > maxSessions {
		return Opened{}, new(notStarted(fmt.Sprintf("cannot open a session: %d are open, or the helper is stopping", maxSessions)))
	}
	s := e.newSession("s-"+strings.ToLower(rand.Text()[:12]), p, start)
	e.sessions[s.id] = s
	limit := s.limit(nil)
	s.log.SessionStart(start.Dir, p.Budget, p.Persistent, limit)
	return Opened{Session: s.id, Timeout: limit.Applied(), TimeoutClamped: limit.Clamped}, nil
}

// CloseSession starts to end a session's calls and jobs. The function that it returns waits until they are gone.
func (e *Engine) CloseSession(id string) func() (Summary, *Reply) {
	s := e.session(id)
	if id == "" || s == nil {
		return func() (Summary, *Reply) { return Summary{}, new(unknownSession()) }
	}
	s.shut()
	return func() (Summary, *Reply) {
		summary := s.summary()
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.sessions, id)
		return summary, nil
	}
}

func (s *session) limit(asked *float64) outcome.Limit {
	return outcome.Limit(s.settings.CallLimit(asked, s.timeout))
}

func (s *session) where() place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.place
}

// endCause says why the session's context has ended.
func (s *session) endCause() outcome.Cause {
	if errors.Is(s.ctx.Err(), context.DeadlineExceeded) {
		return outcome.Budget
	}
	return outcome.Cancelled
}

func (s *session) budgetLeft() float64 {
	if end, limited := s.ctx.Deadline(); limited {
		return time.Until(end).Seconds()
	}
	return 0
}

func (s *session) shut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancel()
	if s.shutAs != "" {
		return
	}
	if s.shutAs = s.endCause(); s.shutAs == outcome.Cancelled && s.underWay == 0 {
		s.shutAs = outcome.Closed
	}
}

func (s *session) summarize() Summary {
	s.work.Wait()
	s.jobs.forgetAll()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.id == "" {
		return Summary{}
	}
	if s.shutAs != outcome.Closed {
		s.saveTranscript()
	}
	summary := Summary{
		Session: s.id, Cause: s.shutAs, Calls: s.calls, Duration: time.Since(s.opened).Seconds(), handover: s.handover,
	}
	s.log.SessionEnd(summary.Cause, summary.Duration, summary.Transcript)
	return summary
}

// saveTranscript needs mu.
func (s *session) saveTranscript() {
	if s.settings.TranscriptDir == "" {
		return
	}
	path, err := s.transcript.Save(s.settings.TranscriptDir, s.id, s.endCause())
	if err != nil {
		log.Printf("cannot save a transcript: %v", err)
		return
	}
	s.handover.Transcript = path
}
