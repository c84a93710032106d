package proc

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/stack"
)

const (
	// hotSpotThread is the name of a thread in each JVM that answers as AskJVM expects.
	hotSpotThread = "VM Thread"
	maxJVMDump    = 1 << 20
	attachPoll    = 5 * time.Millisecond
)

// AskJVM returns a JVM's dump of its threads, or "" if it gives none by deadline. It asks as jstack does, so
// the JVM goes on and prints nothing: a SIGQUIT that finds a certain file opens a socket, which takes the request.
func AskJVM(pid int, deadline time.Time) string {
	p, _ := Read(pid)
	runtime, sig := p.Runtime()
	refuses := func(word string) bool { return strings.Contains(word, "+DisableAttachMechanism") }
	if runtime != stack.JVM || slices.ContainsFunc(slices.Concat(arguments(pid), nulSeparated(procPath(pid, "environ"))), refuses) {
		return ""
	}
	// The JVM names both files by its pid in its own namespace, which comes last.
	_, pids, _ := strings.Cut(string(readFile(procPath(pid, "status"), 16<<10)), "\nNSpid:")
	pids, _, _ = strings.Cut(pids, "\n")
	own := pids[strings.LastIndexByte(pids, '\t')+1:]
	socket, trigger := procPath(pid, "root/tmp/.java_pid"+own), procPath(pid, "root/tmp/.attach_pid"+own)
	link := connectTo(pid, socket)
	if link == nil {
		file, err := os.OpenFile(trigger, os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return ""
		}
		defer os.Remove(trigger)
		_ = file.Close()
		for p.Signal(sig); link == nil && time.Now().Before(deadline); link = connectTo(pid, socket) {
			time.Sleep(attachPoll)
		}
	}
	if link == nil {
		return ""
	}
	defer link.Close()
	_ = link.SetDeadline(deadline)
	_, _ = link.WriteString("1\x00threaddump\x00\x00\x00\x00") // These are the protocol's version, the request and three arguments.
	dump, _ := io.ReadAll(io.LimitReader(link, maxJVMDump))
	return string(dump)
}

// connectTo returns nil unless pid itself listens at path, where a command could have put anything.
func connectTo(pid int, path string) *os.File {
	var info unix.Stat_t
	if unix.Lstat(path, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFSOCK {
		return nil
	}
	fd, _ := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if unix.Connect(fd, &unix.SockaddrUnix{Name: path}) == nil {
		if peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil && int(peer.Pid) == pid {
			return os.NewFile(uintptr(fd), path)
		}
	}
	_ = unix.Close(fd)
	return nil
}
