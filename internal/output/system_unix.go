//go:build unix

package output

import (
	"os"
	"syscall"
)

// rawConn returns nil for a nil file.
func rawConn(file *os.File) syscall.RawConn {
	conn, _ := file.SyscallConn()
	return conn
}

// readNow fails with EAGAIN where it would have to wait.
func readNow(fd uintptr, p []byte) (int, error) { return syscall.Read(int(fd), p) }

// A folder needs no state here, since keepers remove that of a killed helper.
type folder struct{}

func (folder) make(dir string) { _ = os.Mkdir(dir, 0o700) }

func (folder) remove(dir string) { _ = RemoveFolder(dir) }
