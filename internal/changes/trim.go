package changes

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

var (
	errOverLimit = errors.New("max_undo leaves no room for it")
	errDiskFull  = errors.New("the disk is full")
)

const sweepTime = 24 * time.Hour

// forever is until when a thing is needed that may not go to make room.
const forever = math.MaxInt64

// A budget spares most writes a measuring of the store.
type budget struct {
	mu    sync.Mutex
	left  int64
	until time.Time
	// beforeTrim, if it is set, brings the workspace's index up to date.
	beforeTrim func()
}

func (b *budget) spend(size int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left -= size
}

func (b *budget) covers(size int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return size <= b.left && time.Now().Before(b.until)
}

func (b *budget) set(left int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.left, b.until = left, time.Now().Add(10*time.Second)
}

// spareSpace returns the free bytes of dir's disk, less a reserve of a twentieth of it, up to 1 GiB.
func spareSpace(dir string, keepReserve bool) int64 {
	free, total := diskSpace(dir)
	switch {
	case total == 0:
		return math.MaxInt64 / 2
	case keepReserve:
		return free - min(total/20, 1<<30)
	}
	return free
}

// makeRoom returns nil if size more bytes may be stored. The oldest go to make it so, unless that would be in vain.
// The caller holds no lock for writing.
func (s *diskStore) makeRoom(size int64, keepReserve bool) error {
	if size > s.limit || s.limit == 0 {
		return errOverLimit
	} else if s.budget.covers(size) {
		return nil
	}
	for tries := 0; ; tries++ {
		used := sizeUnder(filepath.Dir(s.dir))
		allowed := min(s.limit, used+spareSpace(s.home, keepReserve))
		if used+size <= allowed {
			s.budget.set(min(allowed-used, max(size, allowed/16))) // Other helpers write too.
			return nil
		}
		if tries == 0 && s.budget.beforeTrim != nil {
			s.budget.beforeTrim()
		}
		if tries == 2 || !s.trim(allowed-size, allowed/8) {
			if allowed < s.limit {
				return errDiskFull
			}
			return errOverLimit
		}
	}
}

func sizeUnder(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			size += sizeOf(path)
		}
		return nil
	})
	return size
}

// all returns the stores of all of the user's workspaces.
func (s *diskStore) all() (stores []*diskStore) {
	for _, name := range listFolder(filepath.Dir(s.dir)) {
		stores = append(stores, storeAt(s.home, filepath.Join(filepath.Dir(s.dir), name), s.limit))
	}
	return stores
}

// trim brings the whole store down to target bytes, and by slack more so that the next write need
// not trim again. It reports false, and removes nothing, if what must stay is more than target.
func (s *diskStore) trim(target, slack int64) bool {
	stores, sizes := s.all(), map[int64]int64{}
	oldest := make([]int64, len(stores))
	for i, other := range stores {
		n := other.readNeeds(other.dir == s.dir)
		oldest[i] = slices.Min(slices.Collect(maps.Keys(n.sizes)))
		for until, size := range n.sizes {
			sizes[until] += size
		}
	}
	if sizes[forever] > target {
		return false
	}
	var kept, cutoff int64
	for _, until := range slices.Backward(slices.Sorted(maps.Keys(sizes))) {
		if kept += sizes[until]; until != forever && kept > target-slack {
			cutoff = until
			break
		}
	}
	for i, other := range stores {
		if oldest[i] <= cutoff {
			other.sweep(cutoff, other.dir == s.dir)
		}
	}
	s.refresh()
	return true
}

// expire removes what is over a week old. A workspace is swept about once a day.
func (s *diskStore) expire() {
	for _, other := range s.all() {
		swept := timeOf(other.path(sweptFile))
		if swept.IsZero() {
			_ = os.WriteFile(other.path(sweptFile), nil, 0o600)
		} else if time.Since(swept) > sweepTime {
			if other.dir == s.dir {
				s.budget.beforeTrim()
			}
			other.sweep(time.Now().Add(-maxAge).UnixNano(), false)
		}
	}
}

// needs say until when, in Unix nanoseconds, the parts of a workspace's store were last of use.
type needs struct {
	whole    int64
	records  map[string]int64
	contents map[Sum]int64
	rows     []row
	sizes    map[int64]int64 // the bytes with each time
}

