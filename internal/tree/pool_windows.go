package tree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/windows"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
	"shellhelper/internal/scratch"
)

// A Pool runs commands, each in a Job Object of its own.
type Pool struct{ options Options }

// NewPool starts no process.
func NewPool(o Options) *Pool {
	keeper.IgnoreCtrlC(false) // A host may have started us with Ctrl-C off, which commands would inherit.
	return &Pool{options: o}
}

// HoldsOrphans reports whether a process stays in its tree when its parent exits.
func (*Pool) HoldsOrphans() bool { return true }

// Containment names how well trees are held here.
func (*Pool) Containment() string { return "job" }

// Close has nothing to end here.
func (*Pool) Close() {}

// Prepare starts no shell ahead here.
func (*Pool) Prepare(context.Context, func() (Command, bool)) {}

// EnterSandbox always fails here.
func (*Pool) EnterSandbox(context.Context) error { return errors.ErrUnsupported }

// Start returns once c's shell has started, or it is known that none of c ran. That takes a bounded time.
func (p *Pool) Start(ctx context.Context, c Command) (*Tree, *outcome.StartError) {
	t := newTree()
	t.grace = p.options.Grace
	created := make(chan *outcome.StartError, 1)
	go func() { created <- t.create(c, p.options.Scratch) }()

	patience, giveUp := context.WithTimeout(context.Background(), c.startTime())
	defer giveUp()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(keeper.CancelTime, giveUp) })()
	select {
	case failure := <-created:
		if failure != nil {
			t.Close()
			return nil, failure
		}
	case <-patience.Done(): // A network drive may hang. The shell is still suspended when that ends.
		go func() {
			<-created
			closeProcess(t.shell)
			t.Close()
		}()
		return nil, &outcome.StartError{Fault: outcome.NoAnswer}
	}
	_, _ = windows.ResumeThread(t.shell.Thread)
	go t.watch()
	return t, nil
}

// create makes the job, with a suspended shell in it. The caller must Close t, even after a failure.
func (t *Tree) create(c Command, folder *scratch.Folder) *outcome.StartError {
	if err := platform.CanEnter(c.Dir); err != nil {
		return &outcome.StartError{Fault: outcome.BadFolder, Reason: err.Error()}
	}
	if err := t.writeScript(c, folder); err != nil {
		return systemFault("store the command", err)
	}
	var theirs [3]*os.File
	err := t.open(c, &theirs)
	defer closeFiles(theirs[:]...)
	if err != nil {
		return systemFault("open the command's pipes", err)
	}
	if t.job, err = newJob(); err != nil {
		return systemFault("make a Job Object", err)
	}
	self, _ := os.Executable()
	// With CREATE_NO_WINDOW the shell has a console of its own, so its Ctrl-C reaches no other command.
	t.shell, err = t.job.start(cmp.Or(c.Path, self), t.script.Argv, c.Env, c.Dir, theirs[:], windows.CREATE_NO_WINDOW|windows.CREATE_SUSPENDED)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, windows.ERROR_DIRECTORY):
		return &outcome.StartError{Fault: outcome.BadFolder, Reason: platform.Reason(err)}
	case isShortage(err):
		return systemFault("start the shell", err)
	}
	return &outcome.StartError{Fault: outcome.BadShell, Reason: platform.Reason(err)}
}

func isShortage(err error) bool {
	errno, _ := errors.AsType[windows.Errno](err)
	return slices.Contains([]windows.Errno{
		windows.ERROR_NOT_ENOUGH_MEMORY, windows.ERROR_OUTOFMEMORY, windows.ERROR_COMMITMENT_LIMIT,
		windows.ERROR_NO_SYSTEM_RESOURCES, windows.ERROR_NOT_ENOUGH_QUOTA, windows.ERROR_DISK_FULL,
	}, errno)
}

// systemFault says that the system did not let us do something, and whether a retry could help.
func systemFault(action string, err error) *outcome.StartError {
	failure := &outcome.StartError{Fault: outcome.Unsupported, Reason: "cannot " + action + ": " + platform.Reason(err)}
	if isShortage(err) {
		failure.Fault = outcome.Shortage
	}
	return failure
}
