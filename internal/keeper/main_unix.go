//go:build unix

package keeper

import (
	"errors"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/scratch"
)

const (
	// processName differs from the helper's, so that killing the helper by name leaves its keepers to clean up.
	processName = "shellkeeper"
	// keeperThreads is one each for running Go code, waiting for signals, polling, and the system calls of our two goroutines.
	keeperThreads = 5
	// orphanPatience bounds the time from a dying helper's closing of the link to our getting a new parent.
	orphanPatience = 2 * time.Second
)

// A keeper's fields, and wait, belong to the goroutine that runs Main.
type keeper struct {
	link      *Link
	subreaper bool
	orders    chan delivery // closed when the link is
	stop      chan os.Signal
	childEnds chan os.Signal
	scratch   string
	env       []string // the present or the last command's
}

// A delivery is an order with the descriptors that came with it.
type delivery struct {
	Order
	fds []int
}

// Main runs commands for the helper, one at a time, until it is retired or the link is lost.
func Main() error {
	l, err := NewLink(linkFD)
	if err != nil {
		return errors.New("a keeper must be started by shellhelper")
	}
	hold(unix.Stdin)
	helper := os.Getppid()
	k := keeper{
		link: l, subreaper: BecomeSubreaper(),
		orders: make(chan delivery), stop: make(chan os.Signal, 1), childEnds: make(chan os.Signal, 1),
	}
	signal.Notify(k.stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP)
	signal.Notify(k.childEnds, unix.SIGCHLD)
	// Go leaves these ignored if it found them so. Exec resets a handled signal to its default.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTSTP, unix.SIGTTIN, unix.SIGTTOU, unix.SIGCONT)
	resetReservedSignals()
	ReserveThreads(keeperThreads)
	// Until now stderr was a pipe, from which the helper learns why a keeper did not start.
	_ = unix.Dup2(1, 2)
	go k.receiveOrders()
	k.send(Report{Kind: ReportReady})

	if linkLost := k.serve(); linkLost && hasDied(helper) || os.Getppid() != helper {
		return scratch.RemoveFolder(k.scratch)
	}
	return nil
}

// hold puts a copy of fd at HeldScriptFD, in place of what was there.
func hold(fd int) {
	_ = unix.Dup2(fd, HeldScriptFD)
	unix.CloseOnExec(HeldScriptFD)
}

// serve returns when the keeper must exit.
func (k *keeper) serve() (linkLost bool) {
	for {
		select {
		case d, open := <-k.orders:
			switch {
			case !open:
				return true
			case d.Kind == OrderRetire:
				return false
			case d.Kind == OrderLeave: // Its tree had just ended.
				CloseAll(d.fds)
			case d.Kind == OrderStart:
				if k.scratch = d.Start.Scratch; !d.Start.SameEnv {
					k.env = d.Start.Env
				}
				if fit := k.keep(d.Start, d.fds); !fit {
					return false
				}
			}
		case <-k.stop:
			return false
		}
	}
}

// hasDied tells the helper's death from any other loss of the link. Only a dead helper may lose its files.
func hasDied(helper int) bool {
	for began := time.Now(); os.Getppid() == helper; time.Sleep(time.Millisecond) {
		if time.Since(began) > orphanPatience {
			return false
		}
	}
	return true
}

func (k *keeper) receiveOrders() {
	defer close(k.orders)
	var fds []int
	for {
		var d delivery
		arrived, err := k.link.receive(&d.Order)
		if err != nil {
			return
		}
		// One read can hold a late OrderEnd together with the next OrderStart and its descriptors.
		if fds = append(fds, arrived...); d.Kind == OrderStart || d.Kind == OrderLeave {
			d.fds, fds = fds, nil
		}
		k.orders <- d
	}
}

// send ignores a failure, because receiveOrders notices a link that is lost.
func (k *keeper) send(r Report) { _ = k.link.Send(r) }
