// Package scratch is the helper's private folder, which lasts as long as the helper does.
package scratch

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"shellhelper/internal/ioqueue"
)

// closeWait allows for a disk that is slow to remove large files.
const closeWait = 3 * time.Second

// A Folder is made when its first file is. No method but CreateNow hangs when the disk does.
type Folder struct {
	Disk ioqueue.Queue // runs all that touches the folder

	dir  string
	made onDisk
}

// New names a folder under TMPDIR.
func New() *Folder {
	temp, _ := filepath.Abs(os.TempDir())
	return &Folder{dir: filepath.Join(temp, "shellhelper-"+rand.Text()[:12])}
}

// Dir returns the folder's path.
func (f *Folder) Dir() string { return f.dir }

// Create makes a new private file in the folder. The caller removes it, or Close does.
func (f *Folder) Create(pattern string) (*os.File, error) {
	if f.Disk.Stalled() {
		return nil, ioqueue.ErrStalled
	}
	var file *os.File // If it comes too late, the garbage collector closes it.
	err := f.Disk.Do(0, func() (err error) {
		file, err = f.CreateNow(pattern)
		return err
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// CreateNow is Create for a task of Disk.
func (f *Folder) CreateNow(pattern string) (*os.File, error) {
	f.made.make(f.dir) // A command may have emptied the temporary folder
	// A confined command may have put a link in the folder's place, which must not lead us elsewhere.
	temp, err := os.OpenRoot(filepath.Dir(f.dir))
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	name := filepath.Join(filepath.Base(f.dir), strings.Replace(pattern, "*", strings.ToLower(rand.Text()[:8]), 1))
	return temp.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// Close removes the folder.
func (f *Folder) Close() {
	_, _ = f.Disk.Add(0, func() error {
		f.made.remove(f.dir)
		return nil
	})
	f.Disk.Flush(closeWait)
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
