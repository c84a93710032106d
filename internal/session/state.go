package session

import (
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
	start      Place

	mu     sync.Mutex // guards place and proven
	place  Place
	proven Place // an earlier place, from which a shell has reached its command

	// LastMove is nil until the session has had to leave a folder.
	LastMove atomic.Pointer[Move]
}

// A Move says why a session left the folder Lost for Now.
type Move struct{ Lost, Reason, Now string }

func newState(start Place, persistent bool) *State {
	return &State{Persistent: persistent, start: start, place: start, proven: start}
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

// Keep takes over the state that the shell of plan reported. It returns the variables whose new values it had to drop.
func (s *State) Keep(plan run.Plan, reported *script.State) (dropped []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next, dropped := s.place.After(plan, reported)
	if plan.Script.Keep == script.KeepExported { // Such a shell does not report all that init_script gave it.
		next.Restore = s.start.Restore + next.Restore
	}
	if !next.startsLike(s.place) {
		s.proven = s.place
	}
	s.place = next
	return dropped
}

// RollBack is for a call whose shell did not reach its command. It gives up the last change of
// anything but the folder, and reports whether there was one.
func (s *State) RollBack() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.place.startsLike(s.proven) {
		return false
	}
	s.place.Env, s.place.Restore, s.proven = s.proven.Env, s.proven.Restore, s.start
	return true
}

// LeaveLostFolder is for a call that could not enter tried. If that is because the session's own
// folder is lost, the session moves to where it started, or to the nearest folder above that.
// Otherwise it returns nil.
func (s *State) LeaveLostFolder(tried, reason string) *Move {
	place := s.Place()
	lost := place.Dir
	if !s.Persistent || tried != lost && (!strings.HasPrefix(tried, lost+string(filepath.Separator)) || !isLost(lost)) {
		return nil
	}
	for place.Dir = s.start.Dir; place.Dir != filepath.Dir(place.Dir) && isLost(place.Dir); {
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
