package confine

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
)

// A guard is the helper's side of the filter of system calls. It answers them, and keeps what they show.
type guard struct {
	seesPaths atomic.Bool
	serving   sync.WaitGroup

	mu               sync.Mutex // guards the rest
	listeners        []*os.File
	stopped, stopper *os.File         //nolint:unused // Linux alone serves. It is stopped by closing this pipe.
	witnesses        map[int]*Witness // by keeper
	ownSockets       []string         // the paths that commands have bound
}

// A Witness knows the rules that one command started under, and what it was seen to be refused.
type Witness struct {
	sandbox *Sandbox
	layout  *layout
	refusal atomic.Pointer[outcome.Denial] // the latest, until it has been told
}

// Watch returns the witness of the command that a keeper is about to start.
func (s *Sandbox) Watch(keeper int) *Witness {
	w := &Witness{sandbox: s, layout: s.layout.Load()}
	s.guard.mu.Lock()
	defer s.guard.mu.Unlock()
	s.guard.witnesses[keeper] = w
	return w
}

// Forget is for a keeper that has exited.
func (s *Sandbox) Forget(keeper int) {
	s.guard.mu.Lock()
	defer s.guard.mu.Unlock()
	delete(s.guard.witnesses, keeper)
}

// maxOwnSockets bounds the paths that are remembered. The one that has gone longest unused makes room.
const maxOwnSockets = 256

// ownsSocket reports whether a command has bound path, or is binding it now.
func (g *guard) ownsSocket(path string, binding bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.ownSockets, path)
	if i >= 0 {
		g.ownSockets = slices.Delete(g.ownSockets, i, i+1)
	} else if !binding {
		return false
	}
	g.ownSockets = append(g.ownSockets[max(0, len(g.ownSockets)+1-maxOwnSockets):], path)
	return true
}

// stop ends the serving, and returns the listeners that still have processes under them.
func (g *guard) stop() []*os.File {
	g.mu.Lock()
	_ = g.stopper.Close()
	g.stopper = nil
	g.mu.Unlock()
	ioqueue.Within(time.Second, func() bool { // A call that has been taken can be answered by nobody else.
		g.serving.Wait()
		return true
	})
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Clone(g.listeners)
}
