package keeper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"unsafe"

	"golang.org/x/sys/windows"

	"shellhelper/internal/proc"
)

// maxInterrupted keeps the list of pids well within a command line.
const maxInterrupted = 1000

var (
	attachConsole      = kernel32.NewProc("AttachConsole")
	freeConsole        = kernel32.NewProc("FreeConsole")
	setCtrlHandler     = kernel32.NewProc("SetConsoleCtrlHandler")
	consoleProcessList = kernel32.NewProc("GetConsoleProcessList")
)

// interrupt has Main send Ctrl-C to members. Only a process that is attached to a console can do
// that, and the helper must keep its own. Main runs in the job, so it is ended with the rest.
// No pid is reused until release is called.
func (t *Tree) interrupt(members []proc.Process) (release func()) {
	self, _ := os.Executable()
	argv := []string{self, Subcommand}
	var held []windows.Handle
	for _, p := range members {
		if handle, err := proc.Open(p.PID); err == nil {
			held = append(held, handle)
			if now, _ := proc.Read(p.PID); now.Start == p.Start {
				argv = append(argv, strconv.Itoa(p.PID))
			}
		}
	}
	env := []string{"GOCOVERDIR=" + os.Getenv("GOCOVERDIR")}
	if p, err := t.job.start(self, argv, env, filepath.Dir(self), nil, windows.DETACHED_PROCESS); err == nil {
		closeProcess(p)
	}
	return func() {
		for _, handle := range held {
			_ = windows.CloseHandle(handle)
		}
	}
}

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
		sharers := make([]uint32, maxInterrupted)
		count, _, _ := consoleProcessList.Call(uintptr(unsafe.Pointer(&sharers[0])), maxInterrupted)
		reached = append(reached, sharers[:min(count, maxInterrupted)]...)
		ignoreCtrlC(true)
		_ = windows.GenerateConsoleCtrlEvent(windows.CTRL_C_EVENT, 0)
		_, _, _ = freeConsole.Call()
	}
	return nil
}

func ignoreCtrlC(ignore bool) {
	_, _, _ = setCtrlHandler.Call(0, map[bool]uintptr{true: 1}[ignore])
}
