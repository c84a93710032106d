package changes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"

	"shellhelper/internal/platform"
)

const noWaiting = 0

type facts struct {
	inode, links uint64
	changed      int64
	uid, gid     uint32
}

// systemFacts has only the time of creation, which tells a file from one that took its place.
func systemFacts(info fs.FileInfo) facts {
	return facts{changed: info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds()}
}

// lockFile takes a lock that ends when f is closed. It lies beyond the content, which stays readable.
func lockFile(f *os.File, wait bool) error {
	how := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		how |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	return windows.LockFileEx(windows.Handle(f.Fd()), how, 0, 1, 0, &windows.Overlapped{Offset: 1 << 30})
}

// diskSpace returns zeros if the disk does not say.
func diskSpace(dir string) (free, total int64) {
	var ours, all, anyones uint64
	_ = windows.GetDiskFreeSpaceEx(windows.StringToUTF16Ptr(dir), &ours, &all, &anyones)
	return int64(ours), int64(all)
}

func isDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// canHold is false, since an open file would keep a command from moving or deleting its folder.
func canHold(string) bool { return false }

func makePrivate(dir string) error {
	private, err := platform.Private()
	if err == nil && os.MkdirAll(filepath.Dir(dir), 0o700) == nil {
		_ = windows.CreateDirectory(windows.StringToUTF16Ptr(dir), private)
	}
	return errors.Join(err, os.MkdirAll(dir, 0o700))
}

const onlyPath = 0

// isLocked reports whether a program has the file open in a way that keeps others from replacing it.
func isLocked(dir *os.Root, name string) bool {
	const anySharing = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	path, _ := windows.UTF16PtrFromString(filepath.Join(dir.Name(), name))
	handle, err := windows.CreateFile(path, windows.DELETE, anySharing, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err == nil {
		_ = windows.CloseHandle(handle)
	}
	return errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
