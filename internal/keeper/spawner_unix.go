//go:build unix

package keeper

import (
	"errors"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"shellhelper/internal/confine"
)

const (
	// SpawnerName is its name in a list of processes.
	SpawnerName = "shellsandbox"
	// rulesFD holds the sandbox's rules when a spawner starts.
	rulesFD = 4
	// entered stands in place of the network once the process is inside.
	entered = "entered"
)

// SpawnerMain enters the sandbox, and then starts keepers there for the helper. All commands so
// share one sandbox, and one can signal another's server.
func SpawnerMain(network string) error {
	if network != entered {
		return enter(network)
	}
	l, err := NewLink(linkFD)
	if err != nil {
		return errors.New("a sandbox must be started by shellhelper")
	}
	_ = unix.Dup2(1, 2)
	for err = l.Send(Report{Kind: ReportReady}); err == nil; {
		var o Order
		var fds []int
		if fds, err = l.receive(&o); err == nil {
			err = l.Send(spawnSibling(fds))
		}
		CloseAll(fds)
	}
	return nil
}

// enter starts this program again, because only exec takes all of a Go program's threads inside.
func enter(network string) error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	requests, err := confine.Enter(rulesFD, network)
	if err != nil {
		return err
	}
	// The link's first byte carries the descriptor, if there is one. No confined process keeps it.
	var rights []byte
	if unix.CloseOnExec(rulesFD); requests >= 0 {
		rights = unix.UnixRights(requests)
	}
	if err := unix.Sendmsg(linkFD, []byte{0}, rights, nil, 0); err != nil {
		return err
	}
	return syscall.Exec(program, []string{SpawnerName, SpawnerSubcommand, entered}, os.Environ())
}

// spawnSibling starts a keeper as the helper's child. fds are its stderr and its link.
func spawnSibling(fds []int) Report {
	if len(fds) != 2 {
		return Report{Kind: ReportFailed, Failure: *SystemFault("pass descriptors to a keeper", unix.EMFILE)}
	}
	pid, failure := Fork(Argv(), os.Environ(), asSibling(), uintptr(fds[0]), uintptr(fds[1]), uintptr(fds[1]))
	if failure != nil {
		return Report{Kind: ReportFailed, Failure: *failure}
	}
	return Report{Kind: ReportStarted, Shell: pid}
}
