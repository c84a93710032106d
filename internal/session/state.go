package session

import (
	"cmp"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
)

// A State is the place where a session's next command starts. Only a persistent one changes, and
// only in the call whose turn it is.
type State struct {
	Persistent bool
	home       string // the folder in which the session started

	mu    sync.Mutex // guards place
	place Place

	// LastMove is nil until the session has had to leave a folder.
	LastMove atomic.Pointer[Move]
}

// A Move says why a session left the folder Lost for Now.
type Move struct{ Lost, Reason, Now string }

func newState(start Place, persistent bool) *State {
	return &State{Persistent: persistent, home: start.Dir, place: start}
}

// Place returns where the next command starts.
func (s *State) Place() Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.place
}

func (s *State) moveTo(place Place) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place = place
}

// Keep takes over the state that the shell of plan reported, and says whether the report was whole.
func (s *State) Keep(plan run.Plan, report string) bool {
	reported, whole := script.ParseState(report)
	if !whole {
		return false
	}
	before := s.Place()
	// Under set -P, pwd fails in a folder that has been deleted. The next command is still meant for that folder.
	dir := filepath.Clean(cmp.Or(reported.Dir, reported.Env["PWD"]))
	next := Place{Dir: dir, Env: reported.Env, Restore: reported.Restore}
	if next.Dir == plan.Dir || !filepath.IsAbs(next.Dir) { // A call's own cwd does not carry over.
		next.Dir = before.Dir
	}
	// The variables that we or the shell set for this one call go back to what they were.
	forThisCall := func(name string) bool {
		value := reported.Env[name]
		return name == "_" || name == "SHLVL" || value != "" && run.TerminalEnv(plan.TTY, plan.Xterm)[name] == value
	}
	var reset []string
	for name := range reported.Env {
		if forThisCall(name) {
			reset = append(reset, name)
		}
	}
	for name := range before.Env {
		if !script.CanReport(name) {
			reset = append(reset, name)
		}
	}
	for _, name := range reset {
		delete(next.Env, name)
		if value, had := before.Env[name]; had {
			next.Env[name] = value
		}
	}
	s.moveTo(next)
	return true
}

// LeaveLostFolder is for a call that could not enter tried. If that is because the session's own
// folder is lost, the session moves to where it started, or to the nearest folder above that.
// Otherwise it returns nil.
func (s *State) LeaveLostFolder(tried, reason string) *Move {
	place := s.Place()
	lost := place.Dir
	if !s.Persistent || tried != lost && (!strings.HasPrefix(tried, lost+"/") || !isLost(lost)) {
		return nil
	}
	for place.Dir = s.home; place.Dir != filepath.Dir(place.Dir) && isLost(place.Dir); {
		place.Dir = filepath.Dir(place.Dir)
	}
	s.moveTo(place)
	move := &Move{Lost: lost, Reason: reason, Now: place.Dir}
	s.LastMove.Store(move)
	return move
}

func isLost(dir string) bool {
	failure := CheckFolder(dir)
	return failure != nil && failure.Fault == outcome.BadFolder
}
