package changes

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
)

// Options say what to track. Their paths are absolute.
type Options struct {
	Root   string
	Home   string // the store's; "" for none
	Limit  int64  // the most bytes in the whole store
	Hidden []string
	Own    []string // the files that we write ourselves
	// OnStore, if it is set, is called each time that the store's folders have been made.
	OnStore func()

	maxCount int // for tests; 0 is outcome.MaxTracked
}

// A Tracker follows one workspace. None of its methods waits for a disk beyond its time.
type Tracker struct {
	options Options
	store   *diskStore
	saver   saver
	off     atomic.Int32 // an outcome.Untracked
	isReady atomic.Bool  // the first look is over
	ending  sync.WaitGroup

	// turn guards the tree, the sums of its states, and the entries of spans. It is held while the workspace is read.
	turn    sync.Mutex
	tree    *tree
	losses  int
	expired time.Time

	mu       sync.Mutex // guards the rest, and is never held while the workspace is read
	spans    []*Span
	presence *presence
}

// Open starts to read the workspace and to save its files. The caller must Close the tracker.
func Open(o Options) *Tracker {
	t := &Tracker{options: o}
	t.saver.tracker = t
	t.turn.Lock()
	t.saver.start(func() {
		defer t.turn.Unlock()
		t.setUp()
	})
	return t
}

// Off returns why nothing is tracked, or 0.
func (t *Tracker) Off() outcome.Untracked { return outcome.Untracked(t.off.Load()) }

// turnOff needs the turn.
func (t *Tracker) turnOff(why outcome.Untracked) {
	t.off.CompareAndSwap(0, int32(why))
	if t.tree != nil {
		t.tree.events.close()
		t.tree = nil
	}
	t.saver.letGo(func(string, *State) bool { return false })
}

func (t *Tracker) setUp() {
	o := t.options
	root := platform.Resolve(o.Root)
	if why := o.whyNot(root); why != 0 {
		t.turnOff(why)
		return
	}
	t.store, t.tree = storeOf(o.Home, root, o.Limit), o.newTree(root)
	t.store.budget.beforeTrim = t.saver.writeIndex
	t.saver.canHold = canHold(root)
	t.store.readIndex(t.tree.recall)
	switch {
	case t.tree.look(func(Entry) {}) != nil:
		t.turnOff(outcome.Unreadable)
	case t.tree.isTooLarge():
		t.turnOff(outcome.TooManyFiles)
	default:
		t.enterStore()
		t.isReady.Store(true)
		t.checkStore()
	}
}

// whyNot returns 0 if the workspace at root may be tracked.
func (o Options) whyNot(root string) outcome.Untracked {
	home := platform.Resolve(os.Getenv(platform.Home))
	holds := func(dir string) bool {
		_, found := Within(platform.Resolve(dir), root)
		return found
	}
	switch name := fold(filepath.Base(root)); {
	case !filepath.IsAbs(root):
		return outcome.Unreadable
	case root == filepath.Dir(root):
		return outcome.InRoot
	case fold(root) == fold(home), root == filepath.Dir(home) && (name == "home" || name == "users"):
		return outcome.InHome
	case holds(o.Home) || slices.ContainsFunc(o.Hidden, holds):
		return outcome.InHidden
	}
	return 0
}

func (o Options) newTree(root string) *tree {
	t := &tree{
		root: root, top: newNode(""), events: newEvents(), maxCount: o.maxCount,
		leftOut: map[string]bool{}, unwatched: map[string]bool{}, found: func(Entry) {},
	}
	if t.maxCount == 0 {
		t.maxCount = outcome.MaxTracked
	}
	for i, full := range slices.Concat(o.Hidden, o.Own, []string{o.Home}) {
		// A link is left out, and so is what it leads to.
		for _, full := range []string{filepath.Join(platform.Resolve(filepath.Dir(full)), filepath.Base(full)), platform.Resolve(full)} {
			if path, found := Within(root, full); found {
				t.leftOut[fold(path)] = i < len(o.Hidden)
			}
		}
	}
	if temp, found := Within(root, platform.Resolve(os.TempDir())); found {
		t.scratch = fold(join(temp, "shellhelper-"))
	}
	return t
}

