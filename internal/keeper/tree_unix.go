//go:build unix

package keeper

import (
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

// portablePoll is how often a keeper that is no subreaper checks on children left running.
const portablePoll = 100 * time.Millisecond

// hurriedGrace is for a tree that would use a longer one to take more memory.
const hurriedGrace = 100 * time.Millisecond

// A keptTree is a running command as its keeper sees it.
type keptTree struct {
	keeper *keeper
	shell  int
	scope  *proc.Scope
	exit   shellExit
	// counting holds from the report of the shell's exit until we end the tree, since later failures are our doing.
	counting     bool
	childFailure int
	terminal     bool
	hungUp       []outcome.Process
	grace        time.Duration
	outputs      []int
	orders       <-chan delivery  // nil once the keeper goes on alone
	expiry       <-chan time.Time // nil until then
}

// keep runs one command until its tree is empty, and reports whether this keeper can serve another.
func (k *keeper) keep(o StartOrder, fds []int) (fit bool) {
	// Holding the read ends spares a trap from SIGPIPE when the helper has been killed.
	given, outputs := fds[:min(len(fds), givenFDs)], fds[min(len(fds), givenFDs):]
	defer CloseAll(outputs)
	if len(given) == givenFDs { // The shell may open its script again, to add a report.
		hold(given[scriptIndex])
		defer hold(unix.Stdin)
	}
	shell, failure := k.startShell(o, given)
	CloseAll(given)
	if failure != nil {
		k.send(Report{Kind: ReportFailed, Failure: *failure})
		return true
	}
	t := &keptTree{keeper: k, shell: shell, scope: ScopeOf(k.subreaper, os.Getpid(), shell), grace: o.Grace, terminal: o.TTY, outputs: outputs, orders: k.orders}
	t.scope.Child = shell

	var ending outcome.Ending
	if mustEnd, signalled := t.watch(); mustEnd {
		t.counting, t.terminal = false, false
		ending = Target{Scope: t.scope, EmptyWithin: t.emptyWithin, Group: t.group, Outputs: outputs}.End(t.grace)
		ending.Crashed = signalled
	}
	ending.HungUp = t.hungUp
	k.send(Report{Kind: ReportEmpty, Exit: t.exit, ChildFailure: t.childFailure, Ending: ending})
	return LeavesKeeperFit(ending) && t.orders != nil
}

// watch returns when the tree is empty or must be ended, by an order, the loss of the link or a signal to us.
func (t *keptTree) watch() (mustEnd, signalled bool) {
	for {
		select {
		case d := <-t.orders:
			if d.Kind != OrderLeave {
				if d.Hurry {
					t.grace = min(t.grace, hurriedGrace)
				}
				return true, false
			}
			t.goOnAlone(d.Lifetime)
		case <-t.expiry:
			return true, false
		case <-t.keeper.stop:
			return true, true
		case <-t.keeper.childEnds:
		case <-t.nextPoll():
		}
		if t.reap() {
			return false, false
		}
		if t.exit.Known && !t.counting {
			t.counting = true
			t.keeper.send(Report{Kind: ReportExited, Exit: t.exit})
		}
	}
}

// nextPoll returns nil while SIGCHLD tells us all that we need.
func (t *keptTree) nextPoll() <-chan time.Time {
	if t.keeper.subreaper || !t.exit.Known {
		return nil
	}
	return time.After(portablePoll)
}

func (t *keptTree) emptyWithin(patience time.Duration) bool {
	for over := time.After(patience); !t.reap(); {
		select {
		case <-t.keeper.childEnds:
		case <-over:
			return false
		}
	}
	return true
}

// reap collects the children that have ended, and reports whether the tree is empty.
func (t *keptTree) reap() (empty bool) {
	var children []proc.Process
	if t.terminal && t.keeper.subreaper { // A child has no name once it is reaped.
		children = t.scope.Roots()
	}
	for {
		var status unix.WaitStatus
		switch pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil); {
		case pid == t.shell && !t.exit.Known:
			t.exit, t.scope.Child = shellExit{Known: true, Status: status}, 0
		case pid == 0:
			return false
		case pid > 0:
			t.noteOrphan(status, slices.DeleteFunc(slices.Clone(children), func(p proc.Process) bool { return p.PID != pid }))
		case errors.Is(err, unix.ECHILD):
			return t.keeper.subreaper || t.scope.Empty() && t.group() == 0
		}
	}
}

// noteOrphan records how an orphan has ended. named holds it if its name is known.
func (t *keptTree) noteOrphan(status unix.WaitStatus, named []proc.Process) {
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	if status.Signal() == unix.SIGHUP && len(t.hungUp) < proc.MaxListed {
		t.hungUp = append(t.hungUp, proc.Named(named)...)
	}
	if t.counting && t.childFailure == 0 {
		t.childFailure = code
	}
}

// group returns the shell's process group while no other can have taken its number.
func (t *keptTree) group() int {
	if !t.exit.Known {
		return t.shell
	}
	if !t.keeper.subreaper {
		return UntracedGroup(t.shell)
	}
	// A pid of 0 means that a living child of ours is in that group.
	if pid, _ := unix.Wait4(-t.shell, nil, unix.WNOHANG, nil); pid == 0 {
		return t.shell
	}
	return 0
}
