package changes

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"sync"
	"time"
)

// Contents lie end to end in segments, since a file for each would cost twice the time and a block
// of the disk. The table says where. Both only grow, until a sweep replaces them.

const (
	// segmentSize is the size from which a segment takes no more.
	segmentSize = 16 << 20
	rowSize     = 40
	// tableHeader is the size of the random number that tells a table from the one that it replaced.
	tableHeader = 8
)

type place struct{ segment, offset uint32 }

type row struct {
	sum Sum
	place
	size, added int64
}

var order = binary.BigEndian

func (r row) appendTo(b []byte) []byte {
	b = order.AppendUint32(order.AppendUint32(append(b, r.sum[:]...), r.segment), r.offset)
	return order.AppendUint64(order.AppendUint64(b, uint64(r.size)), uint64(r.added))
}

// readRows passes over a last row that is not whole.
func readRows(from io.Reader, take func(row)) {
	r := bufio.NewReader(from)
	for b := make([]byte, rowSize); ; {
		if _, err := io.ReadFull(r, b); err != nil {
			return
		}
		take(row{Sum(b), place{order.Uint32(b[16:]), order.Uint32(b[20:])}, int64(order.Uint64(b[24:])), int64(order.Uint64(b[32:]))})
	}
}

// A table is what this process has read of the table's file.
type table struct {
	mu       sync.Mutex
	header   [tableHeader]byte
	rows     int64
	places   map[Sum]place
	segments map[uint32]bool
	last     uint32      // the newest segment
	seen     fs.FileInfo // the file as it was then
	losses   int         // how often contents may have gone
}

func segmentName(segment uint32) string { return fmt.Sprintf("%08x", segment) }

func (s *diskStore) segmentPath(segment uint32) string {
	return s.path(dataFolder, segmentName(segment))
}

// refresh reads what has been added to the table.
func (s *diskStore) refresh() {
	t := &s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	f, _ := os.Open(s.path(tableFile))
	defer f.Close()
	var header [tableHeader]byte
	_, _ = f.ReadAt(header[:], 0)
	t.seen, _ = f.Stat()
	size := sizeOf(s.path(tableFile)) // Rows come after their segments, so these have all been made.
	there := listFolder(s.path(dataFolder))
	isValid := t.places != nil && header == t.header
	for segment, wasThere := range t.segments {
		isValid = isValid && wasThere == slices.Contains(there, segmentName(segment))
	}
	if !isValid {
		if t.rows > 0 {
			t.losses++
		}
		t.header, t.rows, t.places, t.segments = header, 0, map[Sum]place{}, map[uint32]bool{}
	}
	from := tableHeader + t.rows*rowSize
	readRows(io.NewSectionReader(f, from, max(size-from, 0)), func(r row) {
		_, known := t.segments[r.segment]
		if !known {
			t.segments[r.segment] = slices.Contains(there, segmentName(r.segment))
		}
		if t.rows++; t.segments[r.segment] {
			t.places[r.sum] = r.place
		}
		if !known {
			t.last = r.segment
		}
	})
}

// countLosses returns a number that grows when contents may have gone. It is quick if the table is as it was.
func (s *diskStore) countLosses() int {
	now, _ := os.Stat(s.path(tableFile))
	t := &s.table
	t.mu.Lock()
	seen := t.seen
	t.mu.Unlock()
	if (now == nil) != (seen == nil) || now != nil && (now.Size() != seen.Size() || !now.ModTime().Equal(seen.ModTime())) {
		s.refresh()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.losses
}

func (s *diskStore) locate(sum Sum) (place, bool) {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	p, found := s.table.places[sum]
	return p, found
}

// has goes by the last refresh.
func (s *diskStore) has(sum Sum) bool {
	_, found := s.locate(sum)
	return found
}

func (s *diskStore) openContent(sum Sum) (f *os.File, offset int64, err error) {
	p, found := s.locate(sum)
	if !found {
		return nil, 0, errNotSaved
	}
	f, err = os.Open(s.segmentPath(p.segment))
	return f, int64(p.offset), err
}

// A batch adds contents to segments, under the lock for writing.
type batch struct {
	store   *diskStore
	segment *os.File
	id      uint32
	end     int64
	rows    []row
	added   map[Sum]bool
}

// addContents lets fill add to the store. What it has added stays, whatever it returns.
func (s *diskStore) addContents(fill func(*batch) error) error {
	unlock, err := s.lock(writeLock)
	if err != nil {
		return err
	}
	defer unlock()
	s.refresh()
	s.table.mu.Lock()
	last := s.table.last
	s.table.mu.Unlock()
	b := &batch{store: s, added: map[Sum]bool{}}
	if b.open(last, 0) != nil {
		if err := b.startSegment(); err != nil {
			return err
		}
	}
	err = fill(b)
	b.closeSegment()
	// The rows come last, so that none names what a kill has cut short.
	err = errors.Join(err, s.appendRows(b.rows))
	s.refresh()
	return err
}

func (s *diskStore) appendRows(rows []row) error {
	f, err := os.OpenFile(s.path(tableFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	var data []byte
	end := sizeOf(f.Name())
	if end < tableHeader {
		data, end = newTableHeader(), 0
	} else {
		end -= (end - tableHeader) % rowSize
	}
	for _, r := range rows {
		data = r.appendTo(data)
	}
	_, err = f.WriteAt(data, end)
	return errors.Join(err, f.Close())
}

func newTableHeader() []byte { return order.AppendUint64(nil, rand.Uint64()) }

func (b *batch) open(segment uint32, flags int) error {
	f, err := os.OpenFile(b.store.segmentPath(segment), os.O_WRONLY|flags, 0o600)
	if err == nil {
		b.closeSegment()
		b.segment, b.id, b.end = f, segment, sizeOf(f.Name())
	}
	return err
}

func (b *batch) startSegment() error { return b.open(rand.Uint32(), os.O_CREATE|os.O_EXCL) }

// closeSegment cuts off what was written and then not wanted.
func (b *batch) closeSegment() {
	if b.segment != nil {
		_, _ = b.segment.Truncate(b.end), b.segment.Close()
	}
}

// add copies a content, and keeps it if it is new and isRight agrees.
func (b *batch) add(from io.Reader, size int64, isRight func(Sum) bool) (Sum, error) {
	if b.segment == nil || b.end > 0 && b.end+size > segmentSize {
		if err := b.startSegment(); err != nil {
			return Sum{}, err
		}
	}
	sum, err := copySum(io.NewOffsetWriter(b.segment, b.end), from, size)
	if err == nil && !isRight(sum) {
		err = errMoved
	}
	if err != nil {
		return Sum{}, err
	}
	if !b.renew(sum, size) {
		b.added[sum], b.rows = true, append(b.rows, row{sum, place{b.id, uint32(b.end)}, size, time.Now().UnixNano()})
		b.end += size
		b.store.budget.spend(size + rowSize)
	}
	return sum, nil
}

// renew reports whether the content is there. It then gets a new row, which keeps it from a sweep until an index has it.
func (b *batch) renew(sum Sum, size int64) bool {
	p, isThere := b.store.locate(sum)
	if isThere && !b.added[sum] {
		b.added[sum], b.rows = true, append(b.rows, row{sum, p, size, time.Now().UnixNano()})
		b.store.budget.spend(rowSize)
	}
	return b.added[sum]
}

// sizeOf returns 0 for a file that is not there.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// timeOf returns the zero time for a file that is not there.
func timeOf(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
