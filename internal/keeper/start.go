package keeper

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// awaitGate holds a shell until its keeper has announced it, and ends it if the keeper dies first.
// A helper that is no subreaper has only that pid by which to find what a killed keeper leaves.
const awaitGate = "read -r __gate <&4 || exit; exec 4<&-; "

// startShell returns the shell's pid, which it has given to announce, or 0 and the reason.
func startShell(r request, fds []int, announce func(pid int)) (int, StartError) {
	var files []uintptr
	for _, fd := range fds {
		files = append(files, uintptr(fd))
	}
	openGate := func() {}
	if r.Gated {
		theirs, ours, err := os.Pipe()
		if err != nil {
			return 0, StartError{Reason: err.Error()}
		}
		defer closeFiles(theirs, ours)
		files = append(files, theirs.Fd())
		openGate = func() { _, _ = ours.WriteString("\n") }
	}
	pid, err := syscall.ForkExec(r.Path, r.Argv, &syscall.ProcAttr{
		Dir: r.Dir, Env: r.Env, Files: files,
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: r.TTY},
	})
	if err == nil {
		announce(pid)
		openGate()
		return pid, StartError{}
	}
	// A failed chdir and a failed exec give the same error numbers.
	if err := unix.Access(r.Dir+"/.", unix.X_OK); err != nil {
		return 0, StartError{BadDir: true, Reason: err.Error()}
	}
	return 0, StartError{Reason: err.Error()}
}
