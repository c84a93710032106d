//go:build unix

package files

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const cancelSignal = syscall.SIGTERM

func errnoName(errno syscall.Errno, _ string) string { return unix.ErrnoName(errno) }

func identify(_ *os.File, info os.FileInfo) string {
	stat := info.Sys().(*syscall.Stat_t)
	return fmt.Sprintf("%d:%d", stat.Dev, stat.Ino)
}

// makeAlike gives draft the owner and mode of old, and reports whether it can then take old's place.
func makeAlike(draft *os.File, old os.FileInfo) bool {
	stat := old.Sys().(*syscall.Stat_t)
	return stat.Nlink == 1 && draft.Chown(int(stat.Uid), int(stat.Gid)) == nil && draft.Chmod(old.Mode()) == nil
}

func rename(draft *os.File, path string) error { return os.Rename(draft.Name(), path) }
