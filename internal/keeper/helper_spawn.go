package keeper

import (
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

// A handle is the helper's hold on one keeper.
type handle struct {
	proc.Identity
	link   *link
	reaped chan struct{} // closed once the keeper has exited
	spare  *time.Timer   // runs while the keeper is idle
	// complaints is the keeper's stderr until it is ready, and nil from then on.
	complaints *os.File
}

// spawn starts a keeper in our session, which tells it from any command's process, and in a
// process group of its own, which a signal to ours does not reach.
func (p *Pool) spawn() (*handle, *outcome.StartError) {
	const action = "start a keeper process"
	program, err := ownProgram()
	if err != nil {
		return nil, systemFault(action, err)
	}
	k := &handle{reaped: make(chan struct{})}
	socket, stderr, err := k.connect()
	defer closeFiles(socket, stderr)
	if err == nil {
		err = p.fork(k, program, []uintptr{2, 2, stderr.Fd(), socket.Fd(), socket.Fd()})
	}
	if err != nil {
		if closeFiles(k.complaints); k.link != nil {
			_ = k.link.conn.Close()
		}
		return nil, systemFault(action, err)
	}
	return k, nil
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
	if k.link, err = newLink(pair[0]); err == nil {
		k.complaints, stderr, err = os.Pipe()
	}
	return socket, stderr, err
}

func (p *Pool) fork(k *handle, program string, files []uintptr) (err error) {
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
	withSignalsUnblocked(func() {
		k.PID, err = syscall.ForkExec(program, []string{processName, Subcommand}, &syscall.ProcAttr{
			Env: env, Files: files, Sys: &syscall.SysProcAttr{Setpgid: true},
		})
	})
	if err == nil {
		row, _ := proc.Read(k.PID)
		k.Start, p.alive[k.PID] = row.Start, k
	}
	return err
}

// awaitReady waits for a new keeper's first message, or until the link is cut.
func (k *handle) awaitReady() *outcome.StartError {
	defer func() {
		closeFiles(k.complaints)
		k.complaints = nil
	}()
	var r report
	if _, err := k.link.receive(&r); err == nil && r.Kind == reportReady {
		return nil
	}
	_ = k.complaints.SetReadDeadline(time.Now().Add(killPatience / 10))
	said, _ := io.ReadAll(io.LimitReader(k.complaints, 200))
	switch firstLine, _, _ := strings.Cut(string(said), "\n"); {
	case strings.Contains(firstLine, "thread"):
		return &outcome.StartError{Fault: outcome.Shortage, Reason: processLimit}
	case firstLine == "":
		return &outcome.StartError{Fault: outcome.Shortage, Reason: "a keeper process was killed, or did not start in time"}
	default:
		return &outcome.StartError{Fault: outcome.Unsupported, Reason: "a keeper process failed to start: " + firstLine}
	}
}

func (k *handle) retire() {
	_ = k.link.send(order{Kind: orderRetire})
	_ = k.link.conn.Close()
}

func (k *handle) reapedWithin(patience time.Duration) bool {
	select {
	case <-k.reaped:
		return true
	case <-time.After(patience):
		return false
	}
}
