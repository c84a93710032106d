package keeper

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A Command is a shell to start in a new session.
type Command struct {
	Path, Dir string
	Argv, Env []string
	Script    string // what the shell finds on descriptor 3, and must run first
	Input     bool   // stdin is a pipe, not /dev/null
	Merge     bool   // one pipe for both outputs
	TTY       bool   // a terminal for all three
}

// A StartError says why a command did not start.
type StartError struct {
	BadDir bool // Dir is at fault
	Reason string
}

// A Status is what is known of a tree so far.
type Status struct {
	Ending
	Failure  StartError // its Reason is empty if the command started
	ExitCode *int       // nil while the shell runs, and after a signal
	Signal   string
}

// A Tree is a command and all its descendants.
type Tree struct {
	Streams
	// Exited is closed when the shell has exited or failed to start, and Done when the tree is
	// empty. When both happen together, Done is closed first.
	Exited, Done chan struct{}

	pool   *Pool
	worker *worker

	mu     sync.Mutex // guards the rest
	shell  int
	status Status
	over   bool // the keeper is no longer ours
}

// Start hands c to a keeper and returns at once. A failure of the keeper to start it shows in Status.
func (p *Pool) Start(c Command) (*Tree, error) {
	var wires wiring
	defer func() { closeFiles(wires.theirs[:]...) }()
	gated := !p.subreaper
	if gated {
		c.Script = awaitGate + c.Script
	}
	var w *worker
	err := wires.open(c)
	if err == nil {
		w, err = p.take()
	}
	if err != nil {
		wires.ours.Close()
		return nil, err
	}
	t := &Tree{Streams: wires.ours, Exited: make(chan struct{}), Done: make(chan struct{}), pool: p, worker: w}
	t.send(request{
		Path: c.Path, Dir: c.Dir, Argv: c.Argv, Env: c.Env, TTY: c.TTY, Gated: gated, Grace: p.grace, Scratch: p.scratch,
	}, wires.descriptors()...)
	go t.follow()
	return t, nil
}

// send leaves a failure for follow to find.
func (t *Tree) send(r request, fds ...int) {
	if t.worker.link.send(r, fds...) != nil {
		_ = t.worker.link.conn.CloseRead()
	}
}

// follow records the keeper's reports until the tree is empty.
func (t *Tree) follow() {
	announceExit := sync.OnceFunc(func() { close(t.Exited) })
	for {
		var r report
		if _, err := t.worker.link.receive(&r); err != nil {
			t.pool.discard(t.worker, 0)
			r = report{Done: true, Ending: t.sweep()}
		}
		t.record(r)
		if r.Done {
			if r.Ending.clean() {
				t.pool.release(t.worker)
			} else {
				t.pool.discard(t.worker, killPatience)
			}
			close(t.Done)
			announceExit()
			return
		}
		if r.Exited {
			announceExit()
		}
	}
}

func (t *Tree) record(r report) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.shell = max(t.shell, r.Shell)
	t.status.Failure, t.status.Ending, t.over = r.Failure, r.Ending, r.Done
	switch {
	case !r.Exited:
	case r.Status.Signaled():
		t.status.Signal = SignalName(int(r.Status.Signal()))
	default:
		t.status.ExitCode = new(r.Status.ExitStatus())
	}
}

// sweep ends what a dead keeper has left.
func (t *Tree) sweep() Ending {
	tree := t.scope()
	empty := tree.empty
	if t.pool.subreaper {
		tree = t.pool.strays(t.worker)
		empty = func() bool { return len(tree.roots(newLister())) == 0 } // zombies count until they are reaped
	}
	ending := end(tree, func(patience time.Duration) bool {
		time.Sleep(patience)
		return empty()
	}, t.pool.grace, nil)
	ending.Crashed = true
	return ending
}

func (t *Tree) scope() *scope {
	t.mu.Lock()
	defer t.mu.Unlock()
	return scopeOf(t.pool.subreaper, t.worker.pid, t.shell)
}

// Status returns what is known so far. It is final once Done is closed.
func (t *Tree) Status() Status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.status
}

// Look describes the processes that are still there.
func (t *Tree) Look() []Process {
	seen := look(t.scope())
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		return nil // the keeper may have had another command by the time we looked
	}
	return seen
}

// End ends the tree and returns once Done is closed, which takes a bounded time.
func (t *Tree) End() {
	t.mu.Lock()
	if !t.over {
		t.send(request{})
		// A keeper that does not answer in time counts as crashed.
		deadline := time.AfterFunc(t.pool.grace+killLimit+killPatience, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if !t.over {
				_ = t.worker.link.conn.SetReadDeadline(time.Now())
			}
		})
		defer deadline.Stop()
	}
	t.mu.Unlock()
	<-t.Done
}

// SignalNumber undoes SignalName.
func SignalNumber(name string) int {
	unnamed, _ := strconv.Atoi(strings.TrimPrefix(name, "SIG"))
	return cmp.Or(int(unix.SignalNum(name)), unnamed)
}

// SignalName names a signal of this system, such as SIGKILL for 9.
func SignalName(number int) string {
	return cmp.Or(unix.SignalName(unix.Signal(number)), "SIG"+strconv.Itoa(number))
}
