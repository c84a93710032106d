//go:build unix

package tree

import (
	"context"
	"slices"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
)

const keeperKilled = "its keeper process was killed"

// Start returns once a shell has been given c, or it is known that none of c ran. That takes a bounded time.
func (p *Pool) Start(ctx context.Context, c Command) (t *Tree, failure *outcome.StartError) {
	p.refreshSandbox(c)
	if t = p.takeSpare(c); t == nil {
		t, failure = p.startInRoom(ctx, c, anyKeeper)
	}
	if failure != nil && failure.Reason == keeperKilled { // A keeper that has died counts as idle until it is reaped.
		t, failure = p.startInRoom(ctx, c, newKeeper)
	}
	if failure == nil {
		failure = t.give()
	}
	if failure != nil {
		return nil, failure
	}
	return t, nil
}

// A keeperChoice says which keepers a start may use.
type keeperChoice int

const (
	anyKeeper keeperChoice = iota
	newKeeper
	idleKeeper
)

// start returns a tree whose shell will wait at its gate.
func (p *Pool) start(ctx context.Context, c Command, choice keeperChoice) (*Tree, *outcome.StartError) {
	t := newTree()
	t.pool = p
	theirs, failure := t.open(ctx, c, choice)
	defer closeFiles(theirs[:]...)
	if failure == nil {
		failure = t.awaitKeeper(ctx)
	}
	if failure == nil {
		failure = t.startShell(ctx, c, t.descriptors(theirs))
	}
	if failure != nil {
		t.Close()
		return nil, failure
	}
	return t, nil
}

// open gives t its files, its streams and a keeper. It returns the shell's ends, even when it fails.
func (t *Tree) open(ctx context.Context, c Command, choice keeperChoice) (theirs shellEnds, failure *outcome.StartError) {
	t.pool.opening.Lock()
	defer t.pool.opening.Unlock()
	if t.script, failure = t.pool.createScriptFile(); failure != nil {
		return theirs, failure
	}
	if t.command, failure = t.pool.createScriptFile(); failure != nil {
		return theirs, failure
	}
	err := t.Streams.open(c, &theirs)
	if err == nil {
		theirs[gateEnd], t.gate, err = pipe(writeEnd)
	}
	if err != nil {
		return theirs, keeper.SystemFault("open the command's pipes or terminal", err)
	}
	return theirs, t.takeKeeper(ctx, c.Unconfined, choice)
}

// takeKeeper prefers an idle keeper to a new one. The caller holds the pool's opening.
func (t *Tree) takeKeeper(ctx context.Context, unconfined bool, choice keeperChoice) (failure *outcome.StartError) {
	if choice != newKeeper && !unconfined {
		t.keeper = t.pool.takeIdle()
	}
	switch {
	case t.keeper != nil:
	case choice == idleKeeper:
		failure = &outcome.StartError{Fault: outcome.Shortage, Reason: "no keeper is idle"}
	default:
		t.keeper, failure = t.pool.spawnKeeper(ctx, unconfined)
	}
	return failure
}

func (t *Tree) awaitKeeper(ctx context.Context) *outcome.StartError {
	if t.keeper.complaints == nil {
		return nil
	}
	stop := t.keeper.link.CutAfter(ctx, maxStartTime)
	failure := t.keeper.awaitReady()
	if stop(); failure != nil {
		t.pool.discard(t.keeper, 0)
	}
	return failure
}

func (t *Tree) startShell(ctx context.Context, c Command, fds []int) *outcome.StartError {
	t.script.Script = c.Script(t.reportPath())
	if failure := t.script.write(t.script.Text); failure != nil {
		t.pool.release(t.keeper)
		return failure
	}
	t.Witness = t.pool.watch(t.keeper)
	link, options := t.keeper.link, t.pool.options
	stop := link.CutAfter(ctx, c.startTime())
	var r keeper.Report
	start := keeper.StartOrder{
		Path: c.Path, Dir: c.Dir, Argv: t.script.Argv, SameEnv: slices.Equal(c.Env, t.keeper.env),
		ScriptFD: t.script.FD, TTY: c.TTY, Grace: options.Grace, Scratch: options.Scratch.Dir(),
	}
	if !start.SameEnv {
		start.Env, t.keeper.env = c.Env, c.Env
	}
	err := link.Send(keeper.Order{Kind: keeper.OrderStart, Start: start}, fds...)
	sent := err == nil
	if sent {
		r, err = link.ReceiveReport()
	}
	wasCut := stop()

	switch {
	case err == nil && r.Kind == keeper.ReportStarted:
		if t.saidShell = r.Shell; !t.pool.subreaper { // Only there is it needed, and only there can no command forge it.
			t.shell = r.Shell
		}
		go t.receiveReports()
		return nil
	case err == nil && wasCut:
		t.pool.discard(t.keeper, 0)
		return &r.Failure
	case err == nil:
		t.pool.release(t.keeper)
		return &r.Failure
	}
	// The keeper is dead or stuck. A program that is no shell waits at no gate, and so may have run.
	switch t.sweep(); {
	case sent && t.ReachedCommand():
		return nil
	case wasCut:
		return &outcome.StartError{Fault: outcome.NoAnswer}
	}
	return &outcome.StartError{Fault: outcome.Shortage, Reason: keeperKilled}
}
