package files

import (
	"cmp"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

const cancelSignal = syscall.SIGINT

// errnoNames gives the protocol's names to the errors of Windows, and to those that this package makes.
var errnoNames = map[syscall.Errno]string{
	windows.ERROR_FILE_NOT_FOUND: "ENOENT", windows.ERROR_PATH_NOT_FOUND: "ENOENT", windows.ERROR_BAD_NETPATH: "ENOENT",
	windows.ERROR_ACCESS_DENIED: "EACCES", windows.ERROR_SHARING_VIOLATION: "EACCES", windows.ERROR_LOCK_VIOLATION: "EACCES",
	windows.ERROR_DISK_FULL: "ENOSPC", windows.ERROR_WRITE_PROTECT: "EROFS", windows.ERROR_INVALID_NAME: "EINVAL",
	windows.ERROR_FILENAME_EXCED_RANGE: "ENAMETOOLONG",
	syscall.EISDIR:                     "EISDIR", syscall.EINVAL: "EINVAL", syscall.EFBIG: "EFBIG", syscall.ECANCELED: "ECANCELED",
}

func errnoName(errno syscall.Errno, path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() { // Windows only says that access is denied.
		return "EISDIR"
	}
	return cmp.Or(errnoNames[errno], "EIO")
}

func identify(file *os.File, _ os.FileInfo) string {
	var info windows.ByHandleFileInformation
	_ = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &info)
	return fmt.Sprintf("%d:%d:%d", info.VolumeSerialNumber, info.FileIndexHigh, info.FileIndexLow)
}

// makeAlike never succeeds. A rename would lose the old file's access list, and fails while anyone has that open.
func makeAlike(*os.File, os.FileInfo) bool { return false }

func rename(draft *os.File, path string) error {
	return cmp.Or(draft.Close(), os.Rename(draft.Name(), path))
}
