//go:build unix

package keeper

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
)

// closedFD stands for a descriptor that a child does not get.
const closedFD = ^uintptr(0)

// startShell returns the shell's pid, which it has reported to the helper.
func (k *keeper) startShell(o StartOrder, fds []int) (int, *outcome.StartError) {
	if len(fds) < givenFDs {
		return 0, SystemFault("pass descriptors to a keeper", unix.EMFILE)
	}
	// A failed chdir would look like a failed exec. On a mount that hangs, it would also leave a child stuck.
	if err := checkFolder(o.Dir); err != nil {
		return 0, err
	}
	files := []uintptr{uintptr(fds[0]), uintptr(fds[1]), uintptr(fds[2])}
	for len(files) < o.ScriptFD {
		files = append(files, closedFD)
	}
	for _, fd := range fds[scriptIndex:] {
		files = append(files, uintptr(fd))
	}
	if o.Path == "" {
		o.Path, _ = ownProgram() // It has worked for the helper.
	}
	pid, err := syscall.ForkExec(o.Path, o.Argv, &syscall.ProcAttr{
		Dir: o.Dir, Env: k.env, Files: files, Sys: &syscall.SysProcAttr{Setsid: true, Setctty: o.TTY},
	})
	if err != nil {
		return 0, whyNoShell(o.Dir, err)
	}
	k.send(Report{Kind: ReportStarted, Shell: pid})
	return pid, nil
}

func checkFolder(dir string) *outcome.StartError {
	if err := unix.Access(dir+"/.", unix.X_OK); err != nil {
		return &outcome.StartError{Fault: outcome.BadFolder, Reason: err.Error()}
	}
	return nil
}

func whyNoShell(dir string, err error) *outcome.StartError {
	if failure := SystemFault("start a process", err); failure.Fault == outcome.Shortage {
		return failure
	}
	if failure := checkFolder(dir); failure != nil {
		return failure
	}
	if errors.Is(err, unix.E2BIG) {
		return &outcome.StartError{Fault: outcome.TooLarge, Reason: err.Error()}
	}
	return &outcome.StartError{Fault: outcome.BadShell, Reason: err.Error()}
}
