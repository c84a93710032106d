//go:build unix

package output

import (
	"errors"
	"os"
	"syscall"
)

// rawConn returns nil for a nil file.
func rawConn(file *os.File) syscall.RawConn {
	conn, _ := file.SyscallConn()
	return conn
}

// readNow fails with EAGAIN where it would have to wait.
func readNow(fd uintptr, p []byte) (int, error) {
	n, err := syscall.Read(int(fd), p)
	if errors.Is(err, syscall.EIO) { // Linux may say that a terminal has closed before its last bytes have arrived. The next read waits for them.
		return syscall.Read(int(fd), p)
	}
	return n, err
}
