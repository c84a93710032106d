// Package keeper starts, watches, describes and ends process trees. The helper uses a Pool; each
// tree lives under a keeper, a second process that runs Main. See docs/adr/0002-keepers.md.
package keeper

import (
	"errors"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

// Subcommand is the argument with which the program must run Main.
const Subcommand = "keeper"

const (
	// processName differs from the helper's, so that killing the helper by name leaves its keepers to clean up.
	processName = "shellkeeper"
	linkFD      = 3
	// portablePoll is how often a keeper that is no subreaper checks on children left running.
	portablePoll = 100 * time.Millisecond
)

type keeper struct {
	link      *link
	subreaper bool
	orders    chan order // closed when the helper is gone
	signals   chan os.Signal
}

type order struct {
	request
	fds []int
}

// Main runs commands for the helper, one at a time, until it is retired or the helper is gone.
func Main() error {
	l, err := newLink(linkFD)
	if err != nil {
		return errors.New("a keeper must be started by shellhelper")
	}
	setName(processName)
	k := keeper{link: l, subreaper: becomeSubreaper(), orders: make(chan order), signals: make(chan os.Signal, 1)}
	signal.Notify(k.signals, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	// Go leaves these ignored if it found them so. Exec resets a handled signal to its default.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	resetReservedSignals()
	go k.listen()

	var scratch string
	for {
		select {
		case o, open := <-k.orders:
			switch {
			case !open:
				return os.RemoveAll(scratch) // a killed helper cannot
			case o.Retire:
				return nil
			case o.Path != "":
				scratch = o.Scratch
				if !k.keep(o) {
					return nil
				}
			}
		case <-k.signals:
			return nil
		}
	}
}

func (k *keeper) listen() {
	defer close(k.orders)
	for {
		var o order
		var err error
		if o.fds, err = k.link.receive(&o.request); err != nil {
			return
		}
		k.orders <- o
	}
}

// tell ignores a failure: listen notices a helper that is gone.
func (k *keeper) tell(r report) { _ = k.link.send(r) }

// keep runs one command until its tree is empty, and reports whether this keeper can serve another.
func (k *keeper) keep(o order) bool {
	// Holding the read ends spares a trap from SIGPIPE when the helper has been killed.
	given, outputs := o.fds[:4], o.fds[4:]
	defer closeAll(outputs)
	shell, failure := startShell(o.request, given, func(pid int) { k.tell(report{Shell: pid}) })
	closeAll(given)
	if shell == 0 {
		k.tell(report{Failure: failure, Done: true})
		return true
	}

	tree := scopeOf(k.subreaper, os.Getpid(), shell)
	exited, empty := make(chan report, 1), make(chan struct{})
	go k.watch(shell, tree, exited, empty)
	var emptyAfterExit <-chan struct{}
	for stay := true; ; {
		select {
		case r := <-exited:
			k.tell(r)
			if r.Done {
				return true
			}
			emptyAfterExit = empty
			continue
		case <-emptyAfterExit:
			k.tell(report{Done: true})
			return true
		case <-k.orders:
		case <-k.signals:
			stay = false
		}
		ending := end(tree, closedWithin(empty), o.Grace, outputs)
		var last report
		select {
		case last = <-exited:
		default:
		}
		last.Done, last.Ending = true, ending
		last.Ending.Crashed = !stay
		k.tell(last)
		return last.Ending.clean()
	}
}

// closedWithin returns a function that waits a while for c to close, and reports whether it has.
func closedWithin(c <-chan struct{}) func(time.Duration) bool {
	return func(patience time.Duration) bool {
		select {
		case <-c:
			return true
		case <-time.After(patience):
			return false
		}
	}
}

// watch is the one owner of wait in a keeper. It sends the shell's exit, and closes empty once
// nothing of the tree is left.
func (k *keeper) watch(shell int, tree *scope, exited chan<- report, empty chan<- struct{}) {
	defer close(empty)
	r := report{Exited: true}
	for pid := 0; pid != shell; {
		pid, _ = unix.Wait4(-1, &r.Status, 0, nil)
	}
	if k.subreaper {
		r.Done = reap(unix.WNOHANG)
		exited <- r
		if !r.Done {
			reap(0)
		}
		return
	}
	r.Done = tree.empty()
	exited <- r
	for !r.Done && !tree.empty() {
		time.Sleep(portablePoll)
	}
}

// reap collects children that have ended, and reports whether none is left.
func reap(options int) bool {
	for {
		pid, err := unix.Wait4(-1, nil, options, nil)
		if pid == 0 || errors.Is(err, unix.ECHILD) {
			return pid != 0
		}
	}
}
