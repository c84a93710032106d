package keeper

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"shellhelper/internal/proc"
)

const selfLink = "/proc/self/exe"

// ownProgram returns a path at which a child of ours finds this program.
func ownProgram() (string, error) {
	// With another namespace's /proc, we would also take other processes for our own.
	switch pid, err := os.Readlink("/proc/self"); {
	case err != nil:
		return "", errors.New("/proc is not mounted here, or cannot be read")
	case pid != strconv.Itoa(os.Getpid()):
		return "", errors.New("/proc shows the processes of another PID namespace")
	}
	// The link works even after the binary has been replaced or removed. But under an emulator it
	// leads to the emulator, though opening it gives our program.
	file, err := os.Open(selfLink)
	if err != nil {
		return selfLink, nil //nolint:nilerr // A program may be run without being readable.
	}
	defer file.Close()
	opened, _ := file.Stat()
	if linked, _ := os.Stat(selfLink); os.SameFile(opened, linked) {
		return selfLink, nil
	}
	return os.Executable()
}

// BecomeSubreaper makes this process the parent of its orphaned descendants.
func BecomeSubreaper() bool {
	return os.Getenv(proc.PortableSwitch) == "" && unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}

// A process takes its first thread's name, and only init is sure to run on that thread.
func init() {
	if name := os.Args[0]; name == processName || name == SpawnerName {
		text, _ := unix.BytePtrFromString(name)
		if _, _, errno := unix.RawSyscall(unix.SYS_PRCTL, unix.PR_SET_NAME, uintptr(unsafe.Pointer(text)), 0); errno != 0 {
			_ = os.WriteFile("/proc/self/comm", []byte(name), 0) // Our own sandbox denies this way, and others deny the first.
		}
	}
}

// asSibling gives a new process the parent of this one.
func asSibling() *syscall.SysProcAttr { return &syscall.SysProcAttr{Cloneflags: unix.CLONE_PARENT} }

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
