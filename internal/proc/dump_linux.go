package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/stack"
)

// Runtime says what kind of dump p would give, and on which signal. It returns 0 if p gives none,
// or would lose by it the clean-up that it does on SIGTERM.
func (p Process) Runtime() (stack.Runtime, unix.Signal) {
	catches := func(sig unix.Signal) bool { return p.caught&(1<<(sig-1)) != 0 }
	program, _ := os.Readlink(procPath(p.PID, "exe"))
	switch name := filepath.Base(strings.TrimSuffix(program, " (deleted)")); {
	case strings.HasPrefix(name, "python") && catches(unix.SIGABRT) && !catches(unix.SIGTERM) && !p.Ignores(unix.SIGTERM):
		return stack.Python, unix.SIGABRT
	case strings.HasSuffix(name, ".test") && catches(unix.SIGQUIT):
		return stack.GoTest, unix.SIGQUIT
	case name == "java" && catches(unix.SIGQUIT): // It prints its threads and lives.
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

// DumpChannels says where p would write a dump that it sends to descriptor fd: whether to one of
// outputs, which are ours, and to which other pipes. The caller closes those. If fd leads to a file,
// a test runner has most likely redirected it, and dumps to a copy of what it was before.
func (p Process) DumpChannels(fd int, outputs []*os.File) (toUs bool, pipes []*os.File) {
	var ours, seen []string
	for _, output := range outputs {
		ours = append(ours, farEnd(output))
	}
	candidates := []int{fd}
	if link, _ := os.Readlink(descriptorPath(p.PID, fd)); strings.HasSuffix(link, " (deleted)") {
		candidates = numbersIn(procPath(p.PID, "fd"))
	}
	for _, fd := range candidates {
		link, _ := os.Readlink(descriptorPath(p.PID, fd))
		switch {
		case link != "" && slices.Contains(ours, link):
			toUs = true
		case strings.HasPrefix(link, "pipe:") && !slices.Contains(seen, link) && isForWriting(p.PID, fd):
			seen = append(seen, link)
			if pipe := openEmptyPipe(descriptorPath(p.PID, fd)); pipe != nil {
				pipes = append(pipes, pipe)
			}
		}
	}
	return toUs, pipes
}

func isForWriting(pid, fd int) bool {
	_, rest, _ := strings.Cut(string(readFile(procPath(pid, "fdinfo/"+strconv.Itoa(fd)), 256)), "flags:\t")
	text, _, _ := strings.Cut(rest, "\n")
	flags, _ := strconv.ParseUint(text, 8, 32)
	return flags&unix.O_ACCMODE == unix.O_WRONLY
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
