package keeper

import (
	"os"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// Streams are the helper's ends of a command's input and output. They honour deadlines, and whoever
// started the command closes them. Stdin is nil for /dev/null, and Stderr when the outputs are merged.
type Streams struct {
	Stdin, Stdout, Stderr *os.File
}

// Close closes all three.
func (s Streams) Close() {
	closeFiles(s.Stdin, s.Stdout, s.Stderr)
}

// LineLimit returns how many bytes of a line of input a terminal keeps, or 0 if none are lost now.
func (s Streams) LineLimit() (limit int) {
	if raw, err := s.Stdin.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if mode, err := unix.IoctlGetTermios(int(fd), getTermios); err == nil && mode.Lflag&unix.ICANON != 0 {
				limit = maxTerminalLine
			}
		})
	}
	return limit
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // harmless on nil and on a second call
	}
}

// wiring holds both ends of a command's descriptors.
type wiring struct {
	ours   Streams
	theirs [4]*os.File
}

// open may leave files open when it fails.
func (w *wiring) open(c Command) (err error) {
	if w.theirs[3], err = anonymousFile(); err == nil {
		_, err = w.theirs[3].WriteAt([]byte(c.Script), 0)
	}
	if err != nil {
		return err
	}
	if c.TTY {
		return w.openTerminal()
	}
	if c.Input {
		w.theirs[0], w.ours.Stdin, err = os.Pipe()
	} else {
		w.theirs[0], err = os.Open(os.DevNull)
	}
	if err == nil {
		w.ours.Stdout, w.theirs[1], err = os.Pipe()
		w.theirs[2] = w.theirs[1]
	}
	if err == nil && !c.Merge {
		w.ours.Stderr, w.theirs[2], err = os.Pipe()
	}
	return err
}

func (w *wiring) openTerminal() error {
	master, terminal, err := pty.Open()
	if err != nil {
		return err
	}
	defer master.Close()
	w.theirs[0], w.theirs[1], w.theirs[2] = terminal, terminal, terminal
	_ = pty.Setsize(master, &pty.Winsize{Cols: 120, Rows: 40})
	// pty leaves the master blocking, where deadlines do nothing.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	_ = syscall.SetNonblock(fd, true)
	w.ours.Stdout = os.NewFile(uintptr(fd), "terminal")
	w.ours.Stdin = w.ours.Stdout
	return err
}

// descriptors lists what a request carries.
func (w *wiring) descriptors() []int {
	var fds []int
	for _, f := range w.theirs {
		fds = append(fds, int(f.Fd())) // Fd makes the file blocking, as a command expects
	}
	for _, f := range []*os.File{w.ours.Stdout, w.ours.Stderr} {
		if raw, err := f.SyscallConn(); err == nil {
			_ = raw.Control(func(fd uintptr) { fds = append(fds, int(fd)) })
		}
	}
	return fds
}
