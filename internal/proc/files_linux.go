package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
)

// maxSearched bounds the descriptors that holder looks at.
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
		return in.sockets.find(pid, fd, link)
	case strings.HasPrefix(link, "pipe:"):
		f.Kind, f.Writes = diagnose.Pipe, isForWriting(path)
		return f
	case link == "anon_inode:[eventfd]" || link == "anon_inode:[signalfd]":
		f.Kind = diagnose.Event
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
		f.Kind, f.Writes = diagnose.Pipe, isForWriting(path)
	}
	return f
}

// isForWriting knows that the mode of a descriptor's link says how it was opened.
func isForWriting(descriptor string) bool {
	var info unix.Stat_t
	return unix.Lstat(descriptor, &info) == nil && info.Mode&unix.S_IWUSR != 0
}

// LockedFiles returns the paths of the files on which a process holds a lock.
func LockedFiles(pid int) (paths []string) {
	fds := numbersIn(procPath(pid, "fd"))
	for _, fd := range fds[:min(len(fds), maxDescriptors)] {
		path, _ := os.Readlink(descriptorPath(pid, fd))
		if strings.HasPrefix(path, "/") && !slices.Contains(paths, path) && holdsLock(pid, fd) {
			paths = append(paths, path)
		}
	}
	return paths
}

// holdsLock also finds a lock that was taken by a process that has ended, as in `exec 5>f; flock 5`.
func holdsLock(pid, fd int) bool {
	return strings.Contains(string(readFile(procPath(pid, "fdinfo/"+strconv.Itoa(fd)), 4096)), "\nlock:")
}

// locksAmong returns the member that holds each lock for which a member waits.
func locksAmong(members []diagnose.Process) map[string]int {
	locks := map[string]int{}
	for _, waiter := range members {
		for _, w := range waiter.Threads {
			for i := 0; w.Kind == diagnose.FileLock && locks[w.On[0].ID] == 0 && i < len(members); i++ {
				if p := members[i]; slices.Contains(p.Files, w.On[0]) && slices.Contains(LockedFiles(p.PID), w.On[0].Name) {
					locks[w.On[0].ID] = p.PID
				}
			}
		}
	}
	return locks
}

// holder looks through the whole system for a process, other than the members, that has a lock on f or holds
// its other end. It returns 0 if none can be seen.
func holder(f diagnose.File, members map[Identity]diagnose.Process) int {
	wanted, isIt := f.Far, func(int, int) bool { return true }
	switch f.Kind {
	case diagnose.Regular:
		wanted, isIt = f.Name, holdsLock
	case diagnose.Pipe:
		wanted, isIt = f.Name, func(pid, fd int) bool { return isForWriting(descriptorPath(pid, fd)) != f.Writes }
	}
	searched := 0
	pids := numbersIn("/proc")
	for i := 0; wanted != "" && searched < maxSearched && i < len(pids); i++ {
		for _, fd := range numbersIn(procPath(pids[i], "fd")) {
			searched++
			if link, _ := os.Readlink(descriptorPath(pids[i], fd)); link == wanted && isIt(pids[i], fd) {
				if p, found := Read(pids[i]); found && members[p.Identity].PID == 0 {
					return p.PID
				}
			}
		}
	}
	return 0
}
