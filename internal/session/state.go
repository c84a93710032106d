package session

import (
	"maps"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"shellhelper/internal/outcome"
	"shellhelper/internal/secret"
)

// A State is the place where a session's next command starts. Only a persistent one changes.
type State struct {
	Persistent bool
	start      Place

	mu      sync.Mutex // guards the next four
	place   Place
	earlier []Place     // what RollBack goes back to, from the end: at most the start, and the place before the last change
	latest  int64       // the number of the last command that has started
	secrets *secret.Set // those of place; nil until they are asked for

	// LastMove is nil until the session has had to leave a folder.
	LastMove atomic.Pointer[Move]
}

// A Move says why a session left the folder Lost for Now.
type Move struct{ Lost, Reason, Now string }

func newState(start Place, persistent bool) *State {
	return &State{Persistent: persistent, start: start, place: start}
}

// StartDir returns the folder in which the session started: its workspace.
func (s *State) StartDir() string { return s.start.Dir }

// Place returns where the next command starts.
func (s *State) Place() Place {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.place
}

// Secrets returns the secrets among the variables of Place. It must always be given the same rules.
func (s *State) Secrets(rules *secret.Rules) secret.Set {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.secrets == nil {
		s.secrets = new(rules.Find(maps.All(s.place.Env)).With(rules.Find(s.place.Defined.Variables())))
	}
	return *s.secrets
}

// Started notes that the command with this number has a shell.
func (s *State) Started(number int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest = max(s.latest, number)
}

// Apply takes over the change that the command with this number made, unless another has started since.
func (s *State) Apply(number int64, c Change) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest > number {
		return false
	}
	if c.dir == "" && len(c.defined) == 0 {
		return true
	}
	if c.defines() {
		s.earlier = append(s.earlier[:min(len(s.earlier), 1)], s.place)
	}
	s.place, s.secrets = s.place.After(c), nil
	return true
}

// RollBack is for a call whose shell did not reach its command. It gives up the last change of
// anything but the folder, and reports whether there was one.
func (s *State) RollBack() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	last := len(s.earlier) - 1
	if last >= 0 {
		s.place.Env, s.place.Defined, s.earlier = s.earlier[last].Env, s.earlier[last].Defined, s.earlier[:last]
		s.secrets = nil
	}
	return last >= 0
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
	s.mu.Lock()
	s.place.Dir = place.Dir
	s.mu.Unlock()
	move := &Move{Lost: lost, Reason: reason, Now: place.Dir}
	s.LastMove.Store(move)
	return move
}

func isLost(dir string) bool {
	failure := CheckFolder(dir)
	return failure != nil && failure.Fault == outcome.BadFolder
}
