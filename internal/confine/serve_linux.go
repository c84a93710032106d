package confine

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

// These are seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd of linux/seccomp.h.
type (
	request struct {
		id       uint64
		pid, _   uint32
		call     int32
		_        uint32
		_        uint64
		argument [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	newDescriptor struct {
		id                         uint64
		flags, ours, _, theirFlags uint32
	}
)

// Serve starts to answer the calls that the filter passes on, until no process is left under it. It takes
// over the descriptor that Enter returned in the process with that pid.
func (s *Sandbox) Serve(requests, pid int) {
	memory, err := os.Open(procPath(pid, "mem"))
	_ = memory.Close()
	s.guard.seesPaths.Store(err == nil)
	// From Linux 6.6 on, this lets the two sides take turns on one CPU.
	_ = unix.IoctlSetInt(requests, unix.SECCOMP_IOCTL_NOTIF_SET_FLAGS, unix.SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP)
	s.guard.serve(os.NewFile(uintptr(requests), "requests"), s.answer)
}

// serve calls answer for each request, until no process is left or stop is called.
func (g *guard) serve(listener *os.File, answer func(request) error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped == nil {
		g.stopped, g.stopper, _ = os.Pipe()
	}
	g.listeners = append(g.listeners, listener)
	requests := int(listener.Fd())
	stopped := int(g.stopped.Fd())
	g.serving.Go(func() {
		var readers sync.WaitGroup
		readers.Go(func() { read(requests, stopped, answer, &readers) })
		readers.Wait()
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.stopper != nil {
			g.listeners = slices.DeleteFunc(g.listeners, func(other *os.File) bool { return other == listener })
			_ = listener.Close()
		}
	})
}

// slowAnswer is how long one request may hold up the others, since a process's memory and its paths can hang.
const slowAnswer = 50 * time.Millisecond

// read answers on its own thread, since waking another would take as long as the answer. When one is slow, a new reader takes over.
func read(requests, stopped int, answer func(request) error, readers *sync.WaitGroup) {
	readers.Add(1) // That is for the successor, who may come after this reader has gone.
	successor := time.AfterFunc(math.MaxInt64, func() {
		defer readers.Done()
		read(requests, stopped, answer, readers)
	})
	successor.Stop()
	ready := []unix.PollFd{{Fd: int32(requests), Events: unix.POLLIN}, {Fd: int32(stopped), Events: unix.POLLIN}}
	for ready[0].Revents&^unix.POLLIN == 0 && ready[1].Revents == 0 {
		var r request
		if _, err := unix.Poll(ready, -1); err != nil || ready[0].Revents&unix.POLLIN == 0 ||
			ioctl(requests, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r)) != nil {
			continue
		}
		if r.call == unix.SYS_SOCKET {
			giveSocket(requests, r)
			continue
		}
		successor.Reset(slowAnswer)
		if respond(requests, r, answer(r)); !successor.Stop() {
			return
		}
	}
	readers.Done()
}

// answer returns nil to let a call go on. What cannot be seen goes on too, since a process may keep
// its memory to itself, as gpg-agent does.
func (s *Sandbox) answer(r request) error {
	if c, isChange := changes[r.call]; isChange {
		return s.checkChange(r, c)
	}
	return s.checkAddress(r)
}

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// memory returns up to size bytes from the caller's address in argument i.
func (r request) memory(i, size int) []byte {
	data := make([]byte, size)
	fd, _ := unix.Open(procPath(int(r.pid), "mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	defer unix.Close(fd)
	n, _ := unix.Pread(fd, data, int64(r.argument[i]))
	return data[:max(n, 0)]
}

// locate returns the file that the caller means by path from the descriptor dir, or "" if there is none.
func (r request) locate(dir int, path string, follow bool) (string, unix.Stat_t) {
	// These mean the caller, and would lead to us.
	for own, name := range map[string]string{
		"/proc/self": "", "/proc/thread-self": "", "/dev/fd": "fd", "/dev/stdin": "fd/0", "/dev/stdout": "fd/1", "/dev/stderr": "fd/2",
	} {
		if isUnder(path, own) {
			path = procPath(int(r.pid), name) + path[len(own):]
		}
	}
	start := "fd/" + strconv.Itoa(dir)
	if dir == unix.AT_FDCWD || filepath.IsAbs(path) {
		start = "cwd"
	}
	fd, _ := unix.Open(procPath(int(r.pid), start), unix.O_PATH|unix.O_CLOEXEC, 0)
	defer unix.Close(fd)
	if path != "" {
		flags := unix.O_PATH | unix.O_CLOEXEC
		if !follow {
			flags |= unix.O_NOFOLLOW
		}
		fd, _ = unix.Openat(fd, path, flags, 0)
		defer unix.Close(fd)
	}
	var info unix.Stat_t
	found, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd))
	if unix.Fstat(fd, &info) != nil || info.Nlink == 0 || !filepath.IsAbs(found) { // It is in no folder, like a pipe.
		return "", info
	}
	return found, info
}

// childAbove returns the child of ours that a process is or descends from, or 0. For a command, that is its keeper.
func childAbove(pid int) int {
	p, found := proc.Read(pid)
	for found && p.Parent != os.Getpid() {
		p, found = proc.Read(p.Parent)
	}
	return p.PID
}

func ioctl(fd int, operation uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), operation, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// respond fails the call with err, or with nil lets it go on.
func respond(requests int, r request, err error) {
	answer := response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if errno, failed := errors.AsType[unix.Errno](err); failed {
		answer = response{id: r.id, errno: -int32(errno)}
	}
	for errors.Is(ioctl(requests, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)), unix.EINTR) {
		continue // Any other failure means that the caller is gone.
	}
}

func (g *guard) tell(keeper int, refusal outcome.Denial) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if w := g.witnesses[keeper]; w != nil {
		w.refusal.Store(&refusal)
	}
}
