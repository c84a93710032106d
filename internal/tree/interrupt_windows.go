package tree

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/windows"

	"shellhelper/internal/keeper"
	"shellhelper/internal/proc"
)

// interrupt has Main send Ctrl-C to members. Only a process that is attached to a console can do
// that, and the helper must keep its own. Main runs in the job, so it is ended with the rest.
// No pid is reused until release is called.
func (t *Tree) interrupt(members []proc.Process) (release func()) {
	self, _ := os.Executable()
	argv := []string{self, keeper.Subcommand}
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
