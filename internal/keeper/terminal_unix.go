//go:build unix

package keeper

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"shellhelper/internal/proc"
)

// ReleaseTerminal is the last step of a shell on a terminal. When that shell exits, the system sends SIGHUP to the
// terminal's foreground group, before a nohup that was just started could ignore it. So this makes that an empty group.
func ReleaseTerminal() error {
	const shellAndUs = 2
	session, _ := unix.Getsid(0)
	if len(proc.Traced(session).List(shellAndUs+1)) <= shellAndUs {
		return nil // An EXIT trap may still want the terminal.
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return err
	}
	defer terminal.Close()
	signal.Ignore(unix.SIGTTOU)
	_ = unix.Setpgid(0, 0)
	return unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCSPGRP, os.Getpid())
}
