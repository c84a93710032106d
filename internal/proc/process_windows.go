package proc

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A Process is one that was alive when it was read.
type Process struct {
	PID, Parent int
	Start       uint64
	Name        string
	State       byte // always 0, since Windows has none

	consoleHost bool
	cpu         time.Duration
	io          windows.IO_COUNTERS
	pages       uint64 // always 0: memory is not counted here
}

var getProcessIoCounters = windows.NewLazySystemDLL("kernel32.dll").NewProc("GetProcessIoCounters")

// Open returns a handle that can be waited for, and that keeps pid from being reused.
func Open(pid int) (windows.Handle, error) {
	return windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION|windows.SYNCHRONIZE, false, uint32(pid))
}

// Read reports false for a process that is gone or may not be seen.
func Read(pid int) (Process, bool) {
	handle, err := Open(pid)
	if err != nil {
		return Process{}, false
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var basic windows.PROCESS_BASIC_INFORMATION
	_ = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(handle, &created, &exited, &kernel, &user)
	path := imagePath(handle)
	system, _ := windows.GetSystemDirectory()
	p := Process{
		PID: pid, Parent: int(basic.InheritedFromUniqueProcessId), Start: ticks(created), Name: filepath.Base(path),
		consoleHost: strings.EqualFold(path, system+`\conhost.exe`), cpu: 100 * time.Duration(ticks(kernel)+ticks(user)),
	}
	_, _, _ = getProcessIoCounters.Call(uintptr(handle), uintptr(unsafe.Pointer(&p.io)))
	state, _ := windows.WaitForSingleObject(handle, 0)
	return p, state != windows.WAIT_OBJECT_0
}

func imagePath(process windows.Handle) string {
	path, size := make([]uint16, windows.MAX_LONG_PATH), uint32(windows.MAX_LONG_PATH)
	if windows.QueryFullProcessImageName(process, 0, &path[0], &size) != nil {
		return "?"
	}
	return windows.UTF16ToString(path[:size])
}

func ticks(t windows.Filetime) uint64 { return uint64(t.HighDateTime)<<32 | uint64(t.LowDateTime) }

// A Scope is the processes of a Job Object, apart from the hosts of their consoles.
type Scope struct {
	// PIDs lists all that are in the job.
	PIDs func() []int
}

// Walk visits each living member, oldest first, until visit returns false.
func (s *Scope) Walk(visit func(Process) bool) {
	var members []Process
	for _, pid := range s.PIDs() {
		if p, found := Read(pid); found && !p.consoleHost {
			members = append(members, p)
		}
	}
	slices.SortFunc(members, func(a, b Process) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range members {
		if !visit(p) {
			return
		}
	}
}

// Empty reports whether the job holds nothing but console hosts. A process that is listed and
// cannot be read still counts, since it may have started another just before it went.
func (s *Scope) Empty() bool {
	return !slices.ContainsFunc(s.PIDs(), func(pid int) bool {
		p, _ := Read(pid)
		return !p.consoleHost
	})
}
