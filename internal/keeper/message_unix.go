//go:build unix

package keeper

import (
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
)

// An order goes from the helper to a keeper. docs/contributing.md draws the sequence.
type order struct {
	Kind     orderKind
	Start    startOrder    // for orderStart
	Hurry    bool          // for orderEnd
	Lifetime time.Duration // for orderLeave
}

type orderKind int

const (
	// orderStart carries the command's stdin, stdout, stderr and script, and then the read ends of its output.
	orderStart orderKind = iota + 1
	// orderEnd is ignored by a keeper whose tree has just emptied by itself.
	orderEnd
	// orderLeave tells a keeper to go on with its tree alone. It may carry the write end of the command's input.
	orderLeave
	// orderRetire tells an idle keeper to exit.
	orderRetire
)

type startOrder struct {
	Path, Dir  string
	Argv, Env  []string
	SameEnv    bool // in place of Env, which is that of this keeper's last command
	ScriptFD   int
	HoldScript bool // the shell will open its script again, at the keeper's heldScriptFD
	TTY        bool
	Grace      time.Duration
	Scratch    string // the folder to remove if the helper dies
}

// A report goes from a keeper to the helper.
type report struct {
	Kind    reportKind
	Shell   int                // its pid, for reportStarted
	Failure outcome.StartError // for reportFailed
	Exit    shellExit          // for reportExited and reportEmpty
	Ending  outcome.Ending     // for reportEmpty
}

type reportKind int

const (
	// reportReady is a new keeper's first message.
	reportReady reportKind = iota + 1
	// reportStarted or reportFailed answers orderStart.
	reportStarted
	reportFailed
	// reportExited says that the shell has exited and left children.
	reportExited
	// reportEmpty is the last message about a tree, unless reportLeft has answered orderLeave.
	reportEmpty
	reportLeft
)

// A shellExit is not Known while the shell runs, or if it could not be killed.
type shellExit struct {
	Known  bool
	Status unix.WaitStatus
}
