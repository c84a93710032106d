package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/stack"
)

// Runtime says what kind of dump p would give, and on which signal. It returns 0 if p gives none,
// or would lose by it the clean-up that it does on SIGTERM.
func (p Process) Runtime() (stack.Runtime, unix.Signal) {
	program, _ := os.Readlink(procPath(p.PID, "exe"))
	switch name := filepath.Base(strings.TrimSuffix(program, " (deleted)")); {
	case strings.HasPrefix(name, "python") && p.catches(unix.SIGABRT) && !p.catches(unix.SIGTERM) && !p.Ignores(unix.SIGTERM):
		return stack.Python, unix.SIGABRT
	case strings.HasSuffix(name, ".test") && p.catches(unix.SIGQUIT):
		return stack.GoTest, unix.SIGQUIT
	case name == "java" && p.catches(unix.SIGQUIT): // It prints its threads and lives.
		return stack.JVM, unix.SIGQUIT
	}
	return 0, 0
}

// ForbidCore reports whether p can no longer leave a core file.
func (p Process) ForbidCore() bool {
	// A limit of 1 also stops a core that the system would pipe to a program, where 0 does not.
	return unix.Prlimit(p.PID, unix.RLIMIT_CORE, &unix.Rlimit{Cur: 1, Max: 1}, nil) == nil ||
		unix.Prlimit(p.PID, unix.RLIMIT_CORE, &unix.Rlimit{}, nil) == nil
}

// DumpChannel says where p would write a dump that it sends to descriptor fd: to one of outputs,
// which are ours, or to another pipe, which the caller closes. It gives neither for any other place.
func (p Process) DumpChannel(fd int, outputs []*os.File) (toUs bool, pipe *os.File) {
	path := descriptorPath(p.PID, beforeCapture(p.PID, fd))
	link, _ := os.Readlink(path)
	switch {
	case link != "" && slices.ContainsFunc(outputs, func(output *os.File) bool { return farEnd(output) == link }):
		return true, nil
	case strings.HasPrefix(link, "pipe:"):
		return false, openEmptyPipe(path)
	}
	return false, nil
}

// beforeCapture returns the descriptor that leads where fd did before pytest captured it, which is
// where pytest dumps. It makes that copy, and then opens the nameless file that it puts in fd's place.
func beforeCapture(pid, fd int) int {
	linkOf := func(fd int) string {
		link, _ := os.Readlink(descriptorPath(pid, fd))
		return link
	}
	link := linkOf(fd)
	for _, other := range slices.Backward(numbersIn(procPath(pid, "fd"))) {
		if !strings.HasSuffix(link, " (deleted)") {
			break
		}
		if other > unix.Stderr && other != fd && linkOf(other) == link { // A fixture may have captured it once more.
			fd, link = other-1, linkOf(other-1)
		}
	}
	return fd
}

// openEmptyPipe returns nil for a pipe that holds data, which belongs to its own reader.
func openEmptyPipe(path string) *os.File {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	if waiting, _ := unix.IoctlGetInt(fd, unix.TIOCINQ); waiting > 0 {
		_ = unix.Close(fd)
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}
