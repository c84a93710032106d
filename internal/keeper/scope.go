package keeper

import (
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// An identity names a process for good, where a pid alone may be reused.
type identity struct {
	pid   int
	start uint64
}

type proc struct {
	identity
	parent, session int
	name            string
	state           byte   // as ps shows it
	dead            bool   // a zombie
	forked          bool   // it has run no program of its own yet; Linux only
	ignored         uint64 // a bit for each signal, from 1 up
}

// signal reaches p and no other process: FindProcess takes a pidfd where the kernel has them, and
// the start time then shows whose it is.
func (p proc) signal(sig unix.Signal) bool {
	handle, _ := os.FindProcess(p.pid) // never fails on Unix
	defer func() { _ = handle.Release() }()
	now, found := readProc(p.pid)
	return found && now.identity == p.identity && p.pid > 1 && handle.Signal(sig) == nil
}

// A scope is the set of processes that belong to one command.
type scope struct {
	roots func(children lister) []proc
	seen  func(proc) // if set, told of each process that walk finds
}

// A lister returns the children of a process.
type lister func(pid int) []proc

// walk visits each living process, parents first, until visit returns false.
func (s *scope) walk(visit func(proc) bool) {
	children := newLister()
	for queue := s.roots(children); len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if p.dead {
			continue
		}
		if s.seen != nil {
			s.seen(p)
		}
		if !visit(p) {
			return
		}
		queue = append(queue, children(p.pid)...)
	}
}

func (s *scope) list(limit int) []proc {
	var found []proc
	s.walk(func(p proc) bool {
		found = append(found, p)
		return len(found) < limit
	})
	return found
}

func (s *scope) empty() bool { return len(s.list(1)) == 0 }

// scopeOf returns the tree of the command that keeper has started as shell.
func scopeOf(subreaper bool, keeper, shell int) *scope {
	if subreaper {
		return &scope{roots: func(children lister) []proc { return children(keeper) }}
	}
	t := &trace{session: shell, known: map[identity]bool{}}
	return &scope{roots: t.roots, seen: t.remember}
}

// A trace follows a tree without a subreaper: the shell's session, which holds its process group,
// and whatever was once seen to descend from it.
type trace struct {
	session int
	mu      sync.Mutex // guards known
	known   map[identity]bool
}

func (t *trace) remember(p proc) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.known[p.identity] = true
}

func (t *trace) roots(lister) []proc {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := slices.DeleteFunc(allProcs(), func(p proc) bool {
		return !t.known[p.identity] && (t.session <= 1 || p.session != t.session)
	})
	pids := map[int]bool{}
	for _, p := range members {
		pids[p.pid] = true
	}
	return slices.DeleteFunc(members, func(p proc) bool { return pids[p.parent] })
}

// tableLister answers from one reading of the whole process table.
func tableLister() lister {
	byParent := map[int][]proc{}
	for _, p := range allProcs() {
		byParent[p.parent] = append(byParent[p.parent], p)
	}
	return func(pid int) []proc { return byParent[pid] }
}
