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
	// givenFDs is how many of an OrderStart's descriptors go to the shell. Its script comes after its streams.
	givenFDs, scriptIndex = 6, 3
	linkFD                = 3
	// HeldScriptFD is where a keeper holds its shell's script. It starts with a copy of its link there, which reserves the number.
	HeldScriptFD = 4
)

// ScopeOf returns the tree of the command that keeper has started as shell.
func ScopeOf(subreaper bool, keeper, shell int) *proc.Scope {
	if subreaper {
		return proc.Below(keeper, nil)
	}
	return proc.Traced(shell)
}

// LeavesKeeperFit reports whether a keeper can serve another command after ending a tree that way.
func LeavesKeeperFit(e outcome.Ending) bool { return !e.Stuck && !e.Crashed }

// shortages are the errors that pass when other work ends.
var shortages = []unix.Errno{unix.EAGAIN, unix.ENOMEM, unix.EMFILE, unix.ENFILE, unix.ENOSPC, unix.EDQUOT, unix.ETOOMANYREFS}

// SystemFault says that the system did not let us do something, and whether a retry could help.
func SystemFault(action string, err error) *outcome.StartError {
	failure := &outcome.StartError{Fault: outcome.Unsupported, Reason: fmt.Sprintf("cannot %s: %v", action, err)}
	if errno, _ := errors.AsType[unix.Errno](err); slices.Contains(shortages, errno) {
		failure.Fault = outcome.Shortage
		if errno == unix.EAGAIN {
			failure.Reason = ProcessLimit
		}
	}
	return failure
}

// ProcessLimit is the reason of a start that found no room.
const ProcessLimit = "the limit on processes and threads is reached"

// Argv returns the arguments of a keeper.
func Argv() []string { return []string{processName, Subcommand} }

// Fork starts this program in our session, which tells it from any command's process, and in a process
// group of its own, which a signal to ours does not reach. Its descriptors from 2 on are files.
func Fork(argv, env []string, sys *syscall.SysProcAttr, files ...uintptr) (pid int, failure *outcome.StartError) {
	program, err := ownProgram()
	if sys.Setpgid = true; err == nil {
		withSignalsUnblocked(func() {
			pid, err = syscall.ForkExec(program, argv, &syscall.ProcAttr{Env: env, Files: append([]uintptr{2, 2}, files...), Sys: sys})
		})
	}
	if err != nil {
		return 0, SystemFault("start a keeper process", err)
	}
	return pid, nil
}
