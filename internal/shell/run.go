package shell

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/capture"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/validate"
)

const (
	// Children that outlive their shell get settleStep to finish, and up to settleSteps of them while they compute.
	settleStep  = 20 * time.Millisecond
	settleSteps = 10
	// finished is what await returns when the thing that it waited for has happened.
	finished outcome.Cause = ""
)

// A run is one command's tree and its output, whether a call or a job is watching it.
type run struct {
	session        *session
	number         int64 // in the audit log
	call           validate.ShellCall
	tree           *keeper.Tree
	stdout, stderr *capture.Stream
	began          time.Time
	lastOutput     atomic.Int64 // as a time.Duration since began
	freeSlot       func()

	mu        sync.Mutex // guards listeners, and is held while they run
	listeners []*Listener
}

func (r *run) follow(name string, file *os.File, store *capture.Store) *capture.Stream {
	return capture.Drain(file, r.session.settings.MaxOutput, store, func(data []byte) {
		r.lastOutput.Store(int64(time.Since(r.began)))
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, listener := range r.listeners {
			(*listener)(name, data)
		}
	})
}

// listen shows new output to listener, which may be nil, until stop is called.
func (r *run) listen(listener Listener) (stop func()) {
	if listener == nil {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listeners = append(r.listeners, &listener)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.listeners = slices.DeleteFunc(r.listeners, func(other *Listener) bool { return other == &listener })
	}
}

func (r *run) silence() time.Duration {
	return time.Since(r.began) - time.Duration(r.lastOutput.Load())
}

// after never fires for 0.
func after(d time.Duration) <-chan time.Time {
	if d == 0 {
		return nil
	}
	return time.After(d)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// await waits for event, and otherwise returns what ended the wait. A limit or idle of 0 is none.
func (r *run) await(ctx context.Context, event <-chan struct{}, limit, idle time.Duration) outcome.Cause {
	deadline, quiet := after(limit), after(idle)
	for {
		cause := finished
		select {
		case <-event:
		case <-ctx.Done():
			cause = outcome.Cancelled
		case <-r.session.ctx.Done():
			cause = r.session.endCause()
		case <-deadline:
			cause = outcome.Timeout
		case <-quiet:
			if left := idle - r.silence(); left > 0 {
				quiet = after(left)
				continue
			}
			cause = outcome.Idle
		}
		if isClosed(event) {
			return finished
		}
		return cause
	}
}

// settle returns the children that outlive the shell, once those that were just starting or
// finishing have done so.
func (r *run) settle() (left []outcome.Process) {
	busy := func(p outcome.Process) bool { return p.State == "computing" || p.State == "disk" }
	for step := 0; step < settleSteps && !isClosed(r.tree.Done); step++ {
		select {
		case <-r.tree.Done:
			return nil
		case <-time.After(settleStep):
		}
		if left = r.look(); len(left) > 0 && !slices.ContainsFunc(left, busy) {
			break
		}
	}
	return left
}

func (r *run) look() []outcome.Process { return processes(r.tree.Look()) }

func processes(seen []keeper.Process) (list []outcome.Process) {
	for _, p := range seen {
		if strings.Contains(p.Command, loader) {
			p.Command = p.Name
		}
		list = append(list, outcome.Process(p))
	}
	return list
}

// standing returns the facts so far, without the output. For finished, the cause is how the shell ended.
func (r *run) standing(cause outcome.Cause, limit outcome.Limit) outcome.Outcome {
	o := outcome.Outcome{
		Command: r.call.Command, Args: r.call.Args, Cause: cause, Duration: time.Since(r.began).Seconds(),
		Limit: limit, IdleLimit: r.session.idle, BudgetLeft: r.session.budgetLeft(),
	}
	if cause == outcome.Running {
		return o
	}
	status := r.tree.Status()
	o.ExitCode, o.Signal = status.ExitCode, status.Signal
	o.Killed, o.Survivors = processes(status.Killed), processes(status.Survivors)
	o.Forced, o.Stuck = status.Forced, status.Stuck
	switch {
	case cause != finished:
	case status.Crashed:
		o.Cause = outcome.Crashed
	case o.ExitCode == nil:
		o.Cause = outcome.Signalled
	default:
		o.Cause = outcome.Exited
		if number := *o.ExitCode - 128; number > 0 && number < 32 {
			o.LikelySignal = keeper.SignalName(number)
		}
	}
	return o
}

// finish ends whatever is left of the tree, takes in the last output and frees the run's slot.
func (r *run) finish(cause outcome.Cause, limit outcome.Limit) outcome.Outcome {
	defer r.freeSlot()
	silent := r.silence()
	var atWork []outcome.Process
	if cause != finished && cause != outcome.Cancelled {
		atWork = r.look()
	}
	r.tree.End()
	r.stdout.Flush(true)
	r.stderr.Flush(true)
	r.tree.Close()
	o := r.standing(cause, limit)
	o.Silent, o.Processes = silent.Seconds(), atWork
	return o
}

// withOutput adds the output that no earlier reply gave.
func (r *run) withOutput(o outcome.Outcome) outcome.Outcome {
	r.stdout.Flush(false)
	r.stderr.Flush(false)
	o.Stdout, o.Stderr = outcome.Stream(r.stdout.Take()), outcome.Stream(r.stderr.Take())
	return o
}
