package changes

import (
	"cmp"
	"os"
	"slices"
)

// A large file that has no copy is held open. That costs nothing, and lets it be saved after it is deleted.

// maxHeld bounds the descriptors that are used for that.
const maxHeld = 512

type heldFile struct {
	*os.File
	path string
}

// holdLargeFiles needs the turn, like the other methods in this file. The largest come first, since they are copied last.
func (s *saver) holdLargeFiles() {
	t := s.tracker
	var paths []string
	for path, state := range s.large {
		if _, isHeld := s.held[state]; s.canHold && !isHeld && state.size <= t.options.Limit && !t.store.has(state.sum) {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return
	} else if s.held == nil {
		s.held = map[*State]heldFile{}
	}
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(s.large[b].size, s.large[a].size) })
	c := cursor{root: t.tree.root}
	defer c.close()
	// A deleted file takes its space for as long as it is held, and a command may need that.
	spare := spareSpace(t.tree.root, true) / 2
	for state := range s.held {
		spare -= state.size
	}
	for _, path := range paths {
		state := s.large[path]
		dir, err := c.folder(parent(path))
		if err != nil || state.size > spare || len(s.held) == maxHeld {
			continue
		}
		if f, err := openUntouched(dir, baseName(path), state); err == nil {
			s.held[state], spare = heldFile{f, path}, spare-state.size
		}
	}
}

// letGo closes the files that are saved, or are not needed.
func (s *saver) letGo(isNeeded func(path string, s *State) bool) {
	for state, f := range s.held {
		if !isNeeded(f.path, state) || s.tracker.store.has(state.sum) {
			_ = f.Close()
			delete(s.held, state)
		}
	}
}

// rescue saves the held files that c deleted or replaced. It calls tell once they have room, and again
// when it is done. It gives up the turn while it copies.
func (s *saver) rescue(c *Change, tell func(promised map[*State]heldFile)) {
	t := s.tracker
	var lost []*State
	for _, e := range c.entries {
		if f, isHeld := s.held[e.before]; isHeld && e.losesContent() && e.before.isStill(f.File) {
			lost = append(lost, e.before)
		}
	}
	if len(lost) == 0 {
		return
	}
	s.rescues.Add(1)
	defer s.rescues.Add(-1)
	slices.SortFunc(lost, func(a, b *State) int { return cmp.Compare(a.size, b.size) })
	files, seen := map[*State]heldFile{}, map[*State]*State{}
	for _, state := range lost {
		files[state], seen[state] = s.held[state], new(*state)
		defer files[state].Close()
		delete(s.held, state)
	}
	t.turn.Unlock()
	unlock, err := t.store.lockUndo() // An undo that comes at once must wait for the copies.
	if err == nil {
		defer unlock()
	}
	promised, size := map[*State]heldFile{}, int64(0)
	for _, state := range lost {
		if size += state.size + overhead; t.store.makeRoom(size, true) != nil {
			break
		}
		promised[state] = files[state]
	}
	t.turn.Lock()
	tell(promised)
	t.turn.Unlock()
	for state, f := range promised {
		_ = t.store.addContents(func(b *batch) error { return copyFile(b, f.File, f.path, seen[state]) })
	}
	t.turn.Lock()
	for state := range promised {
		state.sum, state.detail = seen[state].sum, seen[state].detail
	}
	if t.store.write(c) == nil {
		tell(nil)
	}
}
