package capture

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// All spill files together hold at most totalFactor times what one may, in at most maxFiles files.
const (
	totalFactor = 16
	maxFiles    = 1000
)

// A Store is the helper's private folder. It makes room for new spill files by removing the oldest.
type Store struct {
	dir     string
	perFile int64

	mu       sync.Mutex // guards the rest
	used     int64
	finished []*spill // oldest first
}

// NewStore creates nothing until a file is needed. A perFile of 0 turns spill files off.
func NewStore(perFile int64) *Store {
	temp, _ := filepath.Abs(os.TempDir())
	return &Store{dir: filepath.Join(temp, "shellhelper-"+rand.Text()[:12]), perFile: perFile}
}

// Dir returns the folder's path.
func (s *Store) Dir() string { return s.dir }

// Create makes a new private file in the folder. The caller removes it, or Close does.
func (s *Store) Create(pattern string) (*os.File, error) {
	_ = os.Mkdir(s.dir, 0o700) // each time, since a command may have emptied the temporary folder
	return os.CreateTemp(s.dir, pattern)
}

// Close removes the folder.
func (s *Store) Close() { _ = os.RemoveAll(s.dir) }

// grow adds n to the bytes in use, unless there is no room even without the finished files.
func (s *Store) grow(n int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	full := func() bool { return s.used+n > totalFactor*s.perFile }
	for len(s.finished) > 0 && (full() || len(s.finished) >= maxFiles) {
		_ = os.Remove(s.finished[0].file.Name())
		s.used -= s.finished[0].size
		s.finished = slices.Delete(s.finished, 0, 1)
	}
	if full() {
		return false
	}
	s.used += n
	return true
}

// A spill is the start of one cut stream, on disk.
type spill struct {
	store *Store
	file  *os.File // nil if spill files are off, or this one is lost
	size  int64
	full  bool
	lost  bool
}

func (s *Store) create() *spill {
	sp := &spill{store: s}
	if s.perFile > 0 {
		var err error
		sp.file, err = s.Create("output-*")
		sp.lost = err != nil
	}
	return sp
}

func (sp *spill) write(p []byte) {
	if sp.file == nil || sp.full {
		return
	}
	n := min(int64(len(p)), sp.store.perFile-sp.size)
	if sp.full = !sp.store.grow(n); sp.full {
		return
	}
	sp.size += n
	sp.full = sp.size == sp.store.perFile
	if _, err := sp.file.Write(p[:n]); err != nil {
		sp.lose()
	}
}

// lose gives the file's room back: a full disk has better uses for it.
func (sp *spill) lose() {
	_ = sp.file.Close()
	_ = os.Remove(sp.file.Name())
	sp.store.grow(-sp.size)
	sp.file, sp.size, sp.lost = nil, 0, true
}

func (sp *spill) readAt(p []byte, offset int64) int {
	n, _ := sp.file.ReadAt(p, offset)
	return n
}

func (sp *spill) finish() (path string, size int64, lost bool) {
	if sp.file == nil {
		return "", 0, sp.lost
	}
	// The command may have emptied the temporary folder.
	if _, err := os.Stat(sp.file.Name()); err != nil || sp.size == 0 {
		sp.lose()
		return "", 0, true
	}
	_ = sp.file.Close()
	sp.store.mu.Lock()
	defer sp.store.mu.Unlock()
	sp.store.finished = append(sp.store.finished, sp)
	return sp.file.Name(), sp.size, false
}
