//go:build unix

package tree

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/proc"
)

const (
	// spareDelay lets a reply leave first. Calls that follow each other faster than this pay for no spare.
	spareDelay = 2 * time.Millisecond
	// sparePatience bounds each wait on a spare's behalf, since the mount of its folder may hang.
	sparePatience = 100 * time.Millisecond
	// spareCheck is how soon an idle spare lets go of a folder that was deleted.
	spareCheck = 250 * time.Millisecond
)

// spares hold the one shell that waits for a command yet to come. See docs/adr/0015-spare-shell.md.
type spares struct {
	tended sync.WaitGroup

	mu   sync.Mutex // guards next
	next *spare
}

// A spare is tended by one goroutine, which owns its tree until it has handed that over.
type spare struct {
	delay  *time.Timer // starts that goroutine
	cancel context.CancelFunc
	offer  chan *waitingShell // closed when there is nothing more to hand over
}

// A waitingShell is a tree that was started ahead, with what it was started from.
type waitingShell struct {
	*Tree
	foreseen Command
	files    []os.FileInfo
	began    time.Time
}

// Prepare has a shell started for the command that foresee may return, in place of any earlier spare.
// It does not wait. Every Start uses or ends that shell, and so do SpareTime and the end of session.
func (p *Pool) Prepare(session context.Context, foresee func() (Command, bool)) {
	if !p.subreaper { // Such a system may not show whether a shell sleeps.
		return
	}
	ctx, cancel := context.WithCancel(session)
	s := &spare{cancel: cancel, offer: make(chan *waitingShell)}
	p.spares.tended.Add(1)
	s.delay = time.AfterFunc(spareDelay, func() {
		defer p.spares.tended.Done()
		defer close(s.offer)
		if c, wanted := foresee(); wanted && ctx.Err() == nil {
			p.tend(ctx, c, s.offer)
		}
	})
	if old := p.spares.swap(s); old != nil {
		old.cancel()
	}
}

// swap returns the spare that next replaces, if its start has begun. The caller must cancel that.
func (s *spares) swap(next *spare) *spare {
	s.mu.Lock()
	old := s.next
	s.next = next
	s.mu.Unlock()
	if old != nil && old.delay.Stop() {
		old.cancel()
		s.tended.Done()
		return nil
	}
	return old
}

func (s *spares) close() {
	if last := s.swap(nil); last != nil {
		last.cancel()
	}
	s.tended.Wait()
}

// tend starts no keeper, so a spare costs one process and no more.
func (p *Pool) tend(ctx context.Context, c Command, offer chan<- *waitingShell) {
	if p.room.tight.Load() { // It would hold a keeper that is not idle, and so cannot be shed.
		return
	}
	probe, err := memoryFile()
	if closeFiles(probe); err != nil { // A session's state must not lie on a disk between calls.
		return
	}
	w := &waitingShell{foreseen: c, files: startingFiles(c), began: time.Now()}
	if w.files == nil {
		return
	}
	if w.Tree, _ = p.start(ctx, c, idleKeeper); w.Tree == nil {
		return
	}
	for expiry, fresh := time.After(p.options.SpareTime), true; fresh; {
		select {
		case offer <- w:
			return
		case <-time.After(spareCheck):
			fresh = w.isFresh()
		case <-w.Exited:
			fresh = false
		case <-expiry:
			fresh = false
		case <-ctx.Done():
			fresh = false
		}
	}
	w.drop()
}

// takeSpare returns a waiting shell that is as good for c as a new one, or nil. It ends any other,
// so that c does not see it, and has its keeper and its room.
func (p *Pool) takeSpare(c Command) *Tree {
	s := p.spares.swap(nil)
	if s == nil {
		return nil
	}
	defer s.cancel()
	var w *waitingShell
	select {
	case w = <-s.offer:
	case <-time.After(sparePatience):
	}
	if w == nil {
		return nil
	}
	loaded, wanted := w.script.Script, c.Script(w.reportPath())
	if !w.foreseen.startsLike(c) || !slices.Equal(loaded.Argv, wanted.Argv) || loaded.Text != wanted.Text || !w.isFresh() {
		w.drop()
		return nil
	}
	w.script.Script, w.Witness = wanted, p.watch(w.keeper)
	return w.Tree
}

func (c Command) startsLike(d Command) bool {
	return c.Path == d.Path && c.Dir == d.Dir && slices.Equal(c.Env, d.Env) &&
		c.Unconfined == d.Unconfined && c.Input == d.Input && c.Merge == d.Merge && c.TTY == d.TTY
}

// isFresh reports whether the shell still waits, and would be started just so now.
func (w *waitingShell) isFresh() bool {
	return w.waits(w.keeper.PID, os.Getpid()) && w.waits(w.saidShell, w.keeper.PID) && w.pool.isCurrent(w.keeper) &&
		slices.EqualFunc(w.files, startingFiles(w.foreseen), func(a, b os.FileInfo) bool {
			return os.SameFile(a, b) && a.Mode() == b.Mode()
		})
}

// waits is false for a process that has been signalled, since a signal wakes it before it ends or stops it.
func (w *waitingShell) waits(pid, parent int) bool {
	p, _ := proc.Read(pid)
	starting := (p.State == 'R' || p.State == 'D') && time.Since(w.began) < sparePatience
	return p.Parent == parent && (p.State == 'S' || starting)
}

// startingFiles returns c's folder and its shell's program, or nil unless both can be used.
func startingFiles(c Command) []os.FileInfo {
	files, _ := ioqueue.Within(sparePatience, func() (files []os.FileInfo) {
		for _, path := range []string{c.Dir, c.Path} {
			info, err := os.Stat(path)
			if err != nil || unix.Access(path, unix.X_OK) != nil {
				return nil
			}
			files = append(files, info)
		}
		return files
	})
	return files
}
