//go:build unix

package tree

import (
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sys/unix"

	"shellhelper/internal/keeper"
	"shellhelper/internal/proc"
)

const (
	// helperCores bounds the threads that run Go code at once, and so the reserve that must cover them.
	helperCores = 4
	// helperThreads is the reserve for goroutines that wait in system calls.
	helperThreads = 12
)

// A Pool runs commands under keepers. It owns wait for the whole process, so a program may have
// one Pool and no other children that it waits for.
type Pool struct {
	options   Options
	subreaper bool
	childEnds chan os.Signal
	// opening lets one goroutine at a time open descriptors. The kernel makes all others wait while it
	// grows their table, and each would need a thread to wait in.
	opening  sync.Mutex
	spawners spawners
	spares   spares
	room     room

	mu           sync.Mutex // guards the rest, and is held while reaping, so that a pid in alive is never reused
	alive        map[int]*handle
	idle         []*handle
	leftConfined bool // a keeper goes on alone in the sandbox
}

// NewPool starts no process yet.
func NewPool(o Options) *Pool {
	p := &Pool{options: o, subreaper: keeper.BecomeSubreaper(), childEnds: make(chan os.Signal, 1), alive: map[int]*handle{}}
	p.room.turns = semaphore.NewWeighted(allTurns)
	sealInherited()
	signal.Notify(p.childEnds, unix.SIGCHLD)
	cores := min(runtime.GOMAXPROCS(0), helperCores)
	runtime.GOMAXPROCS(cores)
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(unix.RLIMIT_NPROC, &limit)
	keeper.ReserveThreads(int(min(uint64(cores+helperThreads), limit.Cur/4))) // Under a very low limit, commands need the room.
	go func() {
		for range p.childEnds {
			p.reap()
		}
	}()
	return p
}

// HoldsOrphans reports whether a process stays in its tree when its parent exits.
func (p *Pool) HoldsOrphans() bool { return p.subreaper }

// Containment names how well trees are held here.
func (p *Pool) Containment() string {
	if p.subreaper {
		return "subreaper"
	}
	return "portable"
}

// sealInherited keeps descriptors that the host leaked to us from reaching commands.
func sealInherited() {
	dir, err := os.Open("/proc/self/fd")
	if err != nil {
		dir, _ = os.Open("/dev/fd")
	}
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
		switch k := p.alive[pid]; {
		case k == nil:
		case status.Exited() || status.Signaled():
			delete(p.alive, pid)
			if close(k.reaped); k.rules != nil {
				p.options.Sandbox.Forget(pid)
			}
			if p.leaveIdle(k) {
				k.link.Close()
			}
		default:
			_ = unix.Kill(pid, unix.SIGCONT) // A stopped keeper would hold up its call.
		}
	}
}

// leaveIdle reports whether k was idle. The caller holds mu.
func (p *Pool) leaveIdle(k *handle) bool {
	before := len(p.idle)
	p.idle = slices.DeleteFunc(p.idle, func(other *handle) bool { return other == k })
	return len(p.idle) < before
}

// takeIdle returns the keeper that was last used, so that the others can retire, or nil. It
// retires at once those that are under old rules of the sandbox.
func (p *Pool) takeIdle() *handle {
	for {
		k := p.popIdle(0)
		if k == nil || p.isCurrent(k) {
			return k
		}
		k.retire()
	}
}

// popIdle returns nil unless more than staying keepers are idle.
func (p *Pool) popIdle(staying int) *handle {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) <= staying {
		return nil
	}
	k := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	k.spare.Stop()
	return k
}

// release takes back a keeper whose tree is empty.
func (p *Pool) release(k *handle) {
	defer p.shed()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.alive[k.PID] != k {
		k.link.Close()
		return
	}
	if k.unconfined {
		k.retire()
		return
	}
	p.idle = append(p.idle, k)
	k.spare = time.AfterFunc(p.options.SpareTime, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.idle) > 1 && p.leaveIdle(k) {
			k.retire()
		}
	})
}

// forget gives up a keeper that goes on alone.
func (p *Pool) forget(k *handle) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.alive, k.PID)
	p.leftConfined = p.leftConfined || k.rules != nil
	k.link.Close()
}

// discard gives a keeper some time to exit by itself, and then kills it.
func (p *Pool) discard(k *handle, patience time.Duration) {
	if !k.reapedWithin(patience) {
		p.mu.Lock()
		if p.alive[k.PID] == k {
			_ = unix.Kill(k.PID, unix.SIGKILL)
		}
		p.mu.Unlock()
		k.reapedWithin(keeper.KillPatience)
	}
	k.link.Close()
}

// Close ends the keepers. Every tree must be empty.
func (p *Pool) Close() {
	p.spares.close()
	p.opening.Lock()
	dismiss(&p.spawners.inner)
	dismiss(&p.spawners.outer)
	p.opening.Unlock()
	p.mu.Lock()
	idle, all, needsHeir := p.idle, slices.Collect(maps.Values(p.alive)), p.leftConfined
	p.idle = nil
	p.mu.Unlock()
	for _, k := range idle {
		k.retire()
	}
	for _, k := range all { // Some may have been retired a moment ago.
		p.discard(k, keeper.KillPatience)
	}
	if needsHeir {
		p.leaveHeir()
	}
	signal.Stop(p.childEnds)
	close(p.childEnds)
}

// strays returns what a dead keeper has left to us. Older children, and those of our own session,
// came from whoever started the helper.
func (p *Pool) strays(k *handle) *proc.Scope {
	session, _ := unix.Getsid(0)
	return proc.Below(os.Getpid(), func(children func() []proc.Process) []proc.Process {
		p.mu.Lock() // Nothing is reaped meanwhile, so a process that forks and exits still shows.
		defer p.mu.Unlock()
		return slices.DeleteFunc(children(), func(c proc.Process) bool { return c.Session == session || c.Start < k.Start })
	})
}
