//go:build unix

package keeper

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/proc"
)

const (
	checkEvery = 20 * time.Millisecond
	// flushTime is how long a spared filter may outlast everything that fed it.
	flushTime = 500 * time.Millisecond
)

// A followUp sends a signal that had to wait. It is called again and again during the grace.
type followUp func()

// awaitGrace reports whether the tree emptied within grace.
func (t Target) awaitGrace(grace time.Duration, followUps ...followUp) bool {
	deadline := time.Now().Add(grace)
	for !t.EmptyWithin(min(checkEvery, time.Until(deadline))) {
		if time.Now().After(deadline) {
			return false
		}
		for _, check := range followUps {
			check()
		}
	}
	return true
}

// termAfterExec repeats SIGTERM for each process that was between fork and exec, once it has become
// another program. The first one went to a handler that it had inherited, and exec forgot that.
func termAfterExec(frozen []proc.Process) followUp {
	parents := map[int]bool{}
	for _, p := range frozen {
		parents[p.Parent] = true
	}
	// One that has a child is a subshell at work.
	waiting := slices.DeleteFunc(slices.Clone(frozen), func(p proc.Process) bool { return !p.BeforeExec || parents[p.PID] })
	return func() {
		waiting = slices.DeleteFunc(waiting, func(p proc.Process) bool {
			if now, same := p.Again(); same && now.BeforeExec {
				return false
			}
			p.Signal(unix.SIGTERM)
			return true
		})
	}
}

// termAfterFlush sends SIGTERM to the spared filters that outlast their input, as tail -f does.
func (t Target) termAfterFlush(spared []proc.Process, grace time.Duration) followUp {
	lastFed := time.Now()
	mayFeed := func(p proc.Process) bool {
		return !slices.ContainsFunc(spared, func(filter proc.Process) bool { return filter.Identity == p.Identity })
	}
	return func() {
		switch {
		case len(spared) == 0:
		case slices.ContainsFunc(t.Scope.List(len(spared)+1), mayFeed):
			lastFed = time.Now()
		case time.Since(lastFed) > min(flushTime, grace/2):
			for _, p := range spared {
				p.Signal(unix.SIGTERM)
			}
			spared = nil
		}
	}
}
