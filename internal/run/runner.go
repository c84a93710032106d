package run

import (
	"context"
	"os"
	"sync/atomic"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/policy"
	"shellhelper/internal/screen"
	"shellhelper/internal/script"
	"shellhelper/internal/tree"
	"shellhelper/internal/watch"
)

// A Runner starts runs, and holds what they share. A program has one, because it owns the program's children.
type Runner struct {
	pool  *tree.Pool
	store *output.Store
	// Leftovers are children that outlive a call and are no job. They have slots of their own, so
	// that they cannot keep out the command that would kill them.
	commands, leftovers slots
	starts              atomic.Int64 // counts the runs that were given a slot

	shellName string
	shell     atomic.Pointer[script.Shell]
}

// slots has one element for each run that holds a slot.
type slots chan struct{}

func (s slots) take() bool {
	select {
	case s <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s slots) free() { <-s }

// NewRunner starts no process. The caller closes pool and store, once every run has ended.
func NewRunner(pool *tree.Pool, store *output.Store, shell string, maxConcurrent int) *Runner {
	return &Runner{pool: pool, store: store, commands: make(slots, maxConcurrent), leftovers: make(slots, maxConcurrent), shellName: shell}
}

// Running counts the runs that have not ended.
func (rn *Runner) Running() int { return len(rn.commands) + len(rn.leftovers) }

// Start returns a run that its caller must Attend, or why none of the command ran. Either takes a bounded time.
// listener, which may be nil, is shown all that the command prints until stopListening is called.
func (rn *Runner) Start(ctx context.Context, p Plan, listener output.Listener) (r *Run, stopListening func(), failure *outcome.StartError) {
	if !rn.commands.take() {
		return nil, nil, &outcome.StartError{Fault: outcome.TooMany}
	}
	// Others may have caused a shortage and ended by the time it is known, so the whole start counts.
	number, alone := rn.starts.Add(1), rn.Running() == 1
	r = &Run{
		Plan: p, runner: rn, life: newLife(p, rn.commands),
		stops: make(chan stop, 1), adopted: make(chan func(outcome.Outcome), 1), ended: make(chan struct{}),
	}
	if failure := r.startTree(ctx); failure != nil {
		rn.commands.free()
		failure.Alone = alone && rn.starts.Load() == number
		return nil, nil, failure
	}
	r.Input = &Input{streams: &r.tree.Streams, terminal: p.TTY, writing: make(chan struct{}, 1)}
	source := output.Source{Stdout: r.tree.Stdout, Stderr: r.tree.Stderr, Panicked: r.panicked}
	if p.TTY {
		source.Terminal = &screen.Host{Answer: r.tree.Answer, ReadsKeys: func() bool { return r.tree.InputMode().Keys }}
	}
	if r.Output, stopListening = rn.store.Open(source, p.Output, listener); p.TTY && p.Xterm {
		r.Input.xterm = r.Output
	}
	r.Watcher = watch.Start(watch.Subject{Tree: r.tree, Output: r.Output, Dir: p.Dir, Mask: p.Output.Masking.Secrets.Mask}, p.Watch)
	r.Input.watcher = r.Watcher
	go r.supervise()
	return r, stopListening, nil
}

func (r *Run) startTree(ctx context.Context) *outcome.StartError {
	c, shell, failure := r.runner.command(r.Plan)
	if failure == nil {
		r.shellEnd = r.readShellEnd(*shell)
		r.tree, failure = r.runner.pool.Start(ctx, c)
	}
	return failure
}

// Prepare starts a shell ahead for the plan that next foresees, unless a command starts first. That
// shell runs nothing until Start is given a plan that it fits, and it does not outlast session.
func (rn *Runner) Prepare(session context.Context, next func() Plan) {
	rn.pool.Prepare(session, func() (tree.Command, bool) {
		c, shell, failure := rn.command(next())
		return c, failure == nil && shell.CanWait(c.Env)
	})
}

func (rn *Runner) command(p Plan) (c tree.Command, shell *script.Shell, failure *outcome.StartError) {
	c = tree.Command{
		Dir: p.Dir, Env: p.Env, Limit: policy.Duration(p.End.Limit.Seconds), Input: p.Background || p.Input != nil, Merge: p.Merge, TTY: p.TTY,
		Unconfined: p.Escalate != "",
		Script:     func(string) script.Script { return script.Program(append([]string{"shellhelper"}, p.Program...)) },
	}
	if p.Program != nil {
		return c, &script.Shell{}, nil
	}
	if shell, failure = rn.findShell(); failure != nil {
		return c, nil, failure
	}
	o := p.Script
	o.MayWait, o.Stages, o.Args = shell.CanWait(p.Env), shell.ReportsStages(p.Command), p.Args
	if p.TTY {
		if self, err := os.Executable(); err == nil {
			o.Last = []string{self, keeper.TerminalSubcommand}
		}
	}
	o.NoChange = shell.KeepsState(p.Command, o, p.Env)
	c.Path, c.Script = shell.Path, func(reportTo string) script.Script {
		o.ReportTo = reportTo
		return shell.Load(p.Command, o)
	}
	return c, shell, nil
}

func (rn *Runner) usesPowerShell() bool {
	shell := rn.shell.Load()
	return shell != nil && shell.Language != script.POSIX
}

// findShell searches PATH until it has once succeeded.
func (rn *Runner) findShell() (*script.Shell, *outcome.StartError) {
	if shell := rn.shell.Load(); shell != nil {
		return shell, nil
	}
	shell, err := script.Find(rn.shellName)
	if err != nil {
		return nil, &outcome.StartError{Fault: outcome.BadShell, Reason: err.Error()}
	}
	rn.shell.Store(&shell)
	return &shell, nil
}
