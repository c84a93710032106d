package proc

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

const forkedNoExec = 0x40 // PF_FORKNOEXEC in linux/sched.h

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

// Read reports false for a process that is gone or may not be seen.
func Read(pid int) (Process, bool) {
	stat := readFile(procPath(pid, "stat"), 4096)
	// The name in brackets may hold anything, brackets too.
	open, shut := bytes.IndexByte(stat, '('), bytes.LastIndexByte(stat, ')')
	fields := strings.Fields(string(stat[shut+1:]))
	if open < 0 || len(fields) < 32 {
		return Process{}, false
	}
	p := Process{Name: string(stat[open+1 : shut]), State: fields[0][0]}
	p.PID = pid
	p.Parent, _ = strconv.Atoi(fields[1])
	p.Session, _ = strconv.Atoi(fields[3])
	number := func(i int) uint64 { // proc_pid_stat(5) numbers these fields from 3.
		n, _ := strconv.ParseUint(fields[i], 10, 64)
		return n
	}
	p.BeforeExec, p.Start, p.ignored, p.caught = number(6)&forkedNoExec != 0, number(19), number(30), number(31)
	p.childFaults, p.childTicks, p.pages = number(8), number(13)+number(14), number(21)
	// A process whose first thread has exited shows as a zombie while the others run.
	p.Zombie = p.State == 'Z' && fields[17] == "1"
	return p, true
}

func all() []Process {
	var procs []Process
	for _, pid := range numbersIn("/proc") {
		if p, found := Read(pid); found {
			procs = append(procs, p)
		}
	}
	return procs
}

// hasChildrenFiles is false on a kernel built without CONFIG_PROC_CHILDREN.
var hasChildrenFiles = sync.OnceValue(func() bool {
	return os.Getenv(PortableSwitch) == "" && unix.Access("/proc/thread-self/children", unix.R_OK) == nil
})

// listChildren reports false if the kernel does not list a process's children.
func listChildren(pid int) (children []Process, listed bool) {
	if !hasChildrenFiles() {
		return nil, false
	}
	for _, thread := range numbersIn(procPath(pid, "task")) {
		list := readFile(procPath(pid, "task/"+strconv.Itoa(thread)+"/children"), 1<<24)
		for _, child := range numbers(strings.Fields(string(list))) {
			switch p, found := Read(child); {
			case found && p.Parent == pid:
				children = append(children, p)
			case !found && !errors.Is(unix.Kill(child, 0), unix.ESRCH):
				children = append(children, hidden(child, pid))
			}
		}
	}
	return children, true
}
