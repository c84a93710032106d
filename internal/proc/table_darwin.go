package proc

import "golang.org/x/sys/unix"

// Values of p_stat in sys/proc.h.
const (
	statStopped = 4
	statZombie  = 5
)

func fromKinfo(info *unix.KinfoProc) Process {
	p := Process{Parent: int(info.Eproc.Ppid), Name: unix.ByteSliceToString(info.Proc.P_comm[:])}
	p.PID, p.Start = int(info.Proc.P_pid), uint64(info.Proc.P_starttime.Nano())
	p.Session, _ = unix.Getsid(p.PID)
	p.ignored = uint64(info.Proc.P_sigignore)
	p.Zombie = info.Proc.P_stat == statZombie
	if info.Proc.P_stat == statStopped {
		p.State = 'T'
	}
	return p
}

// Read reports false for a process that is gone or may not be seen.
func Read(pid int) (Process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, false
	}
	return fromKinfo(info), true
}

func all() []Process {
	infos, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	procs := make([]Process, len(infos))
	for i := range infos {
		procs[i] = fromKinfo(&infos[i])
	}
	return procs
}

func listChildren(int) ([]Process, bool) { return nil, false }
