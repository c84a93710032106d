package audit

import (
	"cmp"
	"errors"
	"os"

	"golang.org/x/sys/windows"

	"shellhelper/internal/platform"
)

// openToAppend makes a private file, which others may rename or remove while it is open.
func openToAppend(path string) (*os.File, error) {
	name, badName := windows.UTF16PtrFromString(path)
	private, err := platform.Private()
	var handle windows.Handle
	if err = cmp.Or(badName, err); err == nil {
		const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
		// A lock takes the right to read.
		handle, err = windows.CreateFile(name, windows.GENERIC_READ|windows.FILE_APPEND_DATA, shared, private, windows.OPEN_ALWAYS, windows.FILE_ATTRIBUTE_NORMAL, 0)
	}
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(handle), path), nil
}

// lockedByte lies far past the end, since a lock here keeps readers out.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

// tryLock reports false only if another process holds the lock.
func tryLock(fd uintptr) bool {
	err := windows.LockFileEx(windows.Handle(fd), windows.LOCKFILE_EXCLUSIVE_LOCK|windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, lockedByte())
	return !errors.Is(err, windows.ERROR_LOCK_VIOLATION)
}

func releaseLock(fd uintptr) { _ = windows.UnlockFileEx(windows.Handle(fd), 0, 1, 0, lockedByte()) }
