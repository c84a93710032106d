//go:build unix

package tree

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/keeper"
	"shellhelper/internal/proc"
)

// A Tree is a command and all its descendants, as the helper sees them. Whoever started it must
// call End, and then Close.
type Tree struct {
	shared
	pool      *Pool
	keeper    *handle
	shell     int // its pid, where there is no subreaper and the keeper lived to say it
	saidShell int // its pid by the keeper's word, which is never signalled
	command   scriptFile
	gate      *os.File // a line lets the shell go on to its command, and a close makes it exit
	mayLeave  atomic.Bool
	left      bool // the keeper goes on with the tree alone
	released  bool // the keeper is no longer this tree's
}

// receiveReports records what the keeper says until the tree is empty. A report out of turn counts as the keeper's death.
func (t *Tree) receiveReports() {
	for exited := false; ; exited = true {
		r, err := t.keeper.link.ReceiveReport()
		inTurn := r.Kind == keeper.ReportExited && !exited || r.Kind == keeper.ReportEmpty || r.Kind == keeper.ReportLeft && t.mayLeave.Load()
		if err != nil || !inTurn {
			t.sweep()
			return
		}
		if t.record(r); r.Kind == keeper.ReportExited {
			close(t.Exited)
			continue
		}
		switch {
		case r.Kind == keeper.ReportLeft:
			t.pool.forget(t.keeper)
		case keeper.LeavesKeeperFit(r.Ending):
			t.pool.release(t.keeper)
		default:
			t.pool.discard(t.keeper, keeper.KillPatience)
		}
		t.announceEmpty()
		return
	}
}

func (t *Tree) record(r keeper.Report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.status.Ending, t.released, t.left = r.Ending, r.Kind != keeper.ReportExited, r.Kind == keeper.ReportLeft
	t.status.LeftChildren = t.status.LeftChildren || r.Kind == keeper.ReportExited
	if r.Kind == keeper.ReportEmpty && t.pool.subreaper && !r.Ending.Crashed {
		t.status.ChildrenCode = &r.ChildFailure
	}
	switch {
	case !r.Exit.Known:
	case r.Exit.Status.Signaled():
		t.status.Signal = keeper.SignalName(int(r.Exit.Status.Signal()))
	default:
		t.status.ExitCode = new(r.Exit.Status.ExitStatus())
	}
}

// sweep kills the keeper, which is dead or stuck, and ends what it leaves.
func (t *Tree) sweep() {
	t.pool.discard(t.keeper, 0)
	left := keeper.Target{Scope: t.scope(), Group: func() int { return keeper.UntracedGroup(t.shell) }}
	empty := func() bool { return left.Scope.Empty() && left.Group() == 0 }
	if t.pool.subreaper {
		left.Scope = t.pool.strays(t.keeper)
		// Zombies count until they are reaped.
		empty = func() bool { return len(left.Scope.Roots()) == 0 && left.Group() == 0 }
	}
	left.EmptyWithin = func(patience time.Duration) bool {
		time.Sleep(patience)
		return empty()
	}
	ending := left.End(t.pool.options.Grace)
	ending.Crashed = true
	t.record(keeper.Report{Kind: keeper.ReportEmpty, Ending: ending})
	t.announceEmpty()
}

func (t *Tree) scope() *proc.Scope { return keeper.ScopeOf(t.pool.subreaper, t.keeper.PID, t.shell) }

// Released reports whether the keeper is done with this tree, and may have another.
func (t *Tree) Released() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.released
}

// End ends the tree and returns once Empty is closed, which takes a bounded time.
// With hurry, the grace is only a moment.
func (t *Tree) End(hurry bool) { t.lastOrder(keeper.Order{Kind: keeper.OrderEnd, Hurry: hurry}) }

// Leave lets the tree go on for lifetime, even after the helper has exited, and reports whether it
// does. Empty is then closed, as if the tree had ended.
func (t *Tree) Leave(lifetime time.Duration) bool {
	var input []int
	if raw, err := t.Stdin.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if own, err := unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0); err == nil {
				input = append(input, own)
			}
		})
	}
	defer keeper.CloseAll(input)
	t.mayLeave.Store(true)
	t.lastOrder(keeper.Order{Kind: keeper.OrderLeave, Lifetime: lifetime}, input...)
	return t.left
}

func (t *Tree) lastOrder(o keeper.Order, fds ...int) {
	t.mu.Lock()
	if !t.released {
		_ = t.keeper.link.Send(o, fds...) // receiveReports notices a lost link.
		// A keeper that does not answer in time counts as crashed.
		defer time.AfterFunc(t.pool.options.Grace+keeper.KillLimit+keeper.KillPatience, t.cutLink).Stop()
	}
	t.mu.Unlock()
	<-t.Empty
}

func (t *Tree) cutLink() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.released {
		t.keeper.link.Cut()
	}
}

// Close closes the streams and the script.
func (t *Tree) Close() {
	closeFiles(t.Stdin, t.Stdout, t.Stderr, t.gate)
	t.script.remove()
	t.command.remove()
}
