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
)

const (
	// A process with more threads or descriptors than these counts as one that cannot be seen.
	maxThreads     = 512
	maxDescriptors = 4096

	// maxKeptThreads bounds what is remembered of threads, most of which have ended by then.
	maxKeptThreads = 4096
	// Of the holder of what a tree waits for, maxOutsiders descendants are looked at. It is sought anew after searchPause.
	maxOutsiders = 16
	searchPause  = 5 * time.Second

	maxWords   = 256 << 10 // bytes of arguments, or of variables
	maxCommand = 1024
	tick       = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Go supports.
)

// An inspector reads what /proc shows of a tree, and keeps what it need not read again.
type inspector struct {
	input   string // what a descriptor of the command's own input links to
	known   map[Identity]diagnose.Process
	threads map[int]idleThread
	sockets sockets
	traffic map[string]diagnose.Flow
	locks   map[string]int

	sought   diagnose.File // what was last awaited from outside
	soughtAt time.Time
	outsider Process // who holds that
}

// An idleThread waits for no file, so it stays as it is until it runs.
type idleThread struct {
	schedule string // changes when it runs
	wait     diagnose.Wait
}

func newInspector(input *os.File) inspector { return inspector{input: farEnd(input)} }

func (in *inspector) inspect(members []Process, awaited diagnose.File) (s diagnose.Sample) {
	known := make(map[Identity]diagnose.Process, len(members))
	in.sockets.nextSample()
	if in.threads == nil || len(in.threads) > maxKeptThreads {
		in.threads = map[int]idleThread{}
	}
	var connections []string
	changed, uptime := len(members) != len(in.known), clock(unix.CLOCK_BOOTTIME)
	for _, p := range members {
		// A process that has not run since the last sample is as it was.
		member, cpu := in.known[p.Identity], cpuTime(p.PID)
		if cpu == 0 || cpu != member.CPU || p.State != 'S' || !isSettled(member) {
			member, changed = in.inspectProcess(p, cpu), true
		}
		member.Parent, member.Age = p.Parent, uptime-time.Duration(p.Start)*tick
		known[p.Identity], s.Processes = member, append(s.Processes, member)
		for _, f := range member.Files {
			if f.Kind == diagnose.Connection {
				connections = append(connections, f.ID)
			}
		}
	}
	if in.known = known; changed {
		in.traffic, in.locks = traffic(connections), locksAmong(s.Processes)
	}
	s.Traffic, s.Locks, s.Outsiders = in.traffic, in.locks, in.outsiders(awaited)
	return s
}

// outsiders returns the process that holds a lock or the other end of awaited, and then its descendants.
func (in *inspector) outsiders(awaited diagnose.File) (found []diagnose.Process) {
	if awaited.ID == "" {
		return nil
	}
	if awaited.ID != in.sought.ID || awaited.Far != in.sought.Far || time.Since(in.soughtAt) > searchPause {
		in.sought, in.soughtAt = awaited, time.Now()
		in.outsider, _ = Read(holder(awaited, in.known))
	}
	p, alive := in.outsider.Again()
	if !alive {
		return nil
	}
	if isAbove(p.PID) { // The host is busy with other calls, and our own commands descend from it. So it is only named.
		return []diagnose.Process{sampled(p)}
	}
	for _, p := range append([]Process{p}, Below(p.PID, nil).List(maxOutsiders)...) {
		found = append(found, in.inspectProcess(p, cpuTime(p.PID)))
	}
	return found
}

// isAbove reports whether pid is this process or one of its ancestors.
func isAbove(pid int) bool {
	p, found := Read(os.Getpid())
	for found && p.PID != pid {
		p, found = Read(p.Parent)
	}
	return found
}

func isSettled(p diagnose.Process) bool {
	return !slices.ContainsFunc(p.Threads, func(w diagnose.Wait) bool { return w.Kind == diagnose.Running })
}

func (in *inspector) inspectProcess(p Process, cpu time.Duration) diagnose.Process {
	member := sampled(p)
	member.CPU, member.ChildCPU, member.ChildFaults = cpu, time.Duration(p.childTicks)*tick, p.childFaults
	if p.Hidden {
		return member
	}
	p.readSignals(&member)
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
		if w, alive := in.waitOf(p.PID, thread, files); alive {
			member.Threads = append(member.Threads, w)
			member.DumpsAlive = member.DumpsAlive || w.Thread == hotSpotThread
		}
	}
	if len(fds) > maxDescriptors || len(threads) > maxThreads {
		member.Threads = append(member.Threads, diagnose.Wait{Kind: diagnose.Unseen})
	}
	return member
}

// waitOf spares the reading of a thread that has not run. So the timer of a long sleep also stays as long as it first was.
func (in *inspector) waitOf(pid, thread int, files map[int]diagnose.File) (diagnose.Wait, bool) {
	schedule := strings.TrimSpace(string(readFile(procPath(pid, "task/"+strconv.Itoa(thread)+"/schedstat"), 64)))
	if was, known := in.threads[thread]; known && was.schedule == schedule {
		return was.wait, true
	}
	w, alive := waitOf(pid, thread, files)
	w.Runs, _ = strconv.ParseUint(schedule[strings.LastIndexByte(schedule, ' ')+1:], 10, 64) // It is 0 if the kernel keeps no count.
	if delete(in.threads, thread); w.Runs > 0 && (w.Kind == diagnose.Futex || w.Kind == diagnose.Sleep) {
		in.threads[thread] = idleThread{schedule, w}
	}
	return w, alive
}

// readSignals leaves out a program that handles nearly every signal, which says nothing. A POSIX timer shows,
// and alarm(2) does not. A daemon, which handles SIGTERM too, has its alarms for other things than to end.
func (p Process) readSignals(member *diagnose.Process) {
	if p.catches(unix.SIGVTALRM) {
		return
	}
	member.Alarm = p.catches(unix.SIGALRM) && len(readFile(procPath(p.PID, "timers"), 1)) > 0
	member.MayAlarm = p.catches(unix.SIGALRM) && !p.catches(unix.SIGTERM)
	member.TakesCues = slices.ContainsFunc([]unix.Signal{unix.SIGALRM, unix.SIGUSR1, unix.SIGUSR2, unix.SIGHUP}, p.catches)
}

func (p Process) catches(sig unix.Signal) bool { return p.caught&(1<<(sig-1)) != 0 }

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
func commandLine(pid int, mask Mask) string {
	line := strings.Join(arguments(pid), " ")
	if script.IsLoader(line) {
		return ""
	}
	line = mask(line, nulSeparated(procPath(pid, "environ"))...)
	return line[:min(len(line), maxCommand)]
}
