package tree

import (
	"io"
	"slices"
	"time"

	"golang.org/x/sys/windows"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

const (
	// killLimit bounds the wait for a terminated job, whose processes must first finish their I/O.
	killLimit = 5 * time.Second
	// A tree whose shell has exited is looked at after minPause, and then less and less often.
	minPause, maxPause = time.Millisecond, time.Second
)

// A Tree is a command and all its descendants. Whoever started it must call End, and then Close.
type Tree struct {
	shared
	job    *job
	shell  windows.ProcessInformation
	grace  time.Duration
	ending bool // End has taken over from watch; mu guards it, and the closing of Exited and Empty
}

// scope leaves out a shell that has exited, which the job may list a moment longer.
func (t *Tree) scope() *proc.Scope {
	return &proc.Scope{PIDs: func() []int {
		exited := t.Status().ExitCode != nil
		return slices.DeleteFunc(t.job.pids(), func(pid int) bool { return exited && pid == int(t.shell.ProcessId) })
	}}
}

// watch waits for the shell, and then for what it has left. It asks the job, since the message
// that a job sends when it is empty is not guaranteed to come.
func (t *Tree) watch() {
	defer closeProcess(t.shell)
	_, _ = windows.WaitForSingleObject(t.shell.Process, windows.INFINITE)
	var code uint32
	_ = windows.GetExitCodeProcess(t.shell.Process, &code)
	// The code of a shell that we ended says nothing about its command.
	t.unlessEnding(func() { t.status.ExitCode = new(int(code)) })
	for pause := minPause; !t.scope().Empty(); pause = min(2*pause, maxPause) {
		t.unlessEnding(func() {
			t.status.LeftChildren = true
			closeOnce(t.Exited)
		})
		t.awaitMember(pause)
	}
	t.unlessEnding(t.announceEmpty)
}

// awaitMember returns when the oldest member has exited, or after patience.
func (t *Tree) awaitMember(patience time.Duration) {
	time.Sleep(minPause)
	for _, p := range t.scope().List(1) {
		if handle, err := proc.Open(p.PID); err == nil {
			_, _ = windows.WaitForSingleObject(handle, uint32(patience.Milliseconds()))
			_ = windows.CloseHandle(handle)
			return
		}
	}
	time.Sleep(patience)
}

func (t *Tree) unlessEnding(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ending {
		change()
	}
}

// End ends the tree and returns once Empty is closed, which takes a bounded time.
// With hurry, there is no grace.
func (t *Tree) End(hurry bool) {
	t.unlessEnding(func() { t.ending = true })
	members := t.scope().List(keeper.MaxInterrupted)
	ending := outcome.Ending{Killed: proc.Named(members)}
	// A shell that is still starting would miss Ctrl-C, and run its command during the grace.
	if len(members) > 0 && !hurry && t.grace > 0 && t.ReachedCommand() {
		defer t.interrupt(members)()
		ending.Terminated = !within(t.grace, t.scope().Empty)
	}
	// This time console hosts count, since one may hold the working directory.
	if t.job.terminate(); !within(killLimit, func() bool { return len(t.job.pids()) == 0 }) {
		ending.Stuck, ending.Survivors = true, proc.Named(t.scope().List(proc.MaxListed))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.status.Ending = ending
	t.announceEmpty()
}

// within reports whether done became true in time.
func within(patience time.Duration, done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := minPause; !done(); pause = min(2*pause, 20*minPause) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Released is always false, since no job serves a second command.
func (*Tree) Released() bool { return false }

// Leave always fails, since a job ends with the helper.
func (*Tree) Leave(time.Duration) bool { return false }

// Dump finds no program that can be asked.
func (*Tree) Dump(func(io.Writer) (restore func())) []Dump { return nil }

// Close ends what may be left, and closes the streams and the script.
func (t *Tree) Close() {
	t.job.close()
	closeFiles(t.Stdin, t.Stdout, t.Stderr, t.script.File)
}
