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
