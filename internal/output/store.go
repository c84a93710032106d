package output

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/ioqueue"
)

const (
	// All spill files together hold at most totalFactor times what one may, in at most maxFiles files.
	totalFactor = 16
	maxFiles    = 1000
	// closeWait allows for a disk that is slow to remove large files.
	closeWait = 3 * time.Second
)

// A Store is the helper's private folder. It makes room for new output by removing the spill files
// that have gone longest without being written to or named. No method hangs when the disk does.
type Store struct {
	dir     string
	perFile int64
	disk    ioqueue.Queue // runs all that touches the folder

	// Only the tasks of disk use these.
	folder folder
	used   int64
	files  []*spill // oldest first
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
	if s.disk.Stalled() {
		return nil, ioqueue.ErrStalled
	}
	var file *os.File // if it comes too late, the garbage collector closes it
	err := s.disk.Do(0, func() (err error) {
		file, err = s.create(pattern)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Close removes the folder.
func (s *Store) Close() {
	s.later(0, func() {
		for _, sp := range s.files { // Windows cannot remove a file that is open.
			_ = sp.file.Close()
		}
		s.folder.remove(s.dir)
	})
	s.disk.Flush(closeWait)
}

// RemoveFolder also removes the folders in dir that are read-only, as those of Go's module cache are.
func RemoveFolder(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	root, err := os.OpenRoot(filepath.Dir(dir))
	if err != nil {
		return err
	}
	defer root.Close()
	_ = fs.WalkDir(root.FS(), filepath.Base(dir), func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = root.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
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

func (s *Store) create(pattern string) (*os.File, error) {
	s.folder.make(s.dir) // each time, since a command may have emptied the temporary folder
	// A confined command may have put a link in the folder's place, which must not lead us elsewhere.
	temp, err := os.OpenRoot(filepath.Dir(s.dir))
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	name := filepath.Join(filepath.Base(s.dir), strings.Replace(pattern, "*", strings.ToLower(rand.Text()[:8]), 1))
	return temp.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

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
