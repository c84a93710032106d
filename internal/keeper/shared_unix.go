//go:build unix

package keeper

import (
	"errors"
	"fmt"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

const (
	// givenFDs is how many of an orderStart's descriptors go to the shell.
	givenFDs = 4
	// A keeper starts with its link, and with a descriptor that only reserves a number for its shells' scripts.
	linkFD       = 3
	heldScriptFD = 4
)

// scopeOf returns the tree of the command that keeper has started as shell.
func scopeOf(subreaper bool, keeper, shell int) *proc.Scope {
	if subreaper {
		return proc.Below(keeper, nil)
	}
	return proc.Traced(shell)
}

// leavesKeeperFit reports whether a keeper can serve another command after ending a tree that way.
func leavesKeeperFit(e outcome.Ending) bool { return !e.Stuck && !e.Crashed }

// shortages are the errors that pass when other work ends.
var shortages = []unix.Errno{unix.EAGAIN, unix.ENOMEM, unix.EMFILE, unix.ENFILE, unix.ENOSPC, unix.EDQUOT, unix.ETOOMANYREFS}

// systemFault says that the system did not let us do something, and whether a retry could help.
func systemFault(action string, err error) *outcome.StartError {
	failure := &outcome.StartError{Fault: outcome.Unsupported, Reason: fmt.Sprintf("cannot %s: %v", action, err)}
	if errno, _ := errors.AsType[unix.Errno](err); slices.Contains(shortages, errno) {
		failure.Fault = outcome.Shortage
		if errno == unix.EAGAIN {
			failure.Reason = processLimit
		}
	}
	return failure
}

const processLimit = "the limit on processes and threads is reached"

const startKeeper = "start a keeper process"

var keeperArgv = []string{processName, Subcommand}

// keeperFiles lists the descriptors that a keeper starts with.
func keeperFiles(complaints, link uintptr) []uintptr { return []uintptr{2, 2, complaints, link, link} }

// forkOwn starts this program in our session, which tells it from any command's process, and in a
// process group of its own, which a signal to ours does not reach.
func forkOwn(program string, argv, env []string, files []uintptr, sys *syscall.SysProcAttr) (pid int, err error) {
	sys.Setpgid = true
	withSignalsUnblocked(func() {
		pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{Env: env, Files: files, Sys: sys})
	})
	return pid, err
}
