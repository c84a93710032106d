package output

import (
	"os"
	"slices"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/scratch"
)

// All spill files together hold at most totalFactor times what one may, in at most maxFiles files.
const totalFactor, maxFiles = 16, 1000

// A Store is the saved output of all commands. It makes room for more by removing the spill files
// that have gone longest without being written to or named. No method hangs when the disk does.
type Store struct {
	folder  *scratch.Folder
	disk    *ioqueue.Queue
	perFile int64

	// Only the tasks of disk use these.
	used  int64
	files []*spill // oldest first
}

// NewStore creates nothing until a file is needed. A perFile of 0 turns spill files off.
func NewStore(folder *scratch.Folder, perFile int64) *Store {
	return &Store{folder: folder, disk: &folder.Disk, perFile: perFile}
}

// Close must come before the folder's, since Windows cannot remove a file that is open.
func (s *Store) Close() {
	s.later(0, func() {
		for _, sp := range s.files {
			_ = sp.file.Close()
		}
	})
}

// later queues work that holds size bytes. The queue has no limit, since streams wait for it.
func (s *Store) later(size int, work func()) *ioqueue.Task {
	task, _ := s.disk.Add(size, func() error {
		work()
		return nil
	})
	return task
}

// The methods below run only as tasks of disk.

// makeNewest also adds a file that is not yet listed.
func (s *Store) makeNewest(sp *spill) {
	s.unlist(sp)
	s.files = append(s.files, sp)
}

func (s *Store) unlist(sp *spill) {
	s.files = slices.DeleteFunc(s.files, func(other *spill) bool { return other == sp })
}

// grow counts n more bytes for sp. One file cannot fill the store, so sp itself is never removed.
func (s *Store) grow(sp *spill, n int64) {
	s.makeNewest(sp)
	sp.size += n
	for s.used += n; s.used > totalFactor*s.perFile || len(s.files) > maxFiles; {
		s.remove(s.files[0])
	}
}

// remove closes the file too, since an open one would keep its room.
func (s *Store) remove(sp *spill) {
	_ = sp.file.Close()
	_ = os.Remove(sp.file.Name())
	s.unlist(sp)
	s.used -= sp.size
	sp.file, sp.size = nil, 0
}
