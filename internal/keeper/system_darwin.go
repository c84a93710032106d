package keeper

import (
	"os"
	"syscall"
)

func ownProgram() (string, error) { return os.Executable() }

// BecomeSubreaper always fails here.
func BecomeSubreaper() bool { return false }

// asSibling is never needed here, where there is no sandbox.
func asSibling() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }

func resetReservedSignals() {}

// withSignalsUnblocked cannot unblock anything here, because x/sys has no sigprocmask for macOS.
func withSignalsUnblocked(spawn func()) { spawn() }
