package keeper

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"
)

// MaxInterrupted keeps the list of pids well within a command line.
const MaxInterrupted = 1000

var (
	kernel32           = windows.NewLazySystemDLL("kernel32.dll")
	attachConsole      = kernel32.NewProc("AttachConsole")
	freeConsole        = kernel32.NewProc("FreeConsole")
	setCtrlHandler     = kernel32.NewProc("SetConsoleCtrlHandler")
	consoleProcessList = kernel32.NewProc("GetConsoleProcessList")
)

// Main sends one Ctrl-C to each console of the processes that its arguments name.
func Main() error {
	if len(os.Args) < 3 {
		return errors.New("this must be started by shellhelper")
	}
	var reached []uint32
	for _, word := range os.Args[2:] {
		pid, _ := strconv.ParseUint(word, 10, 32)
		if slices.Contains(reached, uint32(pid)) {
			continue
		}
		if attached, _, _ := attachConsole.Call(uintptr(pid)); attached == 0 {
			continue
		}
		sharers := make([]uint32, MaxInterrupted)
		count, _, _ := consoleProcessList.Call(uintptr(unsafe.Pointer(&sharers[0])), MaxInterrupted)
		reached = append(reached, sharers[:min(count, MaxInterrupted)]...)
		IgnoreCtrlC(true)
		_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0)
		_, _, _ = freeConsole.Call()
	}
	return nil
}

// IgnoreCtrlC sets that for this process, and for those that it starts.
func IgnoreCtrlC(ignore bool) {
	_, _, _ = setCtrlHandler.Call(0, map[bool]uintptr{true: 1}[ignore])
}

// SpawnerMain always fails here.
func SpawnerMain(string) error { return errors.ErrUnsupported }

// SignalName returns "", since no exit code stands for a signal here.
func SignalName(int) string { return "" }

// SignalNumber undoes SignalName.
func SignalNumber(string) int { return 0 }

// ReleaseTerminal always fails here.
func ReleaseTerminal() error { return errors.ErrUnsupported }
