package changes

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
)

// A node is a folder of the snapshot.
type node struct {
	path    string
	states  map[string]*State // of all that is in it, folders too
	folders map[string]*node
	watch   int32 //nolint:unused // Only Linux watches folders.
	isGone  bool
}

func newNode(path string) *node { return &node{path: path, states: map[string]*State{}} }

func (n *node) addFolder(name string) *node {
	if n.folders == nil {
		n.folders = map[string]*node{}
	}
	n.folders[name] = newNode(join(n.path, name))
	return n.folders[name]
}

// each visits all that is below n, and a folder before what is in it.
func (n *node) each(visit func(n *node, name string, s *State)) {
	for name, s := range n.states {
		visit(n, name, s)
	}
	for _, below := range n.folders {
		below.each(visit)
	}
}

// places are names, by their folders.
type places map[*node]map[string]bool

// A tree is the snapshot of a workspace: what was there at the last look.
type tree struct {
	root     string
	top      *node
	rootInfo fs.FileInfo
	events   *events
	count    int
	maxCount int

	leftOut   map[string]bool // folded paths; true for a hidden one, and false for one of our own
	scratch   string          // the folded path that the names of helpers' scratch folders start with, or ""
	unwatched map[string]bool // the rebuilt folders and hidden paths that are there
	examples  []string        // the first of those; nil when that must be worked out again

	// These two last for one look.
	found    func(Entry)
	mustWalk bool
}

func (t *tree) isTooLarge() bool { return t.count > t.maxCount }

// node returns the folder at path, or nil.
func (t *tree) node(path string) *node {
	n := t.top
	for name := range strings.SplitSeq(path, "/") {
		if n != nil && name != "" {
			n = n.folders[name]
		}
	}
	return n
}

func (t *tree) state(path string) *State {
	if n := t.node(parent(path)); n != nil {
		return n.states[baseName(path)]
	}
	return nil
}

// recall adds a line of the index.
func (t *tree) recall(e Entry) {
	n, name := t.node(parent(e.Path)), strings.Clone(baseName(e.Path))
	if n == nil || name == "" || e.before == nil || t.leavesOut(e.Path) {
		return
	}
	t.set(n, name, e.before)
}

// look brings the snapshot up to date, and gives found each state that it replaces. The new ones have no sums.
// It returns an error if the workspace is there but cannot be read.
func (t *tree) look(found func(Entry)) error {
	named, mustWalk := t.events.take()
	info, _ := os.Lstat(t.root)
	t.found, t.mustWalk = found, mustWalk || !os.SameFile(info, t.rootInfo)
	t.rootInfo = info
	c := cursor{root: t.root}
	defer c.close()
	defer func() { t.found = nil }() // It holds all that was found.
	for _, n := range slices.SortedFunc(maps.Keys(named), func(a, b *node) int { return cmp.Compare(a.path, b.path) }) {
		names := named[n]
		if len(n.states) == 0 && n != t.top && !n.isGone { // It may have become a virtualenv.
			n, names = t.node(parent(n.path)), map[string]bool{baseName(n.path): true}
		}
		if dir, err := c.folder(n.path); err == nil && !n.isGone {
			for name := range names {
				t.visit(n, dir, name, true)
			}
		}
	}
	if !t.mustWalk {
		return nil
	}
	dir, err := c.folder("")
	if isGone(err) {
		t.empty(t.top)
		return nil
	} else if err == nil {
		t.walk(t.top, dir)
	}
	return err
}

// walk leaves the snapshot of a folder that cannot be listed as it is.
func (t *tree) walk(n *node, dir *os.Root) {
	t.events.watch(n, filepath.Join(t.root, n.path))
	names, err := namesIn(dir)
	if err != nil {
		return
	}
	slices.Sort(names)
	for name := range n.states {
		if _, isThere := slices.BinarySearch(names, name); !isThere {
			t.set(n, name, nil)
		}
	}
	for _, name := range names {
		t.visit(n, dir, name, false)
	}
}

