package shell

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

// earlyFailure is how long a background call watches its command.
const earlyFailure = 200 * time.Millisecond

// callShell is the way of a shell call: validate, limit, start, watch, explain.
func (e *Engine) callShell(ctx context.Context, t *ticket, req Request) Reply {
	call, refusal := e.validator.Shell(req.Arguments)
	if refusal != nil {
		return t.refuse(refusal, req.Arguments)
	}
	t.action = call.Command
	limit := t.limit(call.Timeout)
	if call.Background {
		limit = outcome.Limit(e.settings.JobLimit(call.Timeout))
	}
	if reply := t.awaitTurn(ctx, e, limit); reply != nil {
		if reply.Result == nil {
			t.log.Refusal(t.tool, "", reply.Text, req.Arguments)
		}
		return *reply
	}

	notes := call.Notes
	var stateFile string
	if t.persistent {
		if gone := t.leaveDeletedFolder(); gone != "" {
			notes = append(notes, explain.FolderGone(gone, t.where().resolve(call.Cwd)))
		}
		if !call.Background {
			stateFile = e.newStateFile()
			defer os.Remove(stateFile)
		}
	}
	at := t.where()
	at.Dir = at.resolve(call.Cwd)

	r := &run{session: t.session, number: e.commands.Add(1), call: call}
	defer r.listen(req.Output)()
	t.log.CommandStart(r.number, call.Command, call.Description, at.Dir, limit)
	o, failure := e.execute(ctx, r, at, stateFile, limit)
	if failure != "" {
		t.log.NotStarted(r.number, failure)
		return notStarted(failure)
	}

	if t.persistent && !call.Background && (o.Cause != outcome.Exited || !t.loadState(stateFile, at.Dir, call.TTY)) {
		notes = append(notes, explain.StateNotSaved)
	}
	levers, fallback := e.levers, t.limit(nil).Seconds
	levers.LongDefault = fallback == 0 || fallback > levers.Ceiling
	notes = slices.Concat(explain.Call(o, levers), notes)
	if o.Cause != outcome.Cancelled { // nobody reads that reply
		notes = append(notes, t.jobs.news()...)
	}
	if o.Stopped() {
		return e.reply(codeFor(o.Cause), o, notes)
	}
	return e.reply(0, o, notes)
}

// newStateFile returns "" if there is no room for one, and the call then says that its state was not kept.
func (e *Engine) newStateFile() string {
	file, err := e.store.Create("state-*")
	if err != nil {
		return ""
	}
	defer file.Close()
	return file.Name()
}

// execute runs the command until its call can be answered, or returns why it could not start.
func (e *Engine) execute(ctx context.Context, r *run, at place, stateFile string, limit outcome.Limit) (outcome.Outcome, string) {
	if failure := e.start(r, at, stateFile); failure != "" {
		return outcome.Outcome{}, failure
	}
	watched := false
	defer func() {
		if !watched { // a panic
			r.withOutput(r.finish(outcome.Cancelled, limit))
		}
	}()
	o, goesOn := r.watch(ctx, limit)
	watched = true
	switch failure := r.tree.Status().Failure; {
	case failure.BadDir:
		return o, explain.BadFolder(at.Dir, failure.Reason)
	case failure.Reason != "":
		return o, explain.BadShell(e.settings.Shell, failure.Reason)
	}
	if e.settings.Jobs && (goesOn || r.call.Background && o.Succeeded()) {
		o.Job = e.newJobID()
	}
	r.session.log.CommandEnd(r.number, o)
	if goesOn || o.Job != "" {
		r.becomeJob(o, goesOn)
	}
	return o, ""
}

// start returns why the command could not be handed to a keeper, or "".
func (e *Engine) start(r *run, at place, stateFile string) string {
	path, err := e.findShell()
	if err != nil {
		return explain.BadShell(e.settings.Shell, err.Error())
	}
	select {
	case e.slots <- struct{}{}:
		r.freeSlot = sync.OnceFunc(func() { <-e.slots })
	default:
		return explain.TooMany(e.settings.MaxConcurrent, e.levers)
	}
	argument, text := script(r.call.Command, stateFile)
	r.began = time.Now()
	r.tree, err = e.pool.Start(keeper.Command{
		Path: path, Argv: []string{e.settings.Shell, "-c", argument}, Script: text, Dir: at.Dir, Env: at.environ(r.call.TTY),
		Input: r.call.Background, Merge: e.settings.MergeStreams, TTY: r.call.TTY,
	})
	if err != nil {
		r.freeSlot()
		return explain.NoResources(err.Error())
	}
	r.stdout, r.stderr = r.follow("stdout", r.tree.Stdout, e.store), r.follow("stderr", r.tree.Stderr, e.store)
	return ""
}

// findShell searches PATH until it has once succeeded.
func (e *Engine) findShell() (string, error) {
	if path := e.shellPath.Load(); path != nil {
		return *path, nil
	}
	path, err := exec.LookPath(e.settings.Shell)
	if err != nil {
		return "", errors.Unwrap(err)
	}
	e.shellPath.Store(&path)
	return path, nil
}

// watch waits until the call can be answered, and reports whether processes go on after it.
func (r *run) watch(ctx context.Context, limit outcome.Limit) (o outcome.Outcome, goesOn bool) {
	patience, idle := policy.Duration(limit.Seconds), policy.Duration(r.session.idle)
	detaches := r.session.settings.OnTimeout == "background"
	if r.call.Background {
		patience, idle, detaches = min(patience, earlyFailure), 0, patience > earlyFailure
	}
	cause := r.await(ctx, r.tree.Exited, patience, idle)
	var left []outcome.Process
	if cause == finished {
		left = r.settle()
	}
	switch {
	case cause == outcome.Timeout && detaches:
		o = r.standing(outcome.Running, limit)
	case cause == finished && !isClosed(r.tree.Done):
		o = r.standing(finished, limit)
		o.Processes = left
	default:
		return r.withOutput(r.finish(cause, limit)), false
	}
	if r.call.Background && (o.Cause == outcome.Running || o.Succeeded()) {
		return r.standing(outcome.Running, limit), true // the output waits for the first action
	}
	o.Overdue = o.Cause == outcome.Running
	return r.withOutput(o), true
}
