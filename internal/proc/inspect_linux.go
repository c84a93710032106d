package proc

import (
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
)

const (
	// A process with more threads or descriptors than these counts as one that cannot be seen.
	maxThreads     = 512
	maxDescriptors = 4096

	maxWords   = 256 << 10 // bytes of arguments, or of variables
	maxCommand = 1024
	tick       = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go supports.
)

// An inspector reads what /proc shows of a tree, and keeps what it need not read again.
type inspector struct {
	input   string // what a descriptor of the command's own input links to
	known   map[Identity]diagnose.Process
	sockets sockets
	traffic map[string]uint64
}

func newInspector(input *os.File) inspector { return inspector{input: farEnd(input)} }

func (in *inspector) inspect(members []Process) (s diagnose.Sample) {
	known := make(map[Identity]diagnose.Process, len(members))
	in.sockets.nextSample()
	var connections []string
	changed := false
	for _, p := range members {
		// A process that has not run since the last sample is as it was.
		member, cpu := in.known[p.Identity], cpuTime(p.PID)
		if cpu == 0 || cpu != member.CPU || p.State != 'S' || !isSettled(member) {
			member, changed = in.inspectProcess(p, cpu), true
		}
		member.Parent = p.Parent
		known[p.Identity], s.Processes = member, append(s.Processes, member)
		for _, f := range member.Files {
			if f.Kind == diagnose.Connection {
				connections = append(connections, f.ID)
			}
		}
	}
	if in.known = known; changed {
		in.traffic = traffic(connections)
	}
	s.Traffic = in.traffic
	return s
}

func isSettled(p diagnose.Process) bool {
	return !slices.ContainsFunc(p.Threads, func(w diagnose.Wait) bool { return w.Kind == diagnose.Running })
}

func (in *inspector) inspectProcess(p Process, cpu time.Duration) diagnose.Process {
	member := sampled(p)
	member.CPU, member.ChildCPU, member.ChildFaults = cpu, time.Duration(p.childTicks)*tick, p.childFaults
	member.Memory = p.resident()
	if p.Hidden {
		return member
	}
	counts := strings.Fields(string(readFile(procPath(p.PID, "io"), 256)))
	for name, count := range map[string]*uint64{"rchar:": &member.Read, "wchar:": &member.Written, "syscw:": &member.Writes} {
		if i := slices.Index(counts, name); i >= 0 && i+1 < len(counts) {
			*count, _ = strconv.ParseUint(counts[i+1], 10, 64)
		}
	}
	files, fds := map[int]diagnose.File{}, numbersIn(procPath(p.PID, "fd"))
	for _, fd := range fds[:min(len(fds), maxDescriptors)] {
		files[fd] = in.file(p.PID, fd)
		member.Files = append(member.Files, files[fd])
	}
	threads := numbersIn(procPath(p.PID, "task"))
	for _, thread := range threads[:min(len(threads), maxThreads)] {
		if w, alive := waitOf(p.PID, thread, files); alive {
			member.Threads = append(member.Threads, w)
		}
	}
	if len(fds) > maxDescriptors || len(threads) > maxThreads {
		member.Threads = append(member.Threads, diagnose.Wait{Kind: diagnose.Unseen})
	}
	return member
}

// cpuTime reads a process's own clock, which counts nanoseconds where /proc counts ticks. It returns 0 if it cannot.
func cpuTime(pid int) time.Duration {
	const schedulerClock = 2 // See clock_getcpuclockid(3) and linux/posix-timers.h.
	return clock(int32(^pid<<3 | schedulerClock))
}

func clock(id int32) time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(id, &now)
	return time.Duration(now.Nano())
}

// cpuTimeOf leaves out the time that work waited for a core, so that a busy machine does not make samples sparse.
func cpuTimeOf(work func()) time.Duration {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	before := clock(unix.CLOCK_THREAD_CPUTIME_ID)
	work()
	return clock(unix.CLOCK_THREAD_CPUTIME_ID) - before
}

func arguments(pid int) []string { return nulSeparated(procPath(pid, "cmdline")) }

func nulSeparated(path string) []string {
	return strings.Split(strings.TrimRight(string(readFile(path, maxWords)), "\x00"), "\x00")
}

// commandLine hides secrets before it cuts, so that no half of one shows. It returns "" for a shell of ours.
func commandLine(pid int, env []string, mask func(string) string) string {
	line := strings.Join(arguments(pid), " ")
	if script.IsLoader(line) {
		return ""
	}
	line = mask(secret.Hide(line, slices.Concat(nulSeparated(procPath(pid, "environ")), env)))
	return line[:min(len(line), maxCommand)]
}
