package changes

import (
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(s *syscall.Stat_t) int64 { return s.Ctimespec.Nano() }

// canHold reports whether an open file in dir can be deleted like any other, and stays readable.
func canHold(dir string) bool {
	var s unix.Statfs_t
	return unix.Statfs(dir, &s) == nil && s.Flags&unix.MNT_LOCAL != 0
}

const onlyPath = 0
