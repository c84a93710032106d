package run

import (
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/confine"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/script"
	"shellhelper/internal/tree"
	"shellhelper/internal/watch"
)

// maxReport bounds what is read of a shell's report, in bytes.
const maxReport = 16 << 20

// A Run is one command's tree. Attend and Adopt are for the call that started it, and any goroutine
// may use the rest. Only the run's own goroutine, in end.go, ends the tree.
type Run struct {
	Plan    Plan
	Output  *output.Output
	Watcher *watch.Watcher
	Input   *Input

	runner   *Runner
	tree     *tree.Tree
	life     *life
	shellEnd func() shellEnd // may be called once the shell has exited
	exitTold atomic.Bool

	stops   chan stop                  // holds the first request to end the tree
	adopted chan func(outcome.Outcome) // holds what must be told of a detached run's end
	ended   chan struct{}
	final   outcome.Outcome // set before ended is closed
}

// Witness returns nil for a run outside any sandbox.
func (r *Run) Witness() *confine.Witness { return r.tree.Witness }

// A shellEnd is what a shell has left in its script's file.
type shellEnd struct {
	script.Report
	reachedCommand, tooLarge bool
}

func (r *Run) readShellEnd(shell script.Shell) func() shellEnd {
	return sync.OnceValue(func() shellEnd {
		text := r.tree.Report(maxReport)
		return shellEnd{Report: shell.ParseReport(text), reachedCommand: r.tree.ReachedCommand(), tooLarge: len(text) == maxReport}
	})
}

// Report returns what the shell said after its command. It is zero while the shell runs.
func (r *Run) Report() script.Report {
	if s := r.tree.Status(); s.ExitCode == nil && s.Signal == "" { // The status is set before any channel tells of the exit.
		return script.Report{}
	}
	return r.shellEnd().Report
}

// ClaimExit reports whether the caller is the first to tell the model of the shell's exit.
func (r *Run) ClaimExit() bool { return r.exitTold.CompareAndSwap(false, true) }

// Ended reports whether the run holds nothing but its outcome and its unread output.
func (r *Run) Ended() bool { return ioqueue.IsClosed(r.ended) }

// Snapshot returns how the run stands, without its output.
func (r *Run) Snapshot() outcome.Outcome {
	if r.Ended() {
		return r.final
	}
	return r.describe(outcome.Running)
}

// describe returns the facts so far. The cause Exited stands for however the shell ended by itself.
func (r *Run) describe(cause outcome.Cause) outcome.Outcome {
	p, status := r.Plan, r.tree.Status()
	o := outcome.Outcome{
		Command: p.Output.Masking.Secrets.Mask(p.Command), Args: p.Args, Dir: p.Dir, Cause: cause, ExitCode: status.ExitCode, Signal: status.Signal,
		Terminal: p.TTY, HadInput: p.Input != nil || p.Background, GotKeys: p.TTY && r.Watcher.WasFed(), IdleLimit: p.End.IdleLimit, PowerShell: r.runner.usesPowerShell(),
	}
	r.life.describe(&o)
	if end, limited := p.End.Lifetime.Deadline(); limited {
		o.BudgetLeft = time.Until(end).Seconds()
	}
	if cause == outcome.Running {
		if !status.LeftChildren { // A run that is just ending has no status yet, since that would say that children go on.
			o.ExitCode, o.Signal = nil, ""
		}
		return o
	}
	shell := r.shellEnd()
	o.Ending, o.NotReached, o.Withheld = status.Ending, !shell.reachedCommand, p.Withheld
	if cause == outcome.Exited {
		o.Stages, o.StateTooLarge = shell.Stages, shell.tooLarge
	}
	switch {
	case cause != outcome.Exited:
	case status.Crashed:
		o.Cause = outcome.Crashed
	case o.ExitCode == nil:
		o.Cause = outcome.Signalled
	}
	o.LikelySignal = likelySignal(o)
	return o
}

func likelySignal(o outcome.Outcome) string {
	if o.Cause == outcome.Exited && o.ExitCode != nil && *o.ExitCode > 128 && *o.ExitCode < 128+32 {
		return keeper.SignalName(*o.ExitCode - 128)
	}
	return ""
}
