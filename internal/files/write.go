package files

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
)

// maxLinks is how many symbolic links Linux follows.
const maxLinks = 40

// write puts a whole draft in the file's place, so that a failure leaves the old file as it was.
// Where a rename would change the file's owner or part its links, or is not allowed, the draft is
// copied over the file instead.
func write(task Task, in io.Reader) error {
	// A cancel must neither leave the draft behind nor cut the copy short.
	cancelled := make(chan os.Signal, 1)
	signal.Notify(cancelled, cancelSignal)
	path := linkTarget(task.Path)
	dir, name := filepath.Split(path)
	if name == "" {
		return syscall.EISDIR
	}
	old, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer old.Close()
	// This comes after the open, which says ENOTDIR where a parent is a file. MkdirAll would say EEXIST.
	if task.Parents {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	draft, canReplace, err := newDraft(dir, old)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	filled := make(chan error, 1)
	go func() {
		_, err := io.CopyN(draft, in, task.Size)
		filled <- err
	}()
	select {
	case <-cancelled:
		return syscall.ECANCELED
	case err := <-filled:
		if err != nil {
			return err
		}
	}
	if canReplace {
		if err := rename(draft, path); err == nil || old == nil {
			return err
		}
	}
	if _, err := io.Copy(old, io.NewSectionReader(draft, 0, task.Size)); err != nil {
		return err
	}
	return old.Truncate(task.Size)
}

// linkTarget follows the links that path ends in, even to a file that does not exist yet.
func linkTarget(path string) string {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = dir + target
		}
		path = target
	}
	return path
}

// newDraft makes an empty file, and reports whether it can take the place of old, which may be nil.
func newDraft(dir string, old *os.File) (draft *os.File, canReplace bool, err error) {
	create := func(mode fs.FileMode) (*os.File, error) {
		return os.OpenFile(dir+".shellhelper-"+rand.Text()[:12], os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	}
	if old == nil {
		draft, err = create(0o666)
		return draft, true, err
	}
	info, err := regular(old)
	if err != nil {
		return nil, false, err
	}
	if draft, err = create(0o600); errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		draft, err = os.CreateTemp("", "shellhelper-")
		return draft, false, err
	} else if err != nil {
		return nil, false, err
	}
	return draft, makeAlike(draft, info), nil
}
