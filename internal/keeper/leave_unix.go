//go:build unix

package keeper

import (
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// goOnAlone obeys OrderLeave. The keeper takes the helper's place as the reader of the command's
// output, holds the input that came with the order, and lets go of the host's stderr, whose reader
// may be waiting for its end.
func (t *keptTree) goOnAlone(lifetime time.Duration) {
	for _, fd := range t.outputs {
		if own, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0); err == nil {
			go func() { _, _ = io.Copy(io.Discard, os.NewFile(uintptr(own), "output")) }()
		}
	}
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for _, fd := range []int{unix.Stdin, unix.Stdout, unix.Stderr} {
			_ = unix.Dup2(null, fd)
		}
	}
	t.orders, t.expiry = nil, time.After(lifetime)
	t.keeper.send(Report{Kind: ReportLeft})
}
