package output

import "golang.org/x/sys/unix"

// widePipe is modest, because all of a user's pipes share one allowance, by default of 64 MiB.
const widePipe = 256 << 10

// widen lets a flood's writer wait less often. It does nothing to a terminal, and never makes a pipe smaller.
func widen(fd uintptr) {
	if size, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0); err == nil && size < widePipe {
		_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, widePipe)
	}
}