// readNeeds takes the workspace to be in use if isOwn is set.
func (s *diskStore) readNeeds(isOwn bool) needs {
	last, inUse := s.lastUse()
	n := needs{whole: max(last.UnixNano(), 0), records: map[string]int64{}, contents: map[Sum]int64{}, sizes: map[int64]int64{}}
	if inUse || isOwn {
		n.whole = forever
	}
	need := func(until int64) func(Entry) {
		return func(e Entry) {
			for _, state := range []*State{e.before, e.after} {
				if state.is(file) {
					n.contents[state.sum] = max(n.contents[state.sum], until)
				}
			}
		}
	}
	indexed := timeOf(s.path(indexFile))
	s.readIndex(need(n.whole))
	// A reply has just offered to undo the last change, and an undo that is at work needs the change that it undoes.
	var undone string
	for i, name := range s.records() {
		path := s.path(recordsFolder, name)
		f, _ := os.Open(path)
		r := bufio.NewReader(f)
		h, _ := decodeHeader(r)
		until := max(timeOf(path).UnixNano(), 0)
		if n.whole == forever && (i == 0 || h.ID == undone) && time.Since(timeOf(path)) < maxAge {
			until = forever
		}
		if i == 0 && h.Unfinished {
			undone = h.Undoes
		}
		_, _ = readLines(r, need(until)), f.Close()
		n.records[name], n.whole = until, max(n.whole, until)
		n.sizes[until] += sizeOf(path)
	}
	n.sizes[n.whole] += sizeOf(s.path(indexFile)) + sizeOf(s.path(aboutFile))
	f, _ := os.Open(s.path(tableFile))
	defer f.Close()
	readRows(io.NewSectionReader(f, tableHeader, forever), func(r row) { n.rows = append(n.rows, r) })
	slices.SortFunc(n.rows, func(a, b row) int { return cmp.Or(bytes.Compare(a.sum[:], b.sum[:]), cmp.Compare(b.added, a.added)) })
	n.rows = slices.CompactFunc(n.rows, func(a, b row) bool { return a.sum == b.sum })
	dead := sizeUnder(s.path(dataFolder)) + sizeOf(s.path(tableFile)) - tableHeader
	for _, r := range n.rows {
		if inUse && (indexed.IsZero() || r.added > indexed.UnixNano()) { // Only its helper knows of it yet.
			n.contents[r.sum] = forever
		}
		n.sizes[n.contents[r.sum]] += r.size + rowSize
		dead -= r.size + rowSize
	}
	if dead > 0 { // Rows were renewed, or a helper was killed as it wrote.
		n.sizes[0] += dead
	}
	return n
}

// sweep removes all that has not been of use since cutoff.
func (s *diskStore) sweep(cutoff int64, isOwn bool) {
	unlock, err := s.lock(writeLock)
	if err != nil {
		return
	}
	defer unlock()
	n := s.readNeeds(isOwn)
	if n.whole <= cutoff {
		_ = os.RemoveAll(s.dir)
		return
	}
	for name, until := range n.records {
		if until <= cutoff {
			_ = os.Remove(s.path(recordsFolder, name))
		}
	}
	s.compact(slices.DeleteFunc(n.rows, func(r row) bool { return n.contents[r.sum] <= cutoff }))
	for _, dir := range []string{"", recordsFolder, usersFolder} {
		for _, name := range listFolder(s.path(dir)) {
			isLitter := strings.HasPrefix(name, partial) || dir == usersFolder && !s.isAlive(name)
			if isLitter && time.Since(timeOf(s.path(dir, name))) > maxAge {
				_ = os.Remove(s.path(dir, name))
			}
		}
	}
	_ = os.WriteFile(s.path(sweptFile), []byte("\n"), 0o600)
}

// compact leaves only the contents of rows. It goes by one segment at a time, so that it needs
// little room, and a kill leaves every row of the table true.
func (s *diskStore) compact(rows []row) {
	live := map[string]int64{}
	for _, r := range rows {
		live[segmentName(r.segment)] += r.size + 1 // An empty content needs its segment too.
	}
	for _, name := range listFolder(s.path(dataFolder)) {
		if live[name] == 0 {
			_ = os.Remove(s.path(dataFolder, name))
		}
	}
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(cmp.Compare(a.segment, b.segment), cmp.Compare(a.offset, b.offset)) })
	for rest := rows; len(rest) > 0; {
		count, size := 0, int64(0)
		for ; count < len(rest) && rest[count].segment == rest[0].segment; count++ {
			size += rest[count].size
		}
		if old := s.segmentPath(rest[0].segment); size < sizeOf(old) && s.move(rest[:count]) && s.replaceTable(rows) == nil {
			_ = os.Remove(old)
		}
		rest = rest[count:]
	}
	_ = s.replaceTable(rows)
}

// move copies the contents of rows, which share a segment, to a new one.
func (s *diskStore) move(rows []row) bool {
	from, _ := os.Open(s.segmentPath(rows[0].segment))
	defer from.Close()
	b := &batch{store: s}
	if b.startSegment() != nil {
		return false
	}
	defer b.segment.Close()
	moved := slices.Clone(rows)
	for i, r := range rows {
		if _, err := copySum(b.segment, io.NewSectionReader(from, int64(r.offset), r.size), r.size); err != nil {
			_ = os.Remove(b.segment.Name())
			return false
		}
		moved[i].place, b.end = place{b.id, uint32(b.end)}, b.end+r.size
	}
	copy(rows, moved)
	return true
}

func (s *diskStore) replaceTable(rows []row) error {
	return replaceFile(s.path(tableFile), func(to io.Writer) error {
		w := bufio.NewWriter(to)
		_, _ = w.Write(newTableHeader())
		for _, r := range rows {
			_, _ = w.Write(r.appendTo(w.AvailableBuffer()))
		}
		return w.Flush()
	})
}

// readIndex gives each path of the workspace as a helper last wrote it down, a folder before what is in it.
func (s *diskStore) readIndex(take func(Entry)) {
	f, _ := os.Open(s.path(indexFile))
	defer f.Close()
	_ = readLines(f, take) // What is missing is read from the workspace again.
}
