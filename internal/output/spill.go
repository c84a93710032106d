package output

import (
	"bytes"
	"os"

	"shellhelper/internal/ioqueue"
)

// maxUnwritten is how many bytes may wait for the disk before the streams that add to them pause.
const maxUnwritten = 256 << 10

// A spill is the start of one cut stream, on disk.
type spill struct {
	store *Store

	// The stream's lock guards these.
	room      int64         // bytes that may still be queued
	lastWrite *ioqueue.Task // nil if nothing was queued

	// Only the tasks of the store's queue use these.
	file *os.File // nil once it is lost or removed
	size int64
}

func (s *Store) newSpill() *spill { return &spill{store: s, room: s.perFile} }

// write queues a copy of p and never waits. A stalled disk ends the file here, since a hole in it would mislead.
func (sp *spill) write(p []byte) {
	if sp.room > 0 && sp.store.disk.Stalled() {
		sp.room = 0
	}
	if sp.room == 0 || len(p) == 0 {
		return
	}
	data, release := clone(p[:min(int64(len(p)), sp.room)])
	first := sp.lastWrite == nil
	sp.room -= int64(len(data))
	sp.lastWrite = sp.store.later(cap(data), func() {
		defer release()
		if first {
			sp.file, _ = sp.store.folder.CreateNow("output-*")
		}
		if sp.file == nil {
			return
		}
		sp.store.grow(sp, int64(len(data)))
		if _, err := sp.file.Write(data); err != nil {
			sp.store.remove(sp) // a full disk has better uses for the room
		}
	})
}

// clone puts the large pieces of a flood in shared chunks, which spares the garbage collector.
func clone(p []byte) (data []byte, release func()) {
	if len(p) < chunkSize/8 || len(p) > chunkSize {
		return bytes.Clone(p), func() {}
	}
	chunk := chunks.Get().(*[chunkSize]byte)
	return append(chunk[:0], p...), func() { chunks.Put(chunk) }
}

// backlog returns the write to wait for before more output is read, or nil. sp may be nil.
func (sp *spill) backlog() *ioqueue.Task {
	if sp == nil || sp.store.disk.Size() <= maxUnwritten {
		return nil
	}
	return sp.lastWrite
}

// readAt waits for the disk, so the caller must not hold the stream's lock.
func (sp *spill) readAt(p []byte, offset int64) int {
	if sp.store.disk.Stalled() {
		return 0
	}
	data, n := make([]byte, len(p)), 0 // a read that comes too late must not write to p
	if sp.store.later(0, func() { n, _ = sp.file.ReadAt(data, offset) }).Wait() != nil {
		return 0
	}
	return copy(p, data[:n])
}

// finish closes the file and names it if it is still there. It waits for the disk, so the caller
// must have taken sp from its stream, and must not hold the stream's lock.
func (sp *spill) finish() (path string, size int64, lost bool) {
	if sp.lastWrite == nil {
		return "", 0, sp.store.perFile > 0
	}
	var name string
	var saved int64
	err := sp.store.later(0, func() {
		if sp.file == nil {
			return
		}
		// The command may have emptied the temporary folder.
		if _, err := os.Stat(sp.file.Name()); err != nil || sp.file.Close() != nil {
			sp.store.remove(sp)
			return
		}
		sp.store.makeNewest(sp)
		name, saved = sp.file.Name(), sp.size
	}).Wait()
	if err != nil {
		return "", 0, true
	}
	return name, saved, name == ""
}
