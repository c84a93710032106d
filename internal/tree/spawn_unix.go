//go:build unix

package tree

import (
	"context"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

// A handle is the helper's hold on one keeper.
type handle struct {
	proc.Identity
	link       *keeper.Link
	reaped     chan struct{} // closed once the keeper has exited
	spare      *time.Timer   // runs while the keeper is idle
	env        []string      // its last command's
	unconfined bool          // it serves one command outside the sandbox
	rules      *os.File      // the sandbox's last rules that it has entered; nil outside
	// complaints is the keeper's stderr until it is ready, and nil from then on.
	complaints *os.File
}

// spawnKeeper starts a keeper, inside the sandbox if there is one, unless the command is to be unconfined.
func (p *Pool) spawnKeeper(ctx context.Context, unconfined bool) (*handle, *outcome.StartError) {
	return p.spawn(func(k *handle, stderr, socket *os.File) *outcome.StartError {
		if k.unconfined = unconfined; p.options.Sandbox != nil && !unconfined {
			return p.forkConfined(ctx, k, stderr, socket)
		}
		return p.fork(k, keeper.Argv(), stderr.Fd(), socket.Fd(), socket.Fd())
	})
}

// spawn makes a handle, for which start must start a process with the far ends of its complaints and its link.
func (p *Pool) spawn(start func(k *handle, stderr, socket *os.File) *outcome.StartError) (k *handle, failure *outcome.StartError) {
	k = &handle{reaped: make(chan struct{})}
	socket, stderr, err := k.connect()
	defer closeFiles(socket, stderr)
	if err != nil {
		failure = keeper.SystemFault("start a keeper process", err)
	} else {
		failure = start(k, stderr, socket)
	}
	if failure == nil {
		return k, nil
	}
	if closeFiles(k.complaints); k.link != nil {
		k.link.Close()
	}
	return nil, failure
}

// connect makes k's link and complaints, and returns their other ends. The caller closes all that is not nil.
func (k *handle) connect() (socket, stderr *os.File, err error) {
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, err
	}
	socket = os.NewFile(uintptr(pair[1]), "link")
	if k.link, err = keeper.NewLink(pair[0]); err == nil {
		k.complaints, stderr, err = os.Pipe()
	}
	return socket, stderr, err
}

func (p *Pool) fork(k *handle, argv []string, files ...uintptr) (failure *outcome.StartError) {
	// No secret goes into a keeper's environment, which its command can read.
	env := []string{"GOMAXPROCS=1"}
	for _, name := range []string{proc.PortableSwitch, "GOCOVERDIR"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	if !p.subreaper { // An emulator may deny us what it would grant a keeper, and both must go the same way.
		env[1] = proc.PortableSwitch + "=1"
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if k.PID, failure = keeper.Fork(argv, env, &syscall.SysProcAttr{}, files...); failure == nil {
		p.register(k)
	}
	return failure
}

// register needs mu.
func (p *Pool) register(k *handle) {
	row, _ := proc.Read(k.PID)
	k.Start, p.alive[k.PID] = row.Start, k
	proc.RankFirstForOOM(k.PID)
}

// awaitReady waits for a new keeper's first message, or until the link is cut.
func (k *handle) awaitReady() *outcome.StartError {
	defer func() {
		closeFiles(k.complaints)
		k.complaints = nil
	}()
	if r, err := k.link.ReceiveReport(); err == nil && r.Kind == keeper.ReportReady {
		return nil
	}
	_ = k.complaints.SetReadDeadline(time.Now().Add(keeper.KillPatience / 10))
	said, _ := io.ReadAll(io.LimitReader(k.complaints, 200))
	switch firstLine, _, _ := strings.Cut(string(said), "\n"); {
	case strings.Contains(firstLine, "thread"):
		return &outcome.StartError{Fault: outcome.Shortage, Reason: keeper.ProcessLimit}
	case firstLine == "":
		return &outcome.StartError{Fault: outcome.Shortage, Reason: "a keeper process was killed, or did not start in time"}
	default:
		return &outcome.StartError{Fault: outcome.Unsupported, Reason: "a keeper process failed to start: " + firstLine}
	}
}

func (k *handle) retire() {
	_ = k.link.Send(keeper.Order{Kind: keeper.OrderRetire})
	k.link.Close()
}

func (k *handle) reapedWithin(patience time.Duration) bool {
	select {
	case <-k.reaped:
		return true
	case <-time.After(patience):
		return false
	}
}
