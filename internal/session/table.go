package session

import (
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"shellhelper/internal/audit"
	"shellhelper/internal/policy"
)

const maxSessions = 10_000

// A Table holds the open sessions. It is safe for concurrent use.
type Table struct {
	settings *policy.Settings
	log      audit.Log
	start    Place // where the helper started

	mu   sync.Mutex // guards open, which is nil once the table is closed
	open map[string]*Session
}

// NewTable opens the session of calls that name none, whose id is empty.
func NewTable(settings *policy.Settings, log audit.Log) *Table {
	t := &Table{settings: settings, log: log, start: Place{Dir: startDir(), Env: settings.Environment(os.Environ())}}
	t.open = map[string]*Session{"": newSession("", Params{}, newState(t.start, settings.Persistent), settings, log)}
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
	place := Place{Dir: t.start.Resolve(p.Cwd), Env: maps.Clone(t.start.Env), Restore: t.start.Restore}
	for name, value := range p.Env {
		if delete(place.Env, name); value != nil {
			place.Env[name] = *value
		}
	}
	return place
}

// Open opens a session whose params have been checked.
func (t *Table) Open(p Params, start Place) (*Session, error) {
	s := newSession("s-"+strings.ToLower(rand.Text()[:12]), p, newState(start, p.Persistent), t.settings, t.log)
	t.mu.Lock()
	full := t.open == nil || len(t.open) > maxSessions
	if !full {
		t.open[s.ID] = s
	}
	t.mu.Unlock()
	if full {
		s.shut()
		return nil, fmt.Errorf("cannot open a session: %d are open, or the helper is stopping", maxSessions)
	}
	s.Log.SessionStart(start.Dir, p.Budget, p.Persistent, s.Limits.For(nil))
	return s, nil
}

// Close starts to end a session's calls and jobs. The function that it returns waits until they are gone.
func (t *Table) Close(s *Session) (wait func() Summary) {
	s.shut()
	return func() Summary {
		summary := s.summary()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.open, s.ID)
		return summary
	}
}

// CloseAll ends every session at once, and returns when their processes are gone.
func (t *Table) CloseAll() {
	t.mu.Lock()
	sessions := slices.Collect(maps.Values(t.open))
	t.open = nil
	t.mu.Unlock()
	for _, s := range sessions {
		s.shut()
	}
	for _, s := range sessions {
		s.summary()
	}
}
