// Package run takes one command from its plan to its end. A Run is the one owner of the command's
// slot, files and process tree. docs/contributing.md draws its states.
package run

import (
	"context"
	"errors"
	"io"

	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/policy"
	"shellhelper/internal/script"
	"shellhelper/internal/watch"
	"shellhelper/validate"
)

// A Plan says all that is about to run. It does not change once it is made.
type Plan struct {
	validate.ShellCall
	Number int64 // pairs its lines in the audit log

	Program  []string                        // if set, this program runs with these arguments, in place of a shell
	Input    func(context.Context) io.Reader // gives its stdin; nil for none
	Dir      string
	Env      []string
	Script   script.Options // the state that its shell starts from, and what that reports
	Withheld []string       // the names of the agent's variables that Env lacks
	Merge    bool
	Xterm    bool // its terminal, if it has one, is offered as an xterm
	Jobs     bool // what outlives the call can be reached as a job

	Answer Answer // when its call is answered
	End    End    // when its tree is ended
	Watch  watch.Options
	Output output.Options
	// Effects add to an outcome what the command has done outside its tree. They are called
	// when the tree has ended, and before that if the call is answered earlier.
	Effects []func(o *outcome.Outcome, ended bool)
}

// An End says when a tree is ended, if it has not ended by itself.
type End struct {
	Limit     outcome.Limit    // the call's, or in the background the job's
	OnLimit   policy.OnTimeout // what becomes of a command in the foreground at Limit
	JobLimit  outcome.Limit    // for what outlives a call in the foreground
	Ceiling   outcome.Limit    // from its start, for a command that is extended
	IdleLimit float64          // holds only while its call waits; 0 is off
	// Lifetime ends when the session's jobs do. Its deadline is the session's budget.
	Lifetime context.Context
}

// ErrLeave is the cause with which a lifetime ends if its jobs are to go on without the helper.
var ErrLeave = errors.New("the helper leaves its jobs running")

// EndCause says why a session's context has ended.
func EndCause(session context.Context) outcome.Cause {
	if errors.Is(session.Err(), context.DeadlineExceeded) {
		return outcome.Budget
	}
	return outcome.Cancelled
}
