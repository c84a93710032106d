package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/outcome"
)

// maxSearched bounds the descriptors that Holder looks at.
const maxSearched = 20_000

func descriptorPath(pid, fd int) string { return procPath(pid, "fd/"+strconv.Itoa(fd)) }

// farEnd returns what /proc shows for the command's end of one of our pipes, or of our terminal.
func farEnd(ours *os.File) (link string) {
	if raw, err := ours.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			link, _ = os.Readlink(descriptorPath(os.Getpid(), int(fd)))
			if number, err := unix.IoctlGetUint32(int(fd), unix.TIOCGPTN); err == nil {
				link = "/dev/pts/" + strconv.Itoa(int(number))
			}
		})
	}
	return link
}

func (in *inspector) file(pid, fd int) diagnose.File {
	path := descriptorPath(pid, fd)
	link, _ := os.Readlink(path)
	switch f := (diagnose.File{ID: link}); {
	case link != "" && link == in.input, link == "/dev/tty" && strings.HasPrefix(in.input, "/dev/"):
		f.Kind = diagnose.Input
		return f
	case strings.HasPrefix(link, "socket:"):
		return in.sockets.find(pid, link)
	case strings.HasPrefix(link, "pipe:"):
		f.Kind = diagnose.Pipe
		return f
	case link == "anon_inode:inotify" || link == "anon_inode:[fanotify]":
		f.Kind = diagnose.Watcher
		return f
	case link == "anon_inode:[timerfd]":
		f.Kind = diagnose.Timer
		return f
	case !strings.HasPrefix(link, "/"):
		return f
	}
	return fileAt(path, link)
}

// fileAt does not ask a network or FUSE file system, which may hang. The ID is as /proc/locks writes it.
func fileAt(path, name string) diagnose.File {
	f := diagnose.File{Name: name}
	var info unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE|unix.STATX_INO|unix.STATX_SIZE, &info) != nil {
		return f
	}
	f.ID = fmt.Sprintf("%02x:%02x:%d", info.Dev_major, info.Dev_minor, info.Ino)
	switch info.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		f.Kind, f.Size = diagnose.Regular, int64(info.Size)
	case unix.S_IFIFO:
		f.Kind = diagnose.Pipe
	}
	return f
}

// Holder looks through the whole system for the process that has a lock on f, or else one that has
// f open, other than waiter. Its PID is 0 if none can be seen.
func Holder(f diagnose.File, waiter int) outcome.Process {
	waiters := []int{waiter}
	if f.Kind != diagnose.Pipe {
		for line := range strings.Lines(string(readFile("/proc/locks", 1<<20))) {
			fields := strings.Fields(line)
			if at := slices.Index(fields, f.ID); at > 1 {
				pid, _ := strconv.Atoi(fields[at-1])
				if fields[1] == "->" {
					waiters = append(waiters, pid)
				} else if p, found := Read(pid); found { // The lock may have outlived the process that took it.
					return Named([]Process{p})[0]
				}
			}
		}
	}
	searched := 0
	for _, pid := range numbersIn("/proc") {
		for _, fd := range numbersIn(procPath(pid, "fd")) {
			if searched++; searched > maxSearched {
				return outcome.Process{}
			}
			if link, _ := os.Readlink(descriptorPath(pid, fd)); link == f.Name && !slices.Contains(waiters, pid) {
				p, _ := Read(pid)
				return Named([]Process{p})[0]
			}
		}
	}
	return outcome.Process{}
}
