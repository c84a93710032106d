package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"shellhelper/internal/audit"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
)

const maxSessions = 10_000

// A Table holds the open sessions. It is safe for concurrent use.
type Table struct {
	settings *policy.Settings
	log      audit.Log
	start    Place // where the helper started
	// lifetime ends the jobs that have outlived their session, and detached counts all jobs.
	lifetime context.Context
	end      context.CancelCauseFunc
	detached sync.WaitGroup

	mu   sync.Mutex // guards open, which is nil once the table is closed
	open map[string]*Session
}

// NewTable opens the session of calls that name none, whose id is empty.
func NewTable(settings *policy.Settings, log audit.Log) *Table {
	t := &Table{settings: settings, log: log, start: Place{Dir: cmp.Or(settings.Cwd, startDir()), Env: settings.Environment(os.Environ())}}
	t.lifetime, t.end = context.WithCancelCause(context.Background())
	t.open = map[string]*Session{"": t.newSession("", Params{}, newState(t.start, settings.Persistent))}
	return t
}

// StartFrom changes where sessions start. It must come before the first call.
func (t *Table) StartFrom(start Place) {
	t.start, t.open[""].State = start, newState(start, t.settings.Persistent)
}

// Find returns nil for an id that is not open.
func (t *Table) Find(id string) *Session {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.open[id]
}

// Place returns where a session with these params would start.
func (t *Table) Place(p Params) Place {
	place := t.start.With(p.Env)
	place.Dir = t.start.Resolve(p.Cwd)
	return place
}

// Open opens a session whose params have been checked.
func (t *Table) Open(p Params, start Place) (*Session, error) {
	s := t.newSession("s-"+strings.ToLower(rand.Text()[:12]), p, newState(start, p.Persistent))
	t.mu.Lock()
	full := t.open == nil || len(t.open) > maxSessions
	if !full {
		t.open[s.ID] = s
	}
	t.mu.Unlock()
	if full {
		s.shut(false)
		return nil, fmt.Errorf("cannot open a session: %d are open, or the helper is stopping", maxSessions)
	}
	s.Log.SessionStart(start.Dir, p.Budget, p.Persistent, s.Limits.For(nil))
	return s, nil
}

// Close starts to end a session's calls and jobs. The function that it returns waits until they are gone.
func (t *Table) Close(s *Session) (wait func() Summary) {
	s.shut(t.settings.KeepJobs)
	return func() Summary {
		summary := s.summary()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.open, s.ID)
		return summary
	}
}

// CloseAll ends every session at once, and returns when their processes are gone. With
// keepJobs, jobs and children left running go on without the helper.
func (t *Table) CloseAll(keepJobs bool) {
	t.mu.Lock()
	sessions := slices.Collect(maps.Values(t.open))
	t.open = nil
	t.mu.Unlock()
	for _, s := range sessions {
		s.shut(keepJobs)
	}
	if keepJobs {
		t.end(run.ErrLeave)
	}
	t.end(nil)
	for _, s := range sessions {
		s.summary()
	}
	t.detached.Wait()
}
