//go:build unix

package main

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// proofTime is the limit of a command that doctor runs.
const proofTime = escapeTime / 2

// awaitNoReader returns when stdout has lost its reader, which a write would show only later.
func awaitNoReader() {
	stdout := []unix.PollFd{{Fd: 1, Events: unix.POLLHUP}}
	for stdout[0].Revents&(unix.POLLERR|unix.POLLHUP) == 0 {
		if _, _ = unix.Poll(stdout, -1); stdout[0].Revents&unix.POLLNVAL != 0 {
			select {} // macOS cannot poll a terminal
		}
	}
}

// escapeCommand returns a command that runs child out of easy reach, and what child has then done.
func escapeCommand(child, containment string) (command, feat string) {
	if containment == "portable" {
		return child + "; :", "left its session"
	}
	return "(" + child + " &); sleep 20", "left its session and its parent"
}

// escape is the child of the proof. Not every system has setsid(1).
func escape([]string) error {
	if _, err := unix.Setsid(); err != nil {
		return err
	}
	fmt.Println(os.Getpid())
	time.Sleep(escapeTime)
	return nil
}

func exists(pid int) bool { return unix.Kill(pid, 0) == nil }
