package keeper

import (
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// portableSwitch names a variable that lets tests run the way of macOS on Linux.
const portableSwitch = "SHELLHELPER_TEST_PORTABLE"

// spareTime is how long a keeper waits for another command. The last one stays.
const spareTime = 5 * time.Second

// A Pool runs commands under keepers. It owns wait for the whole process, so a program may have
// one Pool and no other children that it waits for.
type Pool struct {
	grace     time.Duration
	scratch   string
	subreaper bool
	sigchld   chan os.Signal

	mu    sync.Mutex // guards the rest, and is held while reaping, so that a pid in alive is never reused
	alive map[int]*worker
	idle  []*worker
}

// A worker is the helper's handle on a keeper.
type worker struct {
	identity
	link   *link
	gone   chan struct{} // closed once the keeper is reaped
	retire *time.Timer
}

// NewPool starts no process yet. If the helper is killed, its keepers remove the folder scratch.
func NewPool(grace time.Duration, scratch string) *Pool {
	p := &Pool{
		grace: grace, scratch: scratch, subreaper: becomeSubreaper(),
		sigchld: make(chan os.Signal, 1), alive: map[int]*worker{},
	}
	sealInherited()
	signal.Notify(p.sigchld, unix.SIGCHLD)
	go func() {
		for range p.sigchld {
			p.reap()
		}
	}()
	return p
}

// Containment names how well trees are held here.
func (p *Pool) Containment() string {
	if p.subreaper {
		return "subreaper"
	}
	return "portable"
}

// sealInherited keeps descriptors that the host leaked to us from reaching commands.
func sealInherited() {
	dir, _ := os.Open("/dev/fd")
	defer dir.Close()
	names, _ := dir.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			unix.CloseOnExec(fd)
		}
	}
}

func (p *Pool) reap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED, nil)
		if pid <= 0 {
			return
		}
		switch w := p.alive[pid]; {
		case w == nil:
		case status.Exited() || status.Signaled():
			delete(p.alive, pid)
			close(w.gone)
			if p.leaveIdle(w) {
				_ = w.link.conn.Close()
			}
		default:
			_ = unix.Kill(pid, unix.SIGCONT) // a stopped keeper would hold up its call
		}
	}
}

// leaveIdle reports whether w was idle. The caller holds mu.
func (p *Pool) leaveIdle(w *worker) bool {
	before := len(p.idle)
	p.idle = slices.DeleteFunc(p.idle, func(other *worker) bool { return other == w })
	return len(p.idle) < before
}

// take returns the keeper that was last used, so that the others can retire, or else a new one.
func (p *Pool) take() (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n := len(p.idle); n > 0 {
		w := p.idle[n-1]
		p.idle = p.idle[:n-1]
		w.retire.Stop()
		return w, nil
	}
	w, err := spawn()
	if err != nil {
		return nil, fmt.Errorf("cannot start a keeper: %w", err)
	}
	p.alive[w.pid] = w
	return w, nil
}

func (p *Pool) release(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, w)
	w.retire = time.AfterFunc(spareTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.idle) > 1 && p.leaveIdle(w) {
			_ = w.link.send(request{Retire: true})
			_ = w.link.conn.Close()
		}
	})
}

// discard gives a keeper a moment to exit by itself, and then kills it.
func (p *Pool) discard(w *worker, patience time.Duration) {
	if !closedWithin(w.gone)(patience) {
		p.mu.Lock()
		if p.alive[w.pid] == w {
			_ = unix.Kill(w.pid, unix.SIGKILL)
		}
		p.mu.Unlock()
		closedWithin(w.gone)(killPatience)
	}
	_ = w.link.conn.Close()
}

// Close ends the keepers. Every tree must be done.
func (p *Pool) Close() {
	p.mu.Lock()
	idle := p.idle
	p.idle = nil
	p.mu.Unlock()
	for _, w := range idle {
		_ = w.link.conn.Close()
	}
	for _, w := range idle {
		p.discard(w, killPatience)
	}
	signal.Stop(p.sigchld)
	close(p.sigchld)
}

// spawn starts a keeper in our session, which tells it from any command's process, and in a
// process group of its own, which a signal to ours does not reach.
func spawn() (*worker, error) {
	syscall.ForkLock.RLock()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(pair[0])
		unix.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	defer unix.Close(pair[1])
	w := &worker{gone: make(chan struct{})}
	if w.link, err = newLink(pair[0]); err != nil {
		return nil, err
	}
	// No secret goes into a keeper's environment, which its command can read.
	env := []string{"GOMAXPROCS=1"}
	for _, name := range []string{portableSwitch, "GOCOVERDIR"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	withSignalsUnblocked(func() {
		w.pid, err = syscall.ForkExec(Self(), []string{processName, Subcommand}, &syscall.ProcAttr{
			Env: env, Files: []uintptr{2, 2, 2, uintptr(pair[1])}, Sys: &syscall.SysProcAttr{Setpgid: true},
		})
	})
	if err != nil {
		_ = w.link.conn.Close()
		return nil, err
	}
	self, _ := readProc(w.pid)
	w.start = self.start
	return w, nil
}

// strays returns what a dead keeper has left to us. Older children, and those of our own session,
// came from whoever started the helper.
func (p *Pool) strays(w *worker) *scope {
	session, _ := unix.Getsid(0)
	return &scope{roots: func(children lister) []proc {
		p.mu.Lock() // nothing is reaped meanwhile, so one that forks and exits still shows
		defer p.mu.Unlock()
		return slices.DeleteFunc(children(os.Getpid()), func(c proc) bool {
			return c.session == session || c.start < w.start
		})
	}}
}
