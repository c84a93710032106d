//go:build unix

package tree

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/confine"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
)

// refreshTime bounds the look at the sandbox's paths before a command, since their mount may hang.
// A busy machine can need over a second, and a command that starts under the last rules may be wrongly refused.
const refreshTime = 5 * time.Second

// spawners are the processes that start others inside the sandbox. Each is nil until it is needed, and
// again once a command has killed it or its rules are out of date. The pool's opening guards them.
type spawners struct {
	outer *handle // is under Rules.Shared, and starts the inner one
	inner *handle // is under Rules.Files too, and starts keepers
}

// EnterSandbox starts the spawners, so that a sandbox which cannot be had shows at once.
func (p *Pool) EnterSandbox(ctx context.Context) error {
	if !p.subreaper {
		return errors.New("it needs a system on which a keeper can be a subreaper")
	}
	var failure *outcome.StartError
	if p.options.Sandbox.WithRules(func(rules confine.Rules) { failure = p.startSpawners(ctx, rules) }); failure != nil {
		return errors.New(failure.Reason)
	}
	return nil
}

// refreshSandbox lets the next command see the files as they are now. If that fails, the last rules still hold.
func (p *Pool) refreshSandbox(c Command) {
	if p.options.Sandbox == nil || c.Unconfined {
		return
	}
	_, _ = ioqueue.Within(refreshTime, p.options.Sandbox.Refresh)
}

// isCurrent reports whether an idle keeper is under the rules in force.
func (p *Pool) isCurrent(k *handle) (current bool) {
	if p.options.Sandbox == nil {
		return true
	}
	p.options.Sandbox.WithRules(func(rules confine.Rules) { current = k.rules == rules.Files })
	return current
}

// watch returns nil for a command outside any sandbox.
func (p *Pool) watch(k *handle) *confine.Witness {
	if k.rules == nil {
		return nil
	}
	return p.options.Sandbox.Watch(k.PID)
}

// errSpawnerLost calls for another try.
var errSpawnerLost = &outcome.StartError{Fault: outcome.Shortage, Reason: "the sandbox's own process keeps being killed"}

// forkConfined has the inner spawner start a keeper.
func (p *Pool) forkConfined(ctx context.Context, k *handle, stderr, socket *os.File) (failure *outcome.StartError) {
	p.options.Sandbox.WithRules(func(rules confine.Rules) {
		k.rules, failure = rules.Files, errSpawnerLost
		for tries := 0; tries < 3 && failure == errSpawnerLost; tries++ { // Each try may find one of the two gone.
			if failure = p.startSpawners(ctx, rules); failure == nil {
				failure = p.ask(&p.spawners.inner, k, stderr, socket)
			}
		}
	})
	return failure
}

func (p *Pool) startSpawners(ctx context.Context, rules confine.Rules) (failure *outcome.StartError) {
	s := &p.spawners
	if s.inner != nil && s.inner.rules == rules.Files {
		return nil
	}
	dismiss(&s.inner)
	if s.outer == nil || s.outer.rules != rules.Shared {
		dismiss(&s.outer)
		if s.outer, failure = p.startSpawner(ctx, rules.Shared, true); failure != nil {
			return failure
		}
	}
	s.inner, failure = p.startSpawner(ctx, rules.Files, false)
	return failure
}

// dismiss lets a spawner exit, which it does when its link closes.
func dismiss(spawner **handle) {
	if *spawner != nil {
		(*spawner).link.Close()
		*spawner = nil
	}
}

func (p *Pool) startSpawner(ctx context.Context, rules *os.File, outer bool) (*handle, *outcome.StartError) {
	sandbox := p.options.Sandbox
	k, failure := p.spawn(func(k *handle, stderr, socket *os.File) *outcome.StartError {
		if k.rules = rules; outer {
			return p.fork(k, keeper.SpawnerArgv(keeper.AsOuter+sandbox.Network()), stderr.Fd(), socket.Fd(), rules.Fd())
		}
		return p.ask(&p.spawners.outer, k, stderr, socket, rules)
	})
	if failure != nil {
		return nil, failure
	}
	stop := k.link.CutAfter(ctx, maxStartTime)
	if outer {
		for _, requests := range k.link.ReceiveByte() {
			sandbox.Serve(requests, k.PID)
		}
	}
	failure = k.awaitReady()
	if stop(); failure != nil {
		p.discard(k, 0)
		return nil, failure
	}
	return k, nil
}

// ask has a spawner start the process of k.
func (p *Pool) ask(spawner **handle, k *handle, files ...*os.File) *outcome.StartError {
	var fds []int
	for _, file := range files {
		fds = append(fds, int(file.Fd()))
	}
	link := (*spawner).link
	stop := link.CutAfter(context.Background(), maxStartTime)
	var r keeper.Report
	err := link.Send(keeper.Order{Kind: keeper.OrderStart}, fds...)
	if err == nil {
		r, err = link.ReceiveReport()
	}
	if stop() || err != nil {
		p.discard(*spawner, 0)
		*spawner = nil
		return errSpawnerLost
	}
	if r.Kind != keeper.ReportStarted {
		return &r.Failure
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A command can forge the spawner's answer, and we must never signal a pid that is not our child's.
	if r.Shell <= 1 || p.alive[r.Shell] != nil || !isLiveChild(r.Shell) {
		return &outcome.StartError{Fault: outcome.Shortage, Reason: keeperKilled}
	}
	k.PID = r.Shell
	p.register(k)
	return nil
}

// isLiveChild needs the pool's mu, since it reaps a child that has exited.
func isLiveChild(pid int) bool {
	reaped, err := unix.Wait4(pid, nil, unix.WNOHANG, nil)
	return err == nil && reaped == 0
}

// leaveHeir starts the process that takes the helper's part in the sandbox, for the jobs that go on.
func (p *Pool) leaveHeir() {
	null, _ := os.Open(os.DevNull)
	defer null.Close()
	p.options.Sandbox.Bequeath(func(argument string, files []uintptr) {
		_ = p.fork(&handle{reaped: make(chan struct{})}, keeper.SpawnerArgv(keeper.AsHeir+argument), append([]uintptr{null.Fd()}, files...)...)
	})
}
