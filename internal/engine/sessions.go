package engine

import (
	"shellhelper/internal/explain"
	"shellhelper/internal/session"
)

// SessionParams are the params of session.open.
type SessionParams = session.Params

// Opened is the result of session.open.
type Opened struct {
	Session        string   `json:"session"`
	Timeout        *float64 `json:"timeout"`
	TimeoutClamped bool     `json:"timeout_clamped"`
}

// OpenSession opens a session, or says why not.
func (e *Engine) OpenSession(p SessionParams) (Opened, *Reply) {
	if refusal := p.Check(); refusal != nil {
		return Opened{}, new(refused(refusal.Argument, refusal.Message))
	}
	start := e.sessions.Place(p)
	if failure := session.CheckFolder(start.Dir); failure != nil {
		return Opened{}, new(notStarted(explain.NotStarted(*failure, start.Dir, e.settings.Shell, e.levers)))
	}
	s, err := e.sessions.Open(p, start)
	if e.stopping.Load() {
		return Opened{}, new(e.noSession())
	} else if err != nil {
		return Opened{}, new(notStarted(err.Error()))
	}
	e.tracking.open(s)
	limit := s.Limits.For(nil)
	return Opened{Session: s.ID, Timeout: limit.Applied(), TimeoutClamped: limit.Clamped}, nil
}

// CloseSession starts to end a session's calls and jobs. The function that it returns waits until they are gone.
func (e *Engine) CloseSession(id string) func() (session.Summary, *Reply) {
	s := e.sessions.Find(id)
	if id == "" || s == nil {
		return func() (session.Summary, *Reply) { return session.Summary{}, new(e.noSession()) }
	}
	wait := e.sessions.Close(s)
	return func() (session.Summary, *Reply) { return wait(), nil }
}
