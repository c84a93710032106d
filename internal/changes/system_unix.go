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

// isLocked reports whether another process has a lock on a part of the file, as a database does while it is in use.
func isLocked(dir *os.Root, name string) bool {
	if info, err := dir.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, _ := dir.OpenFile(name, os.O_RDONLY|noWaiting, 0)
	defer f.Close()
	lock := unix.Flock_t{Type: unix.F_WRLCK}
	return unix.FcntlFlock(f.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK
}
