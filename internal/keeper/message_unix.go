//go:build unix

package keeper

import (
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
)

// An Order goes from the helper to a keeper. docs/contributing.md draws the sequence.
type Order struct {
	Kind     OrderKind
	Start    StartOrder    // for OrderStart
	Hurry    bool          // for OrderEnd
	Lifetime time.Duration // for OrderLeave
}

// An OrderKind says what a keeper must do.
type OrderKind int

// The orders.
const (
	// OrderStart carries the command's stdin, stdout, stderr, script, command and gate, and then the read ends of its output.
	OrderStart OrderKind = iota + 1
	// OrderEnd is ignored by a keeper whose tree has just emptied by itself.
	OrderEnd
	// OrderLeave tells a keeper to go on with its tree alone. It may carry the write end of the command's input.
	OrderLeave
	// OrderRetire tells an idle keeper to exit.
	OrderRetire
)

// A StartOrder is a shell to start.
type StartOrder struct {
	Path, Dir string
	Argv, Env []string
	SameEnv   bool // in place of Env, which is that of this keeper's last command
	ScriptFD  int
	TTY       bool
	Grace     time.Duration
	Scratch   string // the folder to remove if the helper dies
}

// A Report goes from a keeper to the helper.
type Report struct {
	Kind    ReportKind
	Shell   int                // its pid, for ReportStarted
	Failure outcome.StartError // for ReportFailed
	Exit    shellExit          // for ReportExited and ReportEmpty
	// ChildFailure, for ReportEmpty, is the first exit code other than 0 among the children that the shell left.
	ChildFailure int
	Ending       outcome.Ending // for ReportEmpty
}

// A ReportKind says what has happened.
type ReportKind int

// The reports.
const (
	// ReportReady is a new keeper's first message.
	ReportReady ReportKind = iota + 1
	// ReportStarted or ReportFailed answers OrderStart.
	ReportStarted
	ReportFailed
	// ReportExited says that the shell has exited and left children.
	ReportExited
	// ReportEmpty is the last message about a tree, unless ReportLeft has answered OrderLeave.
	ReportEmpty
	ReportLeft
)

// A shellExit is not Known while the shell runs, or if it could not be killed.
type shellExit struct {
	Known  bool
	Status unix.WaitStatus
}
