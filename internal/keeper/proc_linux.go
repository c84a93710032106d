package keeper

import (
	"bytes"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	getTermios      = unix.TCGETS
	maxTerminalLine = 4095 // see termios(3)
	forkedNoExec    = 0x40 // PF_FORKNOEXEC in linux/sched.h
)

// Self returns a path that runs this program, even after the binary has been replaced or removed.
func Self() string { return "/proc/" + strconv.Itoa(os.Getpid()) + "/exe" }

// becomeSubreaper makes this process the parent of its orphaned descendants.
func becomeSubreaper() bool {
	return os.Getenv(portableSwitch) == "" && unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}

func setName(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// resetReservedSignals stops ignoring the signals that Go leaves to C libraries, which os/signal cannot reach.
func resetReservedSignals() {
	var byDefault [4]uint64 // a zeroed struct sigaction
	for _, number := range []uintptr{32, 34} {
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, number, uintptr(unsafe.Pointer(&byDefault)), 0, 8, 0, 0)
	}
}

// withSignalsUnblocked runs spawn so that its child inherits no blocked signal.
func withSignalsUnblocked(spawn func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var none, old unix.Sigset_t
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &none, &old)
	spawn()
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil)
}

func anonymousFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("script", unix.MFD_CLOEXEC)
	return os.NewFile(uintptr(fd), "script"), err
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// readFile returns nothing for a process that is gone or may not be seen. It reads at most limit bytes.
func readFile(path string, limit int) []byte {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd)
	var data []byte
	var chunk [4096]byte
	for len(data) < limit {
		n, _ := unix.Read(fd, chunk[:min(len(chunk), limit-len(data))])
		if n <= 0 {
			break
		}
		data = append(data, chunk[:n]...)
	}
	return data
}

// numbersIn lists a folder's entries that are numbers: pids, thread ids or descriptors.
func numbersIn(dir string) []int {
	file, _ := os.Open(dir)
	defer file.Close()
	names, _ := file.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) []int {
	var found []int
	for _, word := range words {
		if n, err := strconv.Atoi(word); err == nil {
			found = append(found, n)
		}
	}
	return found
}

// readProc parses /proc/PID/stat. The name in brackets may hold anything, brackets too.
func readProc(pid int) (proc, bool) {
	stat := readFile(procPath(pid, "stat"), 4096)
	open, shut := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[shut+1:]))
	if open < 0 || len(fields) < 31 {
		return proc{}, false
	}
	p := proc{name: string(stat[open+1 : shut]), state: fields[0][0]}
	p.pid = pid
	p.parent, _ = strconv.Atoi(fields[1])
	p.session, _ = strconv.Atoi(fields[3])
	flags, _ := strconv.ParseUint(fields[6], 10, 64)
	p.forked = flags&forkedNoExec != 0
	p.start, _ = strconv.ParseUint(fields[19], 10, 64)
	p.ignored, _ = strconv.ParseUint(fields[30], 10, 64)
	// A process whose first thread has exited shows as a zombie while the others run.
	p.dead = p.state == 'Z' && fields[17] == "1"
	return p, true
}

func allProcs() []proc {
	var procs []proc
	for _, pid := range numbersIn("/proc") {
		if p, found := readProc(pid); found {
			procs = append(procs, p)
		}
	}
	return procs
}

// hasChildrenFiles is false on a kernel built without CONFIG_PROC_CHILDREN.
var hasChildrenFiles = sync.OnceValue(func() bool {
	return os.Getenv(portableSwitch) == "" && unix.Access("/proc/thread-self/children", unix.R_OK) == nil
})

// newLister prefers the children files, whose cost does not grow with the machine's other processes.
func newLister() lister {
	if !hasChildrenFiles() {
		return tableLister()
	}
	return func(pid int) []proc {
		var children []proc
		for _, thread := range numbersIn(procPath(pid, "task")) {
			list := readFile(procPath(pid, "task/"+strconv.Itoa(thread)+"/children"), 1<<24)
			for _, child := range numbers(strings.Fields(string(list))) {
				if p, found := readProc(child); found && p.parent == pid {
					children = append(children, p)
				}
			}
		}
		return children
	}
}