// visit looks at name, and at all that is below it. A file that has had an event is read again, whatever its times say.
func (t *tree) visit(n *node, dir *os.Root, name string, hadEvent bool) {
	if t.isTooLarge() {
		return
	}
	path, old := join(n.path, name), n.states[name]
	now, info, err := stateIn(dir, name)
	if t.leavesOut(path) {
		t.setUnwatched(path, err == nil && t.leftOut[fold(path)])
		return
	} else if err != nil {
		if isGone(err) {
			t.set(n, name, nil)
		}
		return
	}
	var below *os.Root
	if now.is(folder) {
		if below, _ = dir.OpenRoot(name); below != nil {
			defer below.Close()
		}
		// A folder with files that we know stays tracked, whatever is put into it.
		if known := n.folders[name]; (known == nil || len(known.states) == 0) && isRebuilt(path, below) {
			now.kind = rebuilt
		}
	} else if now.is(file) && systemFacts(info).links > 1 && t.events.watchLinked(filepath.Join(t.root, path)) {
		t.mustWalk = true
	}
	if !old.untouched(now) || now.is(file) && (hadEvent || old.unsure) {
		t.set(n, name, now)
	}
	if now.is(folder) && below != nil {
		t.walk(n.folders[name], below)
	}
}

// set replaces the state of name.
func (t *tree) set(n *node, name string, now *State) {
	path, old := join(n.path, name), n.states[name]
	switch below := n.folders[name]; {
	case below != nil && !now.is(folder):
		t.empty(below)
		t.events.forget(below)
		below.isGone = true
		delete(n.folders, name)
	case below == nil && now.is(folder):
		n.addFolder(name)
	}
	t.count -= len(n.states)
	if n.states[name] = now; now == nil {
		delete(n.states, name)
	}
	if t.count += len(n.states); t.count == largeTree {
		collectSooner()
	}
	t.setUnwatched(path, now.is(rebuilt))
	if old != now && (!now.is(rebuilt) || old != nil && !old.is(folder)) { // What a tool builds is no news.
		t.found(Entry{path, old, now})
	}
}

// largeTree is the count from which the snapshot is most of the program's memory. Go would let garbage double that.
const largeTree = 50_000

var collectSooner = sync.OnceFunc(func() { debug.SetGCPercent(25) })

func (t *tree) empty(n *node) {
	for name := range n.states {
		t.set(n, name, nil)
	}
}

// tempPrefix starts the name of a file that an undo is writing.
const tempPrefix = ".shellhelper-undo-"

func (t *tree) leavesOut(path string) bool {
	const scratchSuffix = 12
	path = fold(path)
	_, isListed := t.leftOut[path]
	return isListed || strings.HasPrefix(baseName(path), tempPrefix) ||
		t.scratch != "" && strings.HasPrefix(path, t.scratch) && len(path) == len(t.scratch)+scratchSuffix && parent(path) == parent(t.scratch)
}

// isRebuilt reports whether a tool can make the folder again. dir is nil if it cannot be opened.
func isRebuilt(path string, dir *os.Root) bool {
	if gitFolder(path+"/") != "" {
		return false
	}
	has := func(name string) bool {
		info, err := dir.Lstat(name)
		return err == nil && info.Mode().IsRegular()
	}
	name := baseName(path)
	// Someone may have made a project's own folder into a virtualenv.
	return name == "node_modules" || name == "__pycache__" || dir != nil && (has("pyvenv.cfg") || has("CACHEDIR.TAG")) && !isRepository(dir)
}

func isRepository(dir *os.Root) bool {
	info, err := dir.Lstat(".git")
	return err == nil && info.IsDir()
}

func (t *tree) setUnwatched(path string, isUnwatched bool) {
	if t.unwatched[path] != isUnwatched {
		if t.unwatched[path], t.examples = true, nil; !isUnwatched {
			delete(t.unwatched, path)
		}
	}
}

// firstUnwatched returns a few of the paths in which a change is not seen, those nearest the top first.
func (t *tree) firstUnwatched() []string {
	if t.examples == nil && len(t.unwatched) > 0 {
		rank := func(path string) int { return strings.Count(path, "/") + strings.Count(path, "cache") }
		all := slices.SortedFunc(maps.Keys(t.unwatched), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
		t.examples = all[:min(len(all), 3)]
	}
	return t.examples
}
