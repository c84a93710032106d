// Package tree is the helper's side of a command's processes: it starts, follows and ends them.
//
// On Unix each tree lives under a process of package keeper. See docs/adr/0002-keepers.md. On Windows a
// Job Object takes the keeper's place. See docs/adr/0009-windows.md.
package tree

import (
	"cmp"
	"os"
	"sync"
	"time"

	"shellhelper/internal/confine"
	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
	"shellhelper/internal/scratch"
	"shellhelper/internal/script"
	"shellhelper/internal/stack"
)

const (
	// A start gets its call's time limit, but no less and no more than these.
	minStartTime = 2 * time.Second
	maxStartTime = 10 * time.Second
)

// Options configure a Pool.
type Options struct {
	Grace     time.Duration    // from SIGTERM to SIGKILL
	SpareTime time.Duration    // how long a spare shell or a keeper waits for a command; the last keeper stays
	Sandbox   *confine.Sandbox // may be nil
	Scratch   *scratch.Folder  // keepers remove its folder if the helper is killed
}

// A Command is a shell to start in a new session.
type Command struct {
	Path string // empty for this program
	Dir  string
	Env  []string
	// Script gets the path at which the shell can add its report.
	Script     func(reportTo string) script.Script
	Limit      time.Duration // the call's; 0 is none
	Unconfined bool          // it runs outside the sandbox
	Input      bool          // stdin is a pipe, not /dev/null
	Merge      bool          // one pipe serves both outputs
	TTY        bool          // a terminal serves all three
}

func (c Command) startTime() time.Duration {
	return min(max(cmp.Or(c.Limit, maxStartTime), minStartTime), maxStartTime)
}

// shared is the part of a Tree that is the same on every system.
type shared struct {
	Streams
	// Exited is closed when the shell has exited, and Empty when nothing of the tree is left. When
	// both happen together, Empty is closed first.
	Exited, Empty chan struct{}
	Witness       *confine.Witness // nil outside a sandbox

	script scriptFile

	mu     sync.Mutex // guards status, and what a Tree adds to it
	status Status
}

func newTree() *Tree {
	return &Tree{shared: shared{Exited: make(chan struct{}), Empty: make(chan struct{})}}
}

// Status is final once Empty is closed.
func (t *Tree) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status
}

// NewSampler returns a way to look at the tree's processes. A sample is void if Released is true after it.
func (t *Tree) NewSampler() *proc.Sampler { return proc.NewSampler(t.scope(), t.Stdin) }

// Usage is void if Released is true after it. See proc.Scope.Usage.
func (t *Tree) Usage(exactAbove int64) proc.Usage { return t.scope().Usage(exactAbove) }

func (t *Tree) announceEmpty() {
	closeOnce(t.Empty)
	closeOnce(t.Exited)
}

func closeOnce(c chan struct{}) {
	select {
	case <-c:
	default:
		close(c)
	}
}

// A Status is what is known of a tree so far.
type Status struct {
	outcome.Ending
	ExitCode *int // nil while the shell runs, and after a signal
	Signal   string
	// LeftChildren says that processes outlived the shell. Once they are gone, ChildrenCode is the first
	// failure among them, or 0. It stays nil where their end cannot be seen.
	LeftChildren bool
	ChildrenCode *int
}

// Streams are the helper's ends of a command's input and output. They honour deadlines. Stdin is
// nil for /dev/null, and Stderr is nil when the outputs are merged.
type Streams struct {
	Stdin, Stdout, Stderr *os.File
}

// An InputMode says how a terminal takes input at this moment. It is zero for a pipe.
type InputMode struct {
	// LineLimit is how many bytes of a line are kept, or 0 if none are lost.
	LineLimit int
	// Secret means line mode with echo off, which is how programs ask for a passphrase.
	Secret bool
	// Closed means that there is no input any more, so that nothing is known of it.
	Closed bool
	// Keys means that input is read key by key, and Signals that Ctrl-C still sends a signal then.
	Keys, Signals bool
}

// A Dump is what a program printed of its threads.
type Dump struct {
	Program proc.Process
	Runtime stack.Runtime
	Text    string
}

func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // This is harmless on nil and on a second call.
	}
}
