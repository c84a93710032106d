package keeper

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	checkEvery = 20 * time.Millisecond
	// flushTime is how long a spared filter may outlast everything that fed it.
	flushTime = 500 * time.Millisecond
	// SIGKILL is repeated until killPatience has passed with nothing new to kill, or killLimit in all.
	killPatience = time.Second
	killLimit    = 5 * time.Second
	// freezeRounds bounds the chase of a tree that forks while it is being stopped.
	freezeRounds = 4
	// stopPatience bounds the wait for SIGSTOP to take hold.
	stopPatience = 250 * time.Millisecond
	stopPoll     = 100 * time.Microsecond
)

// An Ending says what it took to end a tree. It is zero for one that ended by itself.
type Ending struct {
	Killed    []Process // by pid and name
	Forced    bool      // SIGTERM was not enough
	Survivors []Process // nor was SIGKILL
	Stuck     bool      // the tree was not seen to be empty
	Crashed   bool      // the keeper was killed
}

// clean reports whether the keeper is fit for another command.
func (e Ending) clean() bool { return !e.Stuck && !e.Crashed }

// end stops every process in tree. emptyWithin waits for the tree to be empty, and outputs are the
// pipes that the helper reads.
func end(tree *scope, emptyWithin func(time.Duration) bool, grace time.Duration, outputs []int) Ending {
	frozen := freeze(tree, stopPatience)
	spared := map[identity]proc{}
	for _, p := range frozen {
		switch {
		case isFinalFilter(p, outputs):
			spared[p.identity] = p
		case isInteractiveShell(p):
			p.signal(unix.SIGHUP)
		default:
			p.signal(unix.SIGTERM)
		}
	}
	for _, p := range slices.Backward(frozen) {
		p.signal(unix.SIGCONT)
	}
	ending := Ending{Killed: brief(frozen)}
	if awaitGrace(tree, emptyWithin, grace, spared, newborns(frozen)) {
		return ending
	}
	if ending.Forced, ending.Stuck = kill(tree, emptyWithin); ending.Stuck {
		ending.Survivors = brief(tree.list(maxListed))
	}
	return ending
}

var shells = []string{"ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "sh", "tcsh", "zsh"}

// isInteractiveShell reports whether p would ignore SIGTERM and go on to its next command. Such a
// shell shows by ignoring Ctrl-Z, too.
func isInteractiveShell(p proc) bool {
	return p.ignored&(1<<(unix.SIGTSTP-1)) != 0 && slices.Contains(shells, p.name)
}

// freeze stops the tree and returns it, parents first. A later round finds what was born during the one before.
func freeze(tree *scope, patience time.Duration) []proc {
	deadline := time.Now().Add(patience)
	var frozen []proc
	seen := map[identity]bool{}
	for range freezeRounds {
		before := len(frozen)
		tree.walk(func(p proc) bool {
			if !seen[p.identity] {
				seen[p.identity] = true
				p.signal(unix.SIGSTOP)
				frozen = append(frozen, p)
			}
			return true
		})
		if len(frozen) == before {
			break
		}
		awaitStop(frozen[before:], deadline)
	}
	return frozen
}

// awaitStop waits until none of procs is running, because SIGSTOP lets a fork that is under way finish.
func awaitStop(procs []proc, deadline time.Time) {
	for len(procs) > 0 && time.Now().Before(deadline) {
		if now, _ := readProc(procs[0].pid); now.identity == procs[0].identity && now.state == 'R' {
			// time.Sleep would round up to a millisecond, and every timeout comes this way.
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(stopPoll.Nanoseconds())))
		} else {
			procs = procs[1:]
		}
	}
}

// newborns returns the processes that may be between fork and exec. One with a child is a subshell at work.
func newborns(frozen []proc) []proc {
	parents := map[int]bool{}
	for _, p := range frozen {
		parents[p.parent] = true
	}
	return slices.DeleteFunc(slices.Clone(frozen), func(p proc) bool { return !p.forked || parents[p.pid] })
}

// termAfterExec repeats SIGTERM once p has become another program, and reports whether p needs no more
// watching. The first one went to a handler that p had inherited, and exec forgot it.
func termAfterExec(p proc) bool {
	if now, _ := readProc(p.pid); now.forked {
		return false
	}
	p.signal(unix.SIGTERM)
	return true
}

// awaitGrace reports whether the tree emptied within grace. A spared filter that outlasts its
// input, such as tail -f, gets its SIGTERM here.
func awaitGrace(
	tree *scope, emptyWithin func(time.Duration) bool, grace time.Duration, spared map[identity]proc, young []proc,
) bool {
	deadline, fed := time.Now().Add(grace), time.Now()
	feeds := func(p proc) bool { return spared[p.identity] == proc{} }
	for !emptyWithin(min(checkEvery, time.Until(deadline))) {
		young = slices.DeleteFunc(young, termAfterExec)
		switch {
		case time.Now().After(deadline):
			return false
		case len(spared) == 0:
		case slices.ContainsFunc(tree.list(len(spared)+1), feeds):
			fed = time.Now()
		case time.Since(fed) > min(flushTime, grace/2):
			for p := range maps.Values(spared) {
				p.signal(unix.SIGTERM)
			}
			clear(spared)
		}
	}
	return true
}

func kill(tree *scope, emptyWithin func(time.Duration) bool) (forced, stuck bool) {
	start, progress := time.Now(), time.Now()
	killed := map[identity]bool{}
	for time.Since(progress) < killPatience && time.Since(start) < killLimit {
		frozen := freeze(tree, 0)
		for _, p := range frozen {
			if p.signal(unix.SIGKILL) && !killed[p.identity] {
				killed[p.identity], progress = true, time.Now()
			}
		}
		// A process that forks and exits in a loop slips past a walk, and is caught by trying often.
		if len(frozen) == 0 {
			progress = time.Now()
		}
		if emptyWithin(time.Millisecond) {
			return len(killed) > 0, false
		}
	}
	return len(killed) > 0, true
}
