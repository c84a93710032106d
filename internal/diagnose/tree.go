package diagnose

import (
	"slices"
	"time"
)

// A tree is a sample in which nothing runs, with what is needed to tell its inside from its outside.
type tree struct {
	Sample
	printed *printout
	dumps   map[int]Knot
	looper  int // a member that has slept again and again
	members map[int]Process
	parents map[int]bool
	holders map[end][]int
}

// An end is a file, or one side of a pipe.
type end struct {
	id     string
	writes bool
}

func newTree(s Sample, printed *printout, dumps map[int]Knot) tree {
	t := tree{Sample: s, printed: printed, dumps: dumps, members: map[int]Process{}, parents: map[int]bool{}, holders: map[end][]int{}}
	for _, p := range s.Processes {
		t.members[p.PID], t.parents[p.Parent] = p, true
		for _, f := range p.Files {
			t.holders[end{f.ID, f.Writes}] = append(t.holders[end{f.ID, f.Writes}], p.PID)
		}
	}
	return t
}

// across returns the members that hold the other end of a pipe or a socket, or the lock on a file.
func (t tree) across(f File) []int {
	switch holder, locked := t.Locks[f.ID]; {
	case locked:
		return []int{holder}
	case f.Kind == Pipe:
		return t.holders[end{f.ID, !f.Writes}]
	case f.Far != "":
		return t.holders[end{id: f.Far}]
	}
	return nil
}

// isPeer reports whether f is a socket that leads out of the tree.
func (t tree) isPeer(f File) bool {
	return (f.Kind == Connection || f.Kind == UnixSocket && f.Far != "") && len(t.across(f)) == 0
}

// isInner reports whether only the tree itself could make f ready. Anyone can open a pipe that has a name.
func (t tree) isInner(f File) bool {
	return f.Kind == Event || len(t.across(f)) > 0 && (f.Kind != Pipe || f.Name == "")
}

// isOpen reports whether p has a time limit, or waits for something that the tree itself does not decide.
func (t tree) isOpen(p Process) bool {
	return !t.dumps[p.PID].AllWait && (p.Alarm || slices.ContainsFunc(p.Threads, func(w Wait) bool {
		return w.isTimed() || !slices.Contains([]WaitKind{Child, Signal, Futex, FileLock, Read, Write, EventLoop}, w.Kind) ||
			slices.ContainsFunc(w.On, func(f File) bool { return !t.isInner(f) })
	}))
}

// isHelper reports whether p only serves another member: one above it that listens or watches, or one that it reads from.
func (t tree) isHelper(p Process) bool {
	for above, found := t.members[p.Parent]; found; above, found = t.members[above.Parent] {
		if above.holds(Listener) || above.holds(Watcher) {
			return true
		}
	}
	return slices.ContainsFunc(p.awaited(Pipe, UnixSocket), func(f File) bool {
		return slices.ContainsFunc(t.across(f), func(pid int) bool { return pid != p.PID })
	})
}

// request returns a member that waits for an answer from one of the tree's own listeners, and that connection.
// A server that has named its address may keep idle connections to itself, so there the question must be plain.
func (t tree) request() (client Process, connection []File) {
	var listeners []File
	for _, p := range t.Processes {
		listeners = append(listeners, ofKind(p.Files, Listener)...)
	}
	for _, p := range t.Processes {
		for _, w := range p.Threads {
			for _, f := range those(w.On, func(f File) bool { return f.Far != "" && t.isInner(f) }) {
				i := slices.IndexFunc(listeners, func(l File) bool { return l.Port == f.FarPort && (l.Port != 0 || l.Name == f.Name) })
				if i >= 0 && (t.Traffic[f.ID].Asked || w.Kind != EventLoop && len(w.On) == 1 || !t.printed.names(listeners[i])) {
					return p, []File{f}
				}
			}
		}
	}
	return Process{}, nil
}

// leftHolder returns an orphan that keeps the shell's pipeline from ending, since only orphans can still write to it.
func (t tree) leftHolder() Process {
	root := func(pid int) Process {
		for t.members[t.members[pid].Parent].PID != 0 {
			pid = t.members[pid].Parent
		}
		return t.members[pid]
	}
	isOrphan := func(pid int) bool {
		return t.any(func(p Process) bool { return p.Start < root(pid).Start })
	}
	for _, p := range t.Processes {
		if t.Partial || !awaitsOnlyData(p) || !p.waitsIn(Read) || len(p.Threads[0].On) != 1 || isOrphan(p.PID) {
			continue
		}
		f := p.Threads[0].On[0]
		if writers := t.across(f); f.Kind == Pipe && len(writers) > 0 && len(those(writers, isOrphan)) == len(writers) {
			return root(writers[0])
		}
	}
	return Process{}
}

// nextTimer returns the longest time limit under limit, which may be what ends the command. A server's loop and its
// runtime have many timers, so beside a plain finding only a long one of another thread counts.
func nextTimer(processes []Process, f finding, limit time.Duration) (longest time.Duration) {
	for _, p := range processes {
		for _, w := range p.Threads {
			isServers := w.Timer < minDue || slices.ContainsFunc(w.On, func(f File) bool { return f.Kind == Listener || f.Kind == Watcher })
			if w.Timer < limit && (!f.plain || !isServers) {
				longest = max(longest, w.Timer)
			}
		}
	}
	return longest
}
