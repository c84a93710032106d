package run

import (
	"cmp"
	"context"
	"sync"
	"time"

	"shellhelper/internal/confine"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
)

// A State says where a run stands.
type State int

// A run goes through the states in this order, and may skip Detached.
const (
	Starting State = iota // it holds a slot, and its shell may not exist yet
	Attended              // its call waits for it, and only that call may end it
	Detached              // it has outlived its call, and only a goroutine of its own may end it
	Ending                // its tree is being ended
	Ended                 // it holds nothing but its outcome and its unread output
)

// A Run is one command's tree and output. Wait, End and Detach are for the call that started it.
// Any goroutine may use the other methods.
type Run struct {
	Plan Plan

	runner  *Runner
	slot    slots
	tree    *keeper.Tree
	report  shellReport
	output  streams
	watcher watcher
	// writing holds an element during a write to the command's input.
	writing    chan struct{}
	inputLost  chan struct{}  // closed if the host fails to give the input that it promised
	exceeded   chan struct{}  // closed when the tree has gone over a limit on resources
	excess     outcome.Excess // set before that
	gitBefore  confine.GitState
	powerShell bool
	began      time.Time
	ended      chan struct{} // closed on entering Ended

	mu         sync.Mutex // guards the rest
	state      State
	limit      outcome.Limit
	keepsLimit bool // its call was answered early, and the call's deadline still holds
	job        string
	stop       context.CancelFunc // set on entering Detached
	final      outcome.Outcome    // set on entering Ended
}

func (r *Run) enter(state State) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state = state
}

// State may be out of date at once, unless the caller is the one that may end the run.
func (r *Run) State() State {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.state
}

// Job returns the run's id as a job, or "".
func (r *Run) Job() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.job
}

// NameJob gives the run its id as a job.
func (r *Run) NameJob(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.job, r.final.Job = id, id
}

// End ends an attended run. The cause Exited stands for however its shell ended by itself.
func (r *Run) End(cause outcome.Cause) outcome.Outcome {
	final := r.endTree(cause, false)
	r.enterEnded(final)
	return final
}

// endTree ends whatever is left of the tree, takes in the last output and gives up all that the run holds.
// stopped means that the model asked for it, and so will read the outcome.
func (r *Run) endTree(cause outcome.Cause, stopped bool) outcome.Outcome {
	r.enter(Ending)
	defer r.release()
	silent := r.output.silence()
	var atWork []outcome.Process
	var diagnosis outcome.Diagnosis
	var stacks []outcome.Stack
	switch {
	case cause == outcome.Exited, cause == outcome.Running: // A tree that is still running has been left to its keeper.
	case cause == outcome.Cancelled && !stopped, cause == outcome.Resource: // A sample would give a tree over its limit time to grow.
		_, diagnosis, _ = r.watcher.known()
	default:
		if atWork, diagnosis = r.Examine(); r.Plan.StackDumps {
			stacks = r.dumpStacks()
		}
	}
	r.output.keepScreen(cause)
	r.tree.End(cause == outcome.Resource)
	r.watcher.timer.Stop()
	r.output.finish()
	o := r.describe(cause)
	o.Silent, o.Diagnosis, o.Stacks = silent.Seconds(), diagnosis, stacks
	if cause != outcome.Cancelled {
		o.Processes = atWork
	}
	if o.Stopped() {
		o.Diagnosis.Verdict, o.Untraced = cmp.Or(diagnosis.Verdict, outcome.Unknown), !r.runner.pool.HoldsOrphans()
	}
	return o
}

func (r *Run) release() {
	if r.tree != nil {
		r.tree.Close()
	}
	r.slot.free()
}

func (r *Run) enterEnded(final outcome.Outcome) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.state, r.final = Ended, final
	close(r.ended)
}

// Snapshot returns how the run stands, without its output.
func (r *Run) Snapshot() outcome.Outcome {
	if isClosed(r.ended) {
		r.mu.Lock()
		defer r.mu.Unlock()
		return r.final
	}
	return r.describe(outcome.Running)
}

// describe returns the facts so far. The cause Exited stands for however the shell ended by itself.
func (r *Run) describe(cause outcome.Cause) outcome.Outcome {
	r.mu.Lock()
	o := outcome.Outcome{
		Command: r.Plan.Masking.Secrets.Mask(r.Plan.Command), Args: r.Plan.Args, Job: r.job, Cause: cause, Duration: time.Since(r.began).Seconds(),
		Terminal: r.Plan.TTY, KeepsLimit: r.keepsLimit, Limit: r.limit, IdleLimit: r.Plan.IdleLimit, PowerShell: r.powerShell,
	}
	r.mu.Unlock()
	if end, limited := r.Plan.Session.Deadline(); limited {
		o.BudgetLeft = time.Until(end).Seconds()
	}
	o.GotKeys = r.Plan.TTY && r.wasFed()
	status := r.tree.Status()
	if o.ExitCode, o.Signal = status.ExitCode, status.Signal; cause == outcome.Running {
		return o
	}
	o.Ending, o.NotReached = status.Ending, !r.tree.ReachedCommand()
	if o.GitChanges = r.gitChanges(); cause == outcome.Resource {
		o.Excess = r.excess
	}
	o.Withheld = r.Plan.Withheld
	if cause == outcome.Exited {
		r.readReport()
		o.Stages, o.StateTooLarge = r.report.Stages, r.report.tooLarge
	}
	switch {
	case cause != outcome.Exited:
	case status.Crashed:
		o.Cause = outcome.Crashed
	case o.ExitCode == nil:
		o.Cause = outcome.Signalled
	case *o.ExitCode > 128 && *o.ExitCode < 128+32:
		o.LikelySignal = keeper.SignalName(*o.ExitCode - 128)
	}
	return o
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
