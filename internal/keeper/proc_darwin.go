package keeper

import (
	"os"

	"golang.org/x/sys/unix"
)

// Values of p_stat in sys/proc.h.
const (
	statStopped = 4
	statZombie  = 5
)

const (
	getTermios      = unix.TIOCGETA
	maxTerminalLine = 1023 // MAX_CANON, less the newline
)

// Self returns a path that runs this program.
func Self() string {
	path, _ := os.Executable() // without it, starting a keeper fails and says so
	return path
}

func becomeSubreaper() bool { return false }

func setName(string) {}

func resetReservedSignals() {}

// withSignalsUnblocked cannot unblock anything here: x/sys has no sigprocmask for macOS.
func withSignalsUnblocked(spawn func()) { spawn() }

func anonymousFile() (*os.File, error) {
	file, err := os.CreateTemp("", "shellhelper-script-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}

func fromKinfo(info *unix.KinfoProc) proc {
	p := proc{parent: int(info.Eproc.Ppid), name: unix.ByteSliceToString(info.Proc.P_comm[:])}
	p.pid, p.start = int(info.Proc.P_pid), uint64(info.Proc.P_starttime.Nano())
	p.session, _ = unix.Getsid(p.pid)
	p.ignored = uint64(info.Proc.P_sigignore)
	p.dead = info.Proc.P_stat == statZombie
	if info.Proc.P_stat == statStopped {
		p.state = 'T'
	}
	return p
}

func readProc(pid int) (proc, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return proc{}, false
	}
	return fromKinfo(info), true
}

func allProcs() []proc {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	procs := make([]proc, len(infos))
	for i := range infos {
		procs[i] = fromKinfo(&infos[i])
	}
	return procs
}

func newLister() lister { return tableLister() }

// Another process's descriptors and waits show only through libproc, which needs cgo. So no
// filter is spared, and a look gives names alone.
func isFinalFilter(proc, []int) bool { return false }

type inspector struct{}

func (*inspector) inspect(p Process) Process { return p }
