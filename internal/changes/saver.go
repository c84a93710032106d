package changes

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxCopy is the size above which a file is not read while it can be held open.
	maxCopy = 64 << 20
	// maxRead bounds what is read of a workspace only to know its contents, without saving them.
	maxRead = 1 << 30
	// overhead is about what a saved file takes in the table and the index.
	overhead = 200
	// A chunk is what is saved under one lock.
	chunkFiles, chunkBytes = 512, 8 << 20
	// retryTime is how long after a failure the files that are not saved are tried again.
	retryTime = time.Minute
)

// A task is a file that may need saving.
type task struct {
	dir, name string
	state     *State
	isNew     bool // it has changed since the first look
}

// A saver copies the files of the snapshot to the store, behind the commands' backs. Its goroutine
// runs while there are tasks.
type saver struct {
	tracker *Tracker
	canHold bool
	rescues atomic.Int32

	// These are under the tracker's turn.
	tasks      []task
	large      map[string]*State // by path
	held       map[*State]heldFile
	smallBytes int64 // what the other files took at the last count
	readBytes  int64
	unindexed  int64 // the bytes that were saved since the index was written
	isIndexed  bool  // the index is as the snapshot
	retryAt    time.Time

	// These belong to its goroutine. They keep a full store from being measured over and over.
	refusedSize  int64
	refusedUntil time.Time

	mu        sync.Mutex
	busy      chan struct{} // closed when the goroutine ends; nil while there is none
	hasNews   bool
	mustTrim  bool
	isStopped bool
}

// step is a size that is small beside the limit.
func (s *saver) step() int64 { return cmp.Or(s.tracker.options.Limit/16, chunkBytes) }

// isLarge reports whether a file is held open until it is saved.
func (s *saver) isLarge(state *State) bool { return state.size >= min(1<<20, s.step()) }

// share is the most that the files of the workspace take, so that their earlier contents have room.
func (s *saver) share() int64 { return s.tracker.options.Limit / 4 * 3 }

// start runs first, and then the tasks.
func (s *saver) start(first func()) {
	s.busy, s.hasNews = make(chan struct{}), true
	go func() {
		first()
		s.work()
	}()
}

func (s *saver) wake(mustTrim bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hasNews, s.mustTrim = true, s.mustTrim || mustTrim; s.busy == nil && !s.isStopped {
		s.busy = make(chan struct{})
		go s.work()
	}
}

func (s *saver) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isStopped = true
}

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// idle returns a channel that is closed when there is nothing left to save.
func (s *saver) idle() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.busy, closedChannel)
}

func (s *saver) await(until time.Time) {
	if idle := s.idle(); idle != closedChannel {
		select {
		case <-idle:
		case <-time.After(time.Until(until)):
		}
	}
}

func (s *saver) work() {
	for hasMore := false; ; {
		s.mu.Lock()
		mustTrim, isOver := s.mustTrim, s.isStopped || !s.hasNews && !hasMore
		if s.hasNews, s.mustTrim = false, false; isOver {
			close(s.busy)
			s.busy = nil
		}
		s.mu.Unlock()
		if mustTrim {
			s.makeRoom(0)
		}
		if isOver {
			return
		}
		hasMore = s.saveChunk()
	}
}

// addAll needs the turn, like add and shouldRetry.
func (s *saver) addAll() {
	tree := s.tracker.tree
	s.tasks, s.large, s.smallBytes, s.readBytes, s.retryAt, s.isIndexed = nil, map[string]*State{}, 0, 0, time.Time{}, false
	tree.top.each(func(n *node, name string, state *State) {
		s.addTask(task{n.path, name, state, false}, s.tracker.store.has(state.sum))
	})
	s.schedule()
}

func (s *saver) add(found []Entry) {
	for _, e := range found {
		wasSaved := e.before.is(file) && s.tracker.store.has(e.before.sum)
		if wasSaved && !s.isLarge(e.before) {
			s.smallBytes -= e.before.size + overhead
		}
		delete(s.large, e.Path)
		s.addTask(task{parent(e.Path), baseName(e.Path), e.after, true}, wasSaved && e.after.is(file) && e.after.sum == e.before.sum)
	}
	s.isIndexed = false
	s.schedule()
}

func (s *saver) addTask(t task, isSaved bool) {
	if !t.state.is(file) {
		return
	}
	if s.isLarge(t.state) {
		s.large[join(t.dir, t.name)] = t.state
	} else if isSaved {
		s.smallBytes += t.state.size + overhead
	}
	if !isSaved {
		s.tasks = append(s.tasks, t)
	}
}

