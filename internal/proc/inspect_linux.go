package proc

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
)

const (
	maxThreads     = 64
	maxDescriptors = 256
	maxWords       = 256 << 10 // bytes of arguments, or of variables
	maxCommand     = 1024
	tcpListen      = "0A"
)

// An inspector adds what /proc shows of a process. It reads the TCP tables once, when it first meets a socket.
type inspector struct {
	tcp map[string]socket // by inode
}

type socket struct {
	port      int
	listening bool
}

func arguments(pid int) []string { return nulSeparated(procPath(pid, "cmdline")) }

func nulSeparated(path string) []string {
	return strings.Split(strings.TrimRight(string(readFile(path, maxWords)), "\x00"), "\x00")
}

// commandLine hides secrets before it cuts, so that no half of one shows.
func commandLine(pid int, env []string) string {
	line := secret.Hide(strings.Join(arguments(pid), " "), slices.Concat(nulSeparated(procPath(pid, "environ")), env))
	return line[:min(len(line), maxCommand)]
}

func (in *inspector) inspect(p outcome.Process, env []string) outcome.Process {
	if command := commandLine(p.PID, env); command != "" && !script.IsLoader(command) {
		p.Command = command
	}
	connected := false
	for _, s := range in.sockets(p.PID) {
		if !s.listening {
			connected = true
		} else if !slices.Contains(p.Ports, s.port) {
			p.Ports = append(p.Ports, s.port)
		}
	}
	if p.State == "stopped" {
		return p
	}
	p.State = activity(p.PID)
	switch {
	case p.State != "waiting" && p.State != "network":
	case len(p.Ports) > 0:
		p.State = "listening"
	case connected:
		p.State = "network"
	}
	return p
}

func activity(pid int) string {
	threads := numbersIn(procPath(pid, "task"))
	state := ""
	for _, thread := range threads[:min(len(threads), maxThreads)] {
		switch t, _ := Read(thread); t.State {
		case 'R':
			return "computing"
		case 'D':
			state = "disk"
		}
	}
	if state != "" {
		return state
	}
	return blockedIn(pid)
}

// blockedIn names the wait from the system call that the first thread is in.
func blockedIn(pid int) string {
	var call [3]uint64 // its number and first two arguments
	fields := strings.Fields(string(readFile(procPath(pid, "syscall"), 256)))
	if len(fields) < len(call) {
		return "waiting"
	}
	for i := range call {
		call[i], _ = strconv.ParseUint(fields[i], 0, 64)
	}
	switch call[0] {
	case unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP:
		return "sleeping"
	case unix.SYS_WAIT4, unix.SYS_WAITID:
		return "child"
	case unix.SYS_FLOCK, unix.SYS_FCNTL:
		return "lock"
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_WRITE, unix.SYS_WRITEV:
		if _, isSocket := socketInode(pid, int(call[1])); isSocket {
			break
		}
		if call[0] == unix.SYS_READ || call[0] == unix.SYS_READV {
			return "input"
		}
		return "output"
	case unix.SYS_PSELECT6:
		// A select on no descriptor is a sleep; one on descriptor 0 alone is a prompt.
		if call[1] <= 1 {
			return []string{"sleeping", "input"}[call[1]]
		}
	}
	return "waiting"
}

func socketInode(pid, fd int) (string, bool) {
	target, _ := os.Readlink(procPath(pid, "fd/"+strconv.Itoa(fd)))
	return strings.CutPrefix(strings.TrimSuffix(target, "]"), "socket:[")
}

// sockets returns the TCP sockets that a process holds.
func (in *inspector) sockets(pid int) []socket {
	var found []socket
	fds := numbersIn(procPath(pid, "fd"))
	for _, fd := range fds[:min(len(fds), maxDescriptors)] {
		inode, isSocket := socketInode(pid, fd)
		if !isSocket {
			continue
		}
		if in.tcp == nil {
			in.tcp = readTCP(pid)
		}
		if s, isTCP := in.tcp[inode]; isTCP {
			found = append(found, s)
		}
	}
	return found
}

func readTCP(pid int) map[string]socket {
	sockets := map[string]socket{}
	for _, table := range []string{"net/tcp", "net/tcp6"} {
		for line := range strings.Lines(string(readFile(procPath(pid, table), 1<<20))) {
			if fields := strings.Fields(line); len(fields) > 9 {
				_, hex, _ := strings.Cut(fields[1], ":")
				port, _ := strconv.ParseUint(hex, 16, 16)
				sockets[fields[9]] = socket{port: int(port), listening: fields[3] == tcpListen}
			}
		}
	}
	return sockets
}
