//go:build unix

package audit

import (
	"errors"
	"os"
	"syscall"
)

// openToAppend fails on a FIFO with no reader, where it would hang without O_NONBLOCK.
func openToAppend(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
}

// tryLock reports false only if another process holds the lock.
func tryLock(fd uintptr) bool {
	return !errors.Is(syscall.Flock(int(fd), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func releaseLock(fd uintptr) { _ = syscall.Flock(int(fd), syscall.LOCK_UN) }