// schedule puts first what people write, and last the large files, which are safe from deletion meanwhile.
func (s *saver) schedule() {
	if len(s.tasks) == 0 {
		return
	}
	rank := func(t task) int64 {
		if s.isLarge(t.state) {
			return 2 + t.state.size
		} else if baseName(t.dir) == ".git" || gitFolder(t.dir) != "" {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(s.tasks, func(a, b task) int { return cmp.Compare(rank(a), rank(b)) })
	s.holdLargeFiles()
	s.wake(false)
}

func (s *saver) shouldRetry() bool { return !s.retryAt.IsZero() && time.Now().After(s.retryAt) }

// A piece is a task that is being done. It works on a copy of the state, since it runs without the turn.
type piece struct {
	task
	seen     State
	isToSave bool // otherwise it is only read
}

// nextChunk needs the turn.
func (s *saver) nextChunk() (chunk []piece, size int64) {
	tree, store := s.tracker.tree, s.tracker.store
	taken := s.smallBytes
	for _, state := range s.large {
		if store.has(state.sum) {
			taken += state.size
		}
	}
	for read := int64(0); len(s.tasks) > 0 && len(chunk) < chunkFiles && read <= min(chunkBytes, s.step()); {
		t := s.tasks[0]
		if s.tasks = s.tasks[1:]; tree.state(join(t.dir, t.name)) != t.state {
			continue
		}
		cost := t.state.size + overhead
		p := piece{task: t, seen: *t.state, isToSave: taken+size+cost <= s.share() && (t.state.size <= maxCopy || !s.canHold)}
		// A small file that is being worked on may use what is left of the whole limit.
		p.isToSave = p.isToSave || t.isNew && !s.isLarge(t.state)
		switch {
		case store.has(t.state.sum):
			p.isToSave, size = true, size+rowSize
		case p.isToSave:
			size += cost
		case t.state.sum.known() || t.state.size > maxCopy || s.readBytes > maxRead:
			continue
		default:
			s.readBytes += t.state.size
		}
		chunk, read = append(chunk, p), read+t.state.size
	}
	if len(s.tasks) == 0 {
		s.tasks = nil
	}
	return chunk, size
}

// saveChunk reports whether tasks are left.
func (s *saver) saveChunk() bool {
	t := s.tracker
	t.turn.Lock()
	if t.tree == nil {
		t.turn.Unlock()
		return false
	}
	root := t.tree.root
	chunk, size := s.nextChunk()
	t.turn.Unlock()

	c := cursor{root: root}
	defer c.close()
	hasFailed := size > 0 && (!s.makeRoom(size) || t.store.addContents(func(b *batch) error { return copyChunk(b, &c, chunk) }) != nil)
	for i := range chunk {
		if p := &chunk[i]; !p.seen.sum.known() && p.seen.size <= maxCopy {
			if dir, err := c.folder(p.dir); err == nil {
				p.seen.read(dir, join(p.dir, p.name))
			}
		}
	}

	t.turn.Lock()
	for _, p := range chunk {
		if p.state.sum, p.state.detail = p.seen.sum, p.seen.detail; t.store.has(p.seen.sum) && !s.isLarge(p.state) {
			s.smallBytes += p.seen.size + overhead
		}
	}
	if hasFailed {
		s.retryAt = time.Now().Add(retryTime)
	} else {
		s.unindexed += size
	}
	s.isIndexed = s.isIndexed && len(chunk) == 0
	t.releaseFiles()
	hasMore, isFarBehind := len(s.tasks) > 0, s.unindexed > min(chunkBytes*8, s.step())
	t.turn.Unlock()
	if !hasMore && isFarBehind {
		s.writeIndex()
	}
	return hasMore
}

// copyChunk passes over the files that cannot be read, or have changed again.
func copyChunk(b *batch, c *cursor, chunk []piece) error {
	for i := range chunk {
		p := &chunk[i]
		if !p.isToSave || b.renew(p.seen.sum, p.seen.size) {
			continue
		}
		dir, err := c.folder(p.dir)
		if err != nil {
			continue
		}
		if f, err := openUntouched(dir, p.name, &p.seen); err == nil {
			err = errors.Join(copyFile(b, f, join(p.dir, p.name), &p.seen), f.Close())
			if isDiskFull(err) {
				return err
			}
		}
	}
	return nil
}

// copyFile adds the content of f, of which s was taken, and fills in the sum and the detail.
func copyFile(b *batch, f *os.File, path string, s *State) error {
	sum, err := b.add(io.NewSectionReader(f, 0, s.size), s.size, func(sum Sum) bool { return s.isStill(f) && (sum == s.sum || !s.sum.known()) })
	if err == nil {
		s.sum, s.detail = sum, gist(path, f, s.size)
	}
	return err
}

func (s *saver) makeRoom(size int64) bool {
	began := time.Now()
	if size >= s.refusedSize && began.Before(s.refusedUntil) {
		return false
	}
	err := s.tracker.store.makeRoom(size, true)
	if err != nil {
		s.refusedSize, s.refusedUntil = size, time.Now().Add(10*time.Since(began))
	}
	return err == nil
}

// writeIndex lists the folders and the saved files. That keeps their contents from a sweep, and lets the next start skip them.
func (s *saver) writeIndex() {
	t := s.tracker
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.tree == nil || t.options.Limit == 0 || s.isIndexed {
		return
	}
	t.mu.Lock()
	spans := slices.Clone(t.spans)
	t.mu.Unlock()
	path, now := t.store.path(indexFile), time.Now()
	err := replaceFile(path, func(to io.Writer) error {
		w := bufio.NewWriterSize(to, 64<<10)
		t.tree.top.each(func(n *node, name string, state *State) {
			if state.is(folder) || t.store.has(state.sum) {
				writeLine(w, join(n.path, name), state)
			}
		})
		for _, span := range spans {
			for _, e := range span.entries {
				if e.losesContent() {
					writeLine(w, "", e.before)
				}
			}
		}
		return w.Flush()
	})
	if err == nil {
		_ = os.Chtimes(path, now, now) // The disk's own clock is coarser than the one in the table.
		s.isIndexed, s.unindexed = !slices.ContainsFunc(spans, func(span *Span) bool { return len(span.entries) > 0 }), 0
	}
}
