//go:build unix

package keeper

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"shellhelper/internal/confine"
)

const (
	// SpawnerName is the name of each of the sandbox's own processes in a list of processes.
	SpawnerName = "shellsandbox"
	// rulesFD holds the rules that a spawner must enter when it starts.
	rulesFD = 4
)

// The parts that SpawnerMain can play. Its argument is one of them, and then that part's own.
const (
	// AsOuter enters what all commands share, and starts the inner spawners. It takes the network.
	AsOuter = "outer:"
	// AsHeir serves the jobs that outlive the helper. It takes what Bequeath returned, with the files from 3 on.
	AsHeir = "heir:"
	// asInner enters the rules on files of one moment, and starts keepers.
	asInner = "inner:"
	entered = "entered:"
)

// SpawnerMain enters a layer of the sandbox, and then starts processes there for the helper. Each entry
// makes a new domain of Landlock, so commands can reach each other only because they descend from one.
func SpawnerMain(argument string) error {
	switch part, own, _ := strings.Cut(argument, ":"); part + ":" {
	case AsOuter, asInner:
		return enter(own)
	case AsHeir:
		_, _ = unix.Dup2(2, 0), unix.Dup2(2, 1) // The reader of the host's stderr may be waiting for its end.
		return confine.Inherit(own, linkFD)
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

// SpawnerArgv returns the arguments that run SpawnerMain.
func SpawnerArgv(argument string) []string { return []string{SpawnerName, SpawnerSubcommand, argument} }

// enter starts this program again, because only exec takes all of a Go program's threads inside.
// Only the outer spawner has a network.
func enter(network string) error {
	program, err := ownProgram()
	if err != nil {
		return err
	}
	runtime.LockOSThread()
	if unix.CloseOnExec(rulesFD); network == "" {
		err = confine.Restrict(rulesFD)
	} else {
		err = enterShared(network)
	}
	if err != nil {
		return err
	}
	return syscall.Exec(program, SpawnerArgv(entered), os.Environ())
}

func enterShared(network string) error {
	requests, err := confine.Enter(rulesFD, network)
	if err != nil {
		return err
	}
	// The link's first byte carries the descriptor, if there is one. No confined process keeps it.
	var rights []byte
	if requests >= 0 {
		rights = unix.UnixRights(requests)
	}
	return unix.Sendmsg(linkFD, []byte{0}, rights, nil, 0)
}

// spawnSibling starts a child of the helper. fds are its stderr, its link, and for an inner spawner its rules.
func spawnSibling(fds []int) Report {
	if len(fds) < 2 {
		return Report{Kind: ReportFailed, Failure: *SystemFault("pass descriptors to a keeper", unix.EMFILE)}
	}
	argv := Argv()
	if len(fds) > 2 {
		argv = SpawnerArgv(asInner)
	}
	pid, failure := Fork(argv, os.Environ(), asSibling(), uintptr(fds[0]), uintptr(fds[1]), uintptr(fds[len(fds)-1]))
	if failure != nil {
		return Report{Kind: ReportFailed, Failure: *failure}
	}
	return Report{Kind: ReportStarted, Shell: pid}
}
