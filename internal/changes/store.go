package changes

import (
	"bufio"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The names in a workspace's folder of the store.
const (
	aboutFile     = "workspace.json"
	indexFile     = "index"
	tableFile     = "table"
	sweptFile     = "swept"
	writeLock     = "write.lock"
	undoLock      = "undo.lock"
	dataFolder    = "data"
	recordsFolder = "changes"
	usersFolder   = "helpers"
)

// formatFolder holds all that is stored in this version of the format.
const formatFolder = "v1"

const maxAge = 7 * 24 * time.Hour

// Home returns the folder of the user's store, or "" if the user has no cache.
func Home() string {
	cache, err := os.UserCacheDir()
	if err != nil || !filepath.IsAbs(cache) {
		return ""
	}
	return filepath.Join(cache, "shellhelper", "undo")
}

// A Store has the changes of one workspace and the contents that they name.
type Store interface {
	// List returns the changes of the last week, the newest first.
	List() ([]Header, error)
	// Load returns the change with this ID.
	Load(id string) (*Change, error)

	// write adds c, or replaces the change with its ID.
	write(c *Change) error
	// lacks returns those of sums whose content is not there.
	lacks(sums []Sum) ([]Sum, error)
	// fetch writes the content of s. After an error, what it wrote is of no use.
	fetch(s *State, to io.Writer) error
	// keep adds the content of s.
	keep(s *State, from io.Reader) error
	// sync returns when all that was kept is on the disk.
	sync() error
	// lockUndo waits until no other undo is at work.
	lockUndo() (unlock func(), err error)
}

// about is the content of aboutFile.
type about struct {
	Root  string `json:"root"`
	Limit int64  `json:"max_undo"`
}

// A diskStore is a workspace's folder in the store. Several processes may use one at a time.
type diskStore struct {
	home, dir string
	limit     int64

	table  table
	budget budget

	mu       sync.Mutex
	unsynced map[string]bool // the files that keep has written to
}

func storeOf(home, root string, limit int64) *diskStore {
	if home == "" { // No file can be made below this, and no path is left relative.
		home = os.DevNull
	}
	key := sha256.Sum256([]byte(fold(root)))
	return storeAt(home, filepath.Join(home, formatFolder, hex.EncodeToString(key[:8])), limit)
}

func storeAt(home, dir string, limit int64) *diskStore {
	return &diskStore{home: home, dir: dir, limit: limit, unsynced: map[string]bool{}}
}

// OpenStore returns the store of the workspace at root, if a helper has tracked that.
func OpenStore(home, root string) (Store, error) {
	s := storeOf(home, root, 0)
	a, err := s.about()
	s.limit = a.Limit
	return s, err
}

func (s *diskStore) about() (a about, err error) {
	data, err := os.ReadFile(s.path(aboutFile))
	if err == nil {
		err = json.Unmarshal(data, &a)
	}
	return a, err
}

func (s *diskStore) path(names ...string) string {
	return filepath.Join(s.dir, filepath.Join(names...))
}

// create makes the folders of the store.
func (s *diskStore) create(root string) error {
	if err := makePrivate(s.home); err != nil {
		return err
	}
	var errs []error
	for _, name := range []string{dataFolder, recordsFolder, usersFolder} {
		errs = append(errs, os.MkdirAll(s.path(name), 0o700))
	}
	if s.limit == 0 && sizeOf(s.path(aboutFile)) > 0 { // What other helpers have saved can still be undone.
		return errors.Join(errs...)
	}
	return errors.Join(append(errs, replaceFile(s.path(aboutFile), func(w io.Writer) error {
		return json.NewEncoder(w).Encode(about{Root: root, Limit: s.limit})
	}))...)
}

// partial starts the name of a file that is still being written.
const partial = "partial-"

// replaceFile leaves either the old file or all of the new one.
func replaceFile(path string, fill func(io.Writer) error) error {
	f, err := os.CreateTemp(filepath.Dir(path), partial)
	if err != nil {
		return err
	}
	if err = errors.Join(fill(f), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}

// lock waits for the lock of that name.
func (s *diskStore) lock(name string) (unlock func(), err error) {
	f, err := os.OpenFile(s.path(name), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = lockFile(f, true)
	locked, _ := f.Stat()
	if now, _ := os.Stat(f.Name()); err != nil || !os.SameFile(locked, now) {
		_ = f.Close()
		return nil, errors.Join(errors.New("the store was removed, or cannot be locked"), err)
	}
	return func() { _ = f.Close() }, nil
}

func (s *diskStore) lockUndo() (func(), error) { return s.lock(undoLock) }

// records returns the names of the changes' files, the newest first.
func (s *diskStore) records() []string {
	names := slices.DeleteFunc(listFolder(s.path(recordsFolder)), func(name string) bool { return strings.HasPrefix(name, partial) })
	slices.Sort(names)
	slices.Reverse(names)
	return names
}

func listFolder(dir string) []string {
	f, _ := os.Open(dir)
	defer f.Close()
	names, _ := f.Readdirnames(-1)
	return names
}

// recordOf returns the path of a change's file, or "".
func (s *diskStore) recordOf(id string) string {
	for _, name := range s.records() {
		if _, its, _ := strings.Cut(name, "-"); its == id {
			return s.path(recordsFolder, name)
		}
	}
	return ""
}

func (s *diskStore) header(name string) (Header, error) {
	f, err := os.Open(s.path(recordsFolder, name))
	if err != nil {
		return Header{}, err
	}
	defer f.Close()
	return decodeHeader(bufio.NewReader(f))
}

func (s *diskStore) List() (all []Header, _ error) {
	for _, name := range s.records() {
		if h, err := s.header(name); err == nil && time.Since(h.Time) < maxAge {
			all = append(all, h)
		}
	}
	return all, nil
}

func (s *diskStore) Load(id string) (*Change, error) {
	f, err := os.Open(s.recordOf(id))
	if err != nil {
		return nil, fmt.Errorf("there is no change %.40q, or it is no longer kept; see shellhelper changes", id)
	}
	defer f.Close()
	return decodeChange(f)
}

func (s *diskStore) write(c *Change) error {
	if c.Unfinished { // A sweep that has not seen this record must be over before the undo counts on a content.
		unlock, err := s.lock(writeLock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	path := s.path(recordsFolder, fmt.Sprintf("%016x-%s", c.Time.UnixNano(), c.ID))
	if old := s.recordOf(c.ID); old != "" && old != path {
		_ = os.Rename(old, path) // It is never there twice.
	}
	err := replaceFile(path, c.encode)
	s.budget.spend(sizeOf(path))
	return err
}

func (s *diskStore) lacks(sums []Sum) ([]Sum, error) {
	s.refresh()
	return slices.DeleteFunc(slices.Clone(sums), s.has), nil
}

var (
	errNotSaved = errors.New("its earlier content was not saved")
	errDamaged  = errors.New("its copy in the store is damaged")
)

func (s *diskStore) fetch(state *State, to io.Writer) error {
	f, at, err := s.openContent(state.sum)
	if err != nil { // A sweep may have moved it.
		s.refresh()
		if f, at, err = s.openContent(state.sum); err != nil {
			return errNotSaved
		}
	}
	defer f.Close()
	return copyChecked(to, io.NewSectionReader(f, at, state.size), state)
}

func copyChecked(to io.Writer, from io.Reader, s *State) error {
	sum, err := copySum(to, from, s.size)
	if errors.Is(err, errMoved) || err == nil && sum != s.sum {
		return errDamaged
	}
	return err
}

// keep may use the disk's last free bytes, since someone has asked for it.
func (s *diskStore) keep(state *State, from io.Reader) error {
	if err := s.makeRoom(state.size, false); err != nil {
		return err
	}
	return s.addContents(func(b *batch) error {
		_, err := b.add(from, state.size, func(sum Sum) bool { return sum == state.sum })
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unsynced[b.segment.Name()] = true
		return err
	})
}

func (s *diskStore) sync() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.unsynced)
	s.unsynced[s.path(tableFile)] = true
	var errs []error
	for path := range s.unsynced {
		if f, err := os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			errs = append(errs, f.Sync(), f.Close())
		}
	}
	return errors.Join(errs...)
}
