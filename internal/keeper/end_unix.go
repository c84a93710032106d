//go:build unix

package keeper

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

const (
	// KillPatience is how long SIGKILL is repeated with nothing new to kill.
	KillPatience = time.Second
	// KillLimit is how long it is repeated in all.
	KillLimit = 5 * time.Second
	// freezeRounds bounds the chase of a tree that forks while it is being stopped.
	freezeRounds = 4
	// StopPatience bounds the wait for SIGSTOP to take hold.
	StopPatience = 250 * time.Millisecond
	stopPoll     = 100 * time.Microsecond
)

// A Target is a tree that is to be ended, by its keeper or by the helper in a dead keeper's place.
type Target struct {
	Scope *proc.Scope
	// EmptyWithin waits at most that long, and reports whether the tree is empty.
	EmptyWithin func(time.Duration) bool
	// Group returns the shell's process group while that is known to be ours, and otherwise 0.
	Group   func() int
	Outputs []int // the pipes that the helper reads
}

// End stops every process of the tree, in the steps that docs/adr/0002-keepers.md gives.
func (t Target) End(grace time.Duration) outcome.Ending {
	frozen := t.Freeze(StopPatience)
	var spared []proc.Process
	for _, p := range frozen {
		switch {
		case p.IsFinalFilter(t.Outputs):
			spared = append(spared, p)
		case isInteractiveShell(p):
			p.Signal(unix.SIGHUP)
		default:
			p.Signal(unix.SIGTERM)
		}
	}
	t.signalUnseen(frozen, unix.SIGTERM)
	for _, p := range slices.Backward(frozen) {
		p.Signal(unix.SIGCONT)
	}
	t.signalUnseen(frozen, unix.SIGCONT)

	ending := outcome.Ending{Killed: proc.Named(frozen)}
	if t.awaitGrace(grace, termAfterExec(frozen), t.termAfterFlush(spared, grace)) {
		return ending
	}
	if ending.Forced, ending.Stuck = t.kill(); ending.Stuck {
		ending.Survivors = proc.Named(t.Scope.List(proc.MaxListed))
	}
	return ending
}

// signalUnseen signals the shell's process group, if the table may have hidden some of the tree.
func (t Target) signalUnseen(seen []proc.Process, sig unix.Signal) bool {
	if len(seen) > 0 && !slices.ContainsFunc(seen, func(p proc.Process) bool { return p.Hidden }) {
		return false
	}
	group := t.Group()
	return group > 1 && unix.Kill(-group, sig) == nil
}

// UntracedGroup returns shell if its process group is all that can be known of a tree, and has members.
func UntracedGroup(shell int) int {
	if shell > 1 && unix.Kill(-shell, 0) == nil && !proc.Readable() {
		return shell
	}
	return 0
}

var shells = []string{"ash", "bash", "busybox", "csh", "dash", "fish", "ksh", "mksh", "sh", "tcsh", "zsh"}

// isInteractiveShell reports whether p would ignore SIGTERM and go on to its next command. Such a
// shell shows by ignoring Ctrl-Z, too.
func isInteractiveShell(p proc.Process) bool {
	return p.Ignores(unix.SIGTSTP) && slices.Contains(shells, p.Name)
}

// Freeze stops the tree and returns it, parents first. A later round finds what was born during the one before.
func (t Target) Freeze(patience time.Duration) []proc.Process {
	deadline := time.Now().Add(patience)
	var frozen []proc.Process
	seen := map[proc.Identity]bool{}
	for range freezeRounds {
		before := len(frozen)
		t.Scope.Walk(func(p proc.Process) bool {
			if !seen[p.Identity] {
				seen[p.Identity] = true
				p.Signal(unix.SIGSTOP)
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
func awaitStop(procs []proc.Process, deadline time.Time) {
	for len(procs) > 0 && time.Now().Before(deadline) {
		if now, same := procs[0].Again(); same && now.State == 'R' {
			// time.Sleep would round up to a millisecond, and every timeout comes this way.
			_, _ = unix.Select(0, nil, nil, nil, new(unix.NsecToTimeval(stopPoll.Nanoseconds())))
		} else {
			procs = procs[1:]
		}
	}
}

// kill reports whether it had to kill anything, and whether it gave up.
func (t Target) kill() (forced, stuck bool) {
	start, progress := time.Now(), time.Now()
	killed := map[proc.Identity]bool{}
	for time.Since(progress) < KillPatience && time.Since(start) < KillLimit {
		frozen := t.Freeze(0)
		forced = t.signalUnseen(frozen, unix.SIGKILL) || forced
		for _, p := range frozen {
			if p.Signal(unix.SIGKILL) && !killed[p.Identity] {
				killed[p.Identity], progress, forced = true, time.Now(), true
			}
		}
		// A process that forks and exits in a loop slips past a walk, and is caught by trying often.
		if len(frozen) == 0 {
			progress = time.Now()
		}
		if t.EmptyWithin(time.Millisecond) {
			return forced, false
		}
	}
	return forced, true
}
