package scratch

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"

	"shellhelper/internal/platform"
)

// ownerFile names a file that a living helper holds open, so that it cannot be removed.
const ownerFile = "owner"

// onDisk outlives a helper that is killed, since no keeper is left. The next helper removes it.
type onDisk struct{ owner *os.File }

func (f *onDisk) make(dir string) {
	if private, err := platform.Private(); err == nil {
		_ = windows.CreateDirectory(windows.StringToUTF16Ptr(dir), private)
	}
	if f.owner == nil {
		f.owner, _ = os.Create(filepath.Join(dir, ownerFile))
		go removeAbandoned(filepath.Dir(dir))
	}
}

func (f *onDisk) remove(dir string) {
	_ = f.owner.Close()
	removeFolder(dir)
}

func removeAbandoned(temp string) {
	owners, _ := fs.Glob(os.DirFS(temp), "shellhelper-????????????/"+ownerFile)
	for _, owner := range owners {
		if owner = filepath.Join(temp, owner); os.Remove(owner) == nil {
			removeFolder(filepath.Dir(owner))
		}
	}
}

// removeFolder leaves the folder to a later helper if some program has one of its files open.
func removeFolder(dir string) {
	if RemoveFolder(dir) != nil {
		_ = os.WriteFile(filepath.Join(dir, ownerFile), nil, 0o600)
	}
}
