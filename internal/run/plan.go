// Package run takes one command from its plan to its end. A Run is the one owner of the command's
// slot, files and process tree. docs/contributing.md draws its states.
package run

import (
	"context"
	"errors"
	"io"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/script"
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

	Limit         outcome.Limit // the call's, or in the background the job's
	IdleLimit     float64       // 0 is off
	OutlivesLimit bool          // at Limit it becomes a job, and is not ended
	JobLimit      outcome.Limit // for what outlives a call in the foreground
	AnswerBy      time.Time     // when it becomes a job that keeps its Limit; zero for never
	OutlivesStall bool          // when it stalls it becomes a job
	StallTime     float64
	StackDumps    bool
	Jobs          bool // what outlives the call can be reached as a job

	MaxMemory    int64 // 0 is off, like MaxProcesses
	MaxProcesses int
	Masking      output.Masking
	MaxOutput    int
	Merge        bool
	Xterm        bool // its terminal, if it has one, has a screen

	// Session ends when the session does. Its deadline is the session's budget.
	Session context.Context
}

// EndCause says why a session's context has ended.
func EndCause(session context.Context) outcome.Cause {
	if errors.Is(session.Err(), context.DeadlineExceeded) {
		return outcome.Budget
	}
	return outcome.Cancelled
}
