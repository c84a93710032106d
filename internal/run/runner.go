package run

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"shellhelper/internal/confine"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/policy"
	"shellhelper/internal/proc"
	"shellhelper/internal/script"
)

// A Runner starts runs, and holds what they share. A program has one, because it owns the program's children.
type Runner struct {
	pool    *keeper.Pool
	store   *output.Store
	sandbox *confine.Sandbox
	// Leftovers are children that outlive a call and are no job. They have slots of their own, so
	// that they cannot keep out the command that would kill them.
	commands, leftovers slots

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

// NewRunner starts no process, unless there is a sandbox, whose start ctx can end. A keeper retires
// after spareTime without work. The caller must Close the runner.
func NewRunner(ctx context.Context, s *policy.Settings, spareTime time.Duration) (rn *Runner, err error) {
	if s.MaxMemory > 0 && !proc.ShowsMemory {
		return nil, errors.New("cannot use max_memory: it needs Linux")
	}
	rn = &Runner{
		store: output.NewStore(int64(s.MaxSpill)), commands: make(slots, s.MaxConcurrent), leftovers: make(slots, s.MaxConcurrent), shellName: s.Shell,
	}
	if s.Sandbox != "off" {
		rn.sandbox, err = newSandbox(s, rn.store.Dir())
	}
	rn.pool = keeper.NewPool(keeper.Options{Grace: policy.Duration(s.KillGrace), SpareTime: spareTime, Scratch: rn.store, Sandbox: rn.sandbox})
	if err == nil && rn.sandbox != nil {
		err = rn.pool.EnterSandbox(ctx)
	}
	if err != nil {
		rn.Close()
		return nil, fmt.Errorf("cannot use sandbox = %q: %w", s.Sandbox, err)
	}
	return rn, nil
}

// Close ends the keepers and removes the saved output. Every run must have ended.
func (rn *Runner) Close() {
	rn.pool.Close()
	rn.store.Close()
}

// Running counts the runs that have not ended.
func (rn *Runner) Running() int { return len(rn.commands) + len(rn.leftovers) }

// Containment names how well trees are held here.
func (rn *Runner) Containment() string { return rn.pool.Containment() }

// Start returns an attended run, or why none of the command ran. Either takes a bounded time.
// output, which may be nil, is shown all that the command prints until stopOutput is called.
func (rn *Runner) Start(ctx context.Context, p Plan, listener Listener) (r *Run, stopOutput func(), failure *outcome.StartError) {
	if !rn.commands.take() {
		return nil, nil, &outcome.StartError{Fault: outcome.TooMany}
	}
	r = &Run{
		Plan: p, runner: rn, slot: rn.commands, limit: p.Limit, began: time.Now(),
		writing: make(chan struct{}, 1), ended: make(chan struct{}), inputLost: make(chan struct{}), exceeded: make(chan struct{}),
	}
	r.gitBefore = r.gitState()
	if failure := r.startTree(ctx); failure != nil {
		r.release()
		failure.Alone = rn.Running() == 0
		return nil, nil, failure
	}
	stopOutput = r.Listen(listener)
	r.openDisplay()
	r.output.drain(r.tree.Streams, r.began, p.MaxOutput, rn.store, p.Masking)
	r.startWatching()
	if p.MaxMemory > 0 || p.MaxProcesses > 0 {
		go r.guardLimits()
	}
	r.enter(Attended)
	return r, stopOutput, nil
}

func (r *Run) startTree(ctx context.Context) (failure *outcome.StartError) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.Plan.Session, cancel)()

	p, pool := r.Plan, r.runner.pool
	c := keeper.Command{
		Dir: p.Dir, Env: p.Env, Limit: policy.Duration(p.Limit.Seconds), Input: p.Background || p.Input != nil, Merge: p.Merge, TTY: p.TTY,
		Unconfined: p.Escalate != "",
		Script:     func(string) script.Script { return script.Program(append([]string{"shellhelper"}, p.Program...)) },
	}
	if p.Program == nil {
		shell, failure := r.runner.findShell()
		if failure != nil {
			return failure
		}
		r.powerShell = shell.Language != script.POSIX
		c.Path, c.Script = shell.Path, func(reportTo string) script.Script {
			o := p.Script
			o.Gated, o.ReportTo, o.Stages, o.Args = !pool.HoldsOrphans(), reportTo, shell.ReportsStages(p.Command), p.Args
			return shell.Load(p.Command, o)
		}
	}
	r.tree, failure = pool.Start(ctx, c)
	return failure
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
