//go:build unix

package tree

import (
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"shellhelper/internal/screen"
)

// InputMode asks the terminal.
func (s *Streams) InputMode() (mode InputMode) {
	mode.Closed = true
	s.withInput(func(fd int) {
		switch terminal, err := unix.IoctlGetTermios(fd, getTermios); {
		case err != nil:
			mode = InputMode{}
		case terminal.Lflag&unix.ICANON != 0:
			mode = InputMode{LineLimit: maxTerminalLine, Secret: terminal.Lflag&unix.ECHO == 0}
		default:
			// A line editor turns echo off to do that itself. Only read -s also turns off ECHOK.
			mode = InputMode{Keys: true, Signals: terminal.Lflag&unix.ISIG != 0, Secret: terminal.Lflag&(unix.ECHO|unix.ECHOK) == 0}
		}
	})
	return mode
}

// Answer sends the terminal's answer to a query. It never waits: what does not fit is dropped.
func (s *Streams) Answer(data []byte) {
	s.withInput(func(fd int) { _, _ = unix.Write(fd, data) })
}

// withInput does nothing if there is no open input.
func (s *Streams) withInput(use func(fd int)) {
	if raw, err := s.Stdin.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}

// shellEnds are a shell's ends of its three streams and of its gate.
type shellEnds [4]*os.File

const gateEnd = 3

// open makes both ends of the streams. It may leave some open when it fails.
func (s *Streams) open(c Command, theirs *shellEnds) (err error) {
	if c.TTY {
		return s.openTerminal(theirs)
	}
	if c.Input {
		theirs[0], s.Stdin, err = pipe(writeEnd)
	} else {
		theirs[0], err = openNull()
	}
	if err == nil {
		s.Stdout, theirs[1], err = pipe(readEnd)
		theirs[2] = theirs[1]
	}
	if err == nil && !c.Merge {
		s.Stderr, theirs[2], err = pipe(readEnd)
	}
	return err
}

// The ends of a pipe.
const readEnd, writeEnd = 0, 1

// openNull spares the system calls with which os.Open tries to poll the file.
func openNull() (*os.File, error) {
	fd, err := unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: os.DevNull, Err: err}
	}
	return os.NewFile(uintptr(fd), os.DevNull), nil
}

func (s *Streams) openTerminal(theirs *shellEnds) error {
	master, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	theirs[0], theirs[1], theirs[2] = terminal, terminal, terminal
	_ = pty.Setsize(master, &pty.Winsize{Cols: screen.Columns, Rows: screen.Rows})
	// Package pty leaves the master blocking, where deadlines do nothing.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	_ = syscall.SetNonblock(fd, true)
	s.Stdout = os.NewFile(uintptr(fd), "terminal")
	s.Stdin = s.Stdout
	return err
}

// descriptors lists what an OrderStart carries.
func (t *Tree) descriptors(theirs shellEnds) []int {
	var fds []int
	for _, f := range []*os.File{theirs[0], theirs[1], theirs[2], t.script.File, t.command.File, theirs[gateEnd]} {
		fds = append(fds, int(f.Fd())) // Fd makes the file blocking, as a command expects.
	}
	for _, f := range []*os.File{t.Stdout, t.Stderr} {
		if raw, err := f.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { fds = append(fds, int(fd)) })
		}
	}
	return fds
}
