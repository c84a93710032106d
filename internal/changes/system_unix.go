//go:build unix

package changes

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// noWaiting keeps the opening of a file from hanging, if a named pipe has just taken its place.
const noWaiting = unix.O_NONBLOCK

type facts struct {
	inode, links uint64
	changed      int64
	uid, gid     uint32
}

func systemFacts(info fs.FileInfo) facts {
	s := info.Sys().(*syscall.Stat_t)
	return facts{inode: s.Ino, links: uint64(s.Nlink), changed: changeTime(s), uid: s.Uid, gid: s.Gid} //nolint:unconvert // It differs by system.
}

// lockFile takes a lock that ends when f is closed.
func lockFile(f *os.File, wait bool) (err error) {
	how := unix.LOCK_EX
	if !wait {
		how |= unix.LOCK_NB
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(f.Fd()), how)
	}
	return err
}

// diskSpace returns zeros if the disk does not say.
func diskSpace(dir string) (free, total int64) {
	var s unix.Statfs_t
	_ = unix.Statfs(dir, &s)
	return int64(s.Bavail) * int64(s.Bsize), int64(s.Blocks) * int64(s.Bsize) //nolint:unconvert // It differs by system.
}

func isDiskFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

func makePrivate(dir string) error { return os.MkdirAll(dir, 0o700) }