// enterStore needs the turn. Without a store, changes are still reported.
func (t *Tracker) enterStore() {
	if t.store.create(t.tree.root) == nil && t.options.OnStore != nil {
		t.options.OnStore()
	}
	p := t.store.enter()
	t.mu.Lock()
	if t.presence != nil {
		_ = t.presence.file.Close()
	}
	t.presence = p
	p.setRunning(len(t.spans) > 0)
	t.mu.Unlock()
	t.store.refresh()
	t.losses = t.store.countLosses()
	t.saver.addAll()
}

// checkStore saves again what has gone from the store, as when the user clears the cache. It needs the turn.
func (t *Tracker) checkStore() {
	switch losses := t.store.countLosses(); {
	case t.presence.file != nil && !t.presence.isThere():
		t.enterStore()
	case losses != t.losses || t.saver.shouldRetry():
		t.losses = losses
		t.saver.addAll()
	}
	if time.Since(t.expired) > time.Hour {
		t.expired = time.Now()
		t.ending.Go(func() {
			<-t.saver.idle()
			t.store.expire()
		})
	}
}

// readTime bounds the reading of changed files in one look. The rest are judged by their sizes and times.
const readTime = 500 * time.Millisecond

// look gives what has changed to the spans that may have changed it. It needs the turn. ending may be nil.
func (t *Tracker) look(ending *Span) {
	var found []Entry
	_ = t.tree.look(func(e Entry) { found = append(found, e) }) // It may be readable again later.
	if t.tree.isTooLarge() {
		t.turnOff(outcome.TooManyFiles)
		return
	} else if len(found) == 0 {
		return
	}
	spans := t.suspects(ending)
	t.readContents(found, len(spans) > 0)
	t.saver.add(found)
	for _, s := range spans {
		if len(spans) == 1 && len(s.entries) == 0 { // It may be all of the workspace, so it is not copied.
			s.entries = merge(found, nil)
		} else {
			s.entries = merge(s.entries, found)
		}
	}
	t.releaseFiles()
}

// suspects returns the spans that get a change. A job gets only what no call can have done, or else
// to undo a server would take back all the work that was done while it ran.
func (t *Tracker) suspects(ending *Span) []*Span {
	t.mu.Lock()
	defer t.mu.Unlock()
	hasCall := slices.ContainsFunc(t.spans, func(s *Span) bool { return !s.isJob })
	return slices.DeleteFunc(slices.Clone(t.spans), func(s *Span) bool { return hasCall && s.isJob && s != ending })
}

// readContents fills in the sums of the files that changed, if isWanted. Otherwise the saver does, as it copies them.
func (t *Tracker) readContents(found []Entry, isWanted bool) {
	c := cursor{root: t.tree.root}
	defer c.close()
	until := time.Now().Add(readTime)
	// Those that kept their size come first, since only their content can tell whether they changed.
	for _, keptSize := range []bool{true, false} {
		for _, e := range found {
			if !e.after.is(file) || keptSize != (e.before.is(file) && e.before.size == e.after.size) {
				continue
			}
			if e.after.size <= maxCopy {
				if !isWanted || time.Now().After(until) {
					continue
				}
				if dir, err := c.folder(parent(e.Path)); err == nil {
					e.after.read(dir, e.Path)
				}
			}
			if !e.after.sum.known() && keptSize && e.before.mark == e.after.mark {
				e.after.sum, e.after.detail = e.before.sum, e.before.detail
			}
		}
	}
}

// releaseFiles closes the held files that neither the workspace nor a span has any more. It needs the turn.
func (t *Tracker) releaseFiles() {
	t.mu.Lock()
	spans := slices.Clone(t.spans)
	t.mu.Unlock()
	t.saver.letGo(func(path string, s *State) bool {
		return t.tree != nil && t.tree.state(path) == s || slices.ContainsFunc(spans, func(span *Span) bool {
			e, _ := find(span.entries, path)
			return e.before == s
		})
	})
}

// closeTime bounds the wait for a deleted file that a reply has promised to save.
const closeTime = 20 * time.Second

// Close writes down what it knows, so that the next start copies nothing. Every span must have ended.
func (t *Tracker) Close() {
	t.saver.stop()
	limit := time.Second
	if t.saver.rescues.Load() > 0 {
		limit = closeTime
	}
	ioqueue.Within(limit, func() bool {
		<-t.saver.idle()
		t.saver.writeIndex()
		t.ending.Wait()
		t.turn.Lock()
		defer t.turn.Unlock()
		t.turnOff(outcome.Unreadable)
		if t.presence != nil {
			t.presence.setRunning(false)
			_ = t.presence.file.Close()
		}
		return true
	})
}
