package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

const (
	getTermios      = unix.TCGETS
	maxTerminalLine = 4095 // See termios(3).
)

// memoryFile returns a file that takes no room on a disk.
func memoryFile() (*os.File, error) {
	fd, err := unix.MemfdCreate("shellhelper", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "script"), nil
}

// pipe polls only our end. With os.Pipe, the command's end would be set up for that too, and undone again.
func pipe(ours int) (r, w *os.File, err error) {
	var ends [2]int
	if err := unix.Pipe2(ends[:], unix.O_CLOEXEC); err != nil {
		return nil, nil, os.NewSyscallError("pipe2", err)
	}
	_, _ = unix.FcntlInt(uintptr(ends[ours]), unix.F_SETFL, unix.O_NONBLOCK)
	return os.NewFile(uintptr(ends[readEnd]), "pipe"), os.NewFile(uintptr(ends[writeEnd]), "pipe"), nil
}
