//go:build unix

package tree

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"shellhelper/internal/confine"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
)

// EnterSandbox starts the process that will start the confined keepers, so that a sandbox which
// cannot be had shows at once.
func (p *Pool) EnterSandbox(ctx context.Context) error {
	if !p.subreaper {
		return errors.New("it needs a system on which a keeper can be a subreaper")
	}
	if failure := p.startSpawner(ctx); failure != nil {
		return errors.New(failure.Reason)
	}
	return nil
}

func (p *Pool) startSpawner(ctx context.Context) *outcome.StartError {
	sandbox := p.options.Sandbox
	k, failure := p.spawn(func(k *handle, stderr, socket *os.File) *outcome.StartError {
		return p.fork(k, []string{keeper.SpawnerName, keeper.SpawnerSubcommand, sandbox.Network}, stderr.Fd(), socket.Fd(), sandbox.Rules.Fd())
	})
	if failure != nil {
		return failure
	}
	stop := k.link.CutAfter(ctx, maxStartTime)
	for _, requests := range k.link.ReceiveByte() {
		go confine.ServeSockets(requests)
	}
	failure = k.awaitReady()
	if stop(); failure != nil {
		p.discard(k, 0)
		return failure
	}
	p.spawner = k
	return nil
}

// forkConfined has the spawner start a keeper. A command can kill the spawner, which is then
// started again. The caller holds opening.
func (p *Pool) forkConfined(ctx context.Context, k *handle, stderr, socket *os.File) *outcome.StartError {
	var r keeper.Report
	for tries := 0; r.Kind == 0; tries++ {
		if tries == 2 {
			return &outcome.StartError{Fault: outcome.Shortage, Reason: "the sandbox's own process keeps being killed"}
		}
		if p.spawner == nil {
			if failure := p.startSpawner(ctx); failure != nil {
				return failure
			}
		}
		r = p.askSpawner(int(stderr.Fd()), int(socket.Fd()))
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

// askSpawner returns the zero report if the spawner is lost.
func (p *Pool) askSpawner(fds ...int) (r keeper.Report) {
	link := p.spawner.link
	stop := link.CutAfter(context.Background(), maxStartTime)
	err := link.Send(keeper.Order{Kind: keeper.OrderStart}, fds...)
	if err == nil {
		r, err = link.ReceiveReport()
	}
	if stop() || err != nil {
		p.discard(p.spawner, 0)
		p.spawner = nil
		return keeper.Report{}
	}
	return r
}
