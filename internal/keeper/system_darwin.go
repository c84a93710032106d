package keeper

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	getTermios      = unix.TIOCGETA
	maxTerminalLine = 1023 // MAX_CANON, less the newline
)

func ownProgram() (string, error) { return os.Executable() }

func becomeSubreaper() bool { return false }

// asSibling is never needed here, where there is no sandbox.
func asSibling() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func resetReservedSignals() {}

// withSignalsUnblocked cannot unblock anything here, because x/sys has no sigprocmask for macOS.
func withSignalsUnblocked(spawn func()) { spawn() }

func memoryFile() (*os.File, error) { return nil, errors.ErrUnsupported }

func pipe(int) (r, w *os.File, err error) { return os.Pipe() }
