//go:build unix

package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// PortableSwitch names a variable that lets tests run the way of macOS on Linux.
const PortableSwitch = "SHELLHELPER_TEST_PORTABLE"

// An Identity names a process for good, where a pid alone may be reused.
type Identity struct {
	PID   int
	Start uint64
}

// A Process is one row of the table.
type Process struct {
	Identity
	Parent, Session int
	Name            string
	State           byte // as ps shows it
	Zombie          bool
	BeforeExec      bool // it has run no program of its own yet; only Linux shows this
	Hidden          bool // its row may not be read, so only PID and Parent are known

	ignored, caught uint64 // a bit for each signal, from 1 up
	childTicks      uint64 // the CPU time of the children that it has reaped
	childFaults     uint64
	pages           uint64 // in memory
}

// Ignores reports whether p ignores sig.
func (p Process) Ignores(sig unix.Signal) bool { return p.ignored&(1<<(sig-1)) != 0 }

// Again reads p's row once more. It reports false if p is gone, even if another process has its pid.
func (p Process) Again() (Process, bool) {
	now, found := Read(p.PID)
	return now, found && now.Identity == p.Identity
}

// Signal reaches p and no other process. FindProcess takes a pidfd where the kernel has them, and
// the start time then shows whose it is. A hidden process is signalled only by its parent, for
// whom its pid stays reserved.
func (p Process) Signal(sig unix.Signal) bool {
	handle, _ := os.FindProcess(p.PID) // It never fails on Unix.
	defer func() { _ = handle.Release() }()
	_, same := p.Again()
	return (same || p.Hidden && p.Parent == os.Getpid()) && p.PID > 1 && handle.Signal(sig) == nil
}

// Readable reports whether the table can be read at all, which a sandbox may forbid.
func Readable() bool { return len(all()) > 0 }

func hidden(pid, parent int) Process {
	return Process{Identity: Identity{PID: pid}, Parent: parent, Name: "?", Hidden: true}
}

// CanDump reports whether the process would say where it is, if it were ended now.
func CanDump(pid int) bool {
	p, _ := Read(pid)
	runtime, _ := p.Runtime()
	return runtime != 0
}
