//go:build unix

package proc

import (
	"os"
	"slices"
	"sync"
)

// A Scope is the set of processes that belong to one command.
type Scope struct {
	// Child is the pid of a member that this process has started and not yet reaped, or 0. It is
	// listed even if the table does not show it.
	Child int

	roots func(*table) []Process
	seen  func(Process) // may be nil
}

// Below returns the descendants of a subreaper. With choose, it takes only those children that
// choose returns, and their descendants. choose calls list to get them all.
func Below(parent int, choose func(list func() []Process) []Process) *Scope {
	return &Scope{roots: func(t *table) []Process {
		if choose == nil {
			return t.children(parent)
		}
		return choose(func() []Process { return t.children(parent) })
	}}
}

// Traced returns a tree that no subreaper holds: the members of a session, and whatever was once
// seen to descend from them.
func Traced(session int) *Scope {
	t := &trace{session: session, known: map[Identity]bool{}}
	return &Scope{roots: t.roots, seen: t.remember}
}

// Roots returns the members whose parent is not one, zombies included.
func (s *Scope) Roots() []Process { return s.roots(&table{}) }

// Walk visits each living member, parents first, until visit returns false.
func (s *Scope) Walk(visit func(Process) bool) {
	var t table
	queue := s.roots(&t)
	if s.Child != 0 && !slices.ContainsFunc(queue, func(p Process) bool { return p.PID == s.Child }) {
		queue = slices.Insert(queue, 0, hidden(s.Child, os.Getpid()))
	}
	for ; len(queue) > 0; queue = queue[1:] {
		p := queue[0]
		if p.Zombie {
			continue
		}
		if s.seen != nil {
			s.seen(p)
		}
		if !visit(p) {
			return
		}
		if !p.Hidden {
			queue = append(queue, t.children(p.PID)...)
		}
	}
}

// Empty reports whether no living member can be seen.
func (s *Scope) Empty() bool { return len(s.List(1)) == 0 }

type trace struct {
	session int
	mu      sync.Mutex // guards known
	known   map[Identity]bool
}

func (t *trace) remember(p Process) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.known[p.Identity] = true
}

func (t *trace) roots(table *table) []Process {
	t.mu.Lock()
	defer t.mu.Unlock()
	members := slices.DeleteFunc(slices.Clone(table.rows()), func(p Process) bool {
		return !t.known[p.Identity] && (t.session <= 1 || p.Session != t.session)
	})
	pids := map[int]bool{}
	for _, p := range members {
		pids[p.PID] = true
	}
	return slices.DeleteFunc(members, func(p Process) bool { return pids[p.Parent] })
}

// A table serves one walk. It reads all the system's processes at most once, and only if it must,
// because that cost grows with the machine's other work.
type table struct {
	all      []Process
	byParent map[int][]Process
}

func (t *table) rows() []Process {
	if t.byParent == nil {
		t.all, t.byParent = all(), map[int][]Process{}
		for _, p := range t.all {
			t.byParent[p.Parent] = append(t.byParent[p.Parent], p)
		}
	}
	return t.all
}

func (t *table) children(pid int) []Process {
	if children, listed := listChildren(pid); listed {
		return children
	}
	t.rows()
	return t.byParent[pid]
}
