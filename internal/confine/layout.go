package confine

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"shellhelper/internal/platform"
)

// A layout is a policy as it applied to the files at one moment. Its paths have no links in them.
type layout struct {
	folders []string // all in which commands may write
	gitDirs []string // those of them that are the repository of a writable folder
	hidden  []string
	grants  map[string]grant
}

// A grant allows the use of the file that was at a path, and of all beneath it.
type grant struct {
	file os.FileInfo
	use  use
}

type use uint8

const (
	toRead use = 1 << iota
	toWrite
	toConnect // to a socket that a process outside the sandbox listens on
)

func (g grant) equal(other grant) bool { return g.use == other.use && os.SameFile(g.file, other.file) }

// devices are what ordinary work writes to outside its folders.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", terminals}

const (
	terminals    = "/dev/pts"
	sharedMemory = "/dev/shm"
)

// publicOfSSH are the files in a hidden .ssh folder that hold no secret.
var publicOfSSH = []string{"*.pub", "known_hosts*", "allowed_signers", "config"}

// survey returns the layout of this moment, and what it depends on.
func (s *Sandbox) survey() (*layout, *stamps) {
	p, seen := s.policy, &stamps{}
	l := &layout{grants: map[string]grant{}, hidden: resolveAll(slices.Concat(p.Hidden, p.HiddenIfThere))}
	for _, dir := range p.Writable {
		if gitDir := repositoryAround(dir, seen); gitDir != "" && holder(p.Writable, gitDir) == "" && s.checkOutside([]string{gitDir}) == nil {
			l.gitDirs = append(l.gitDirs, gitDir)
		}
	}
	l.folders = slices.Concat(p.Writable, l.gitDirs, []string{p.Private, s.caches.dir, platform.Resolve(sharedMemory)})
	if p.Store != "" {
		l.hidden = append(l.hidden, platform.Resolve(p.Store))
	}
	seen.add(s.tempDir(), false)
	for _, dir := range l.folders {
		seen.add(dir, false)
		l.allow(dir, toRead|toWrite)
	}
	for _, device := range resolveAll(devices) {
		l.allow(device, toRead|toWrite)
	}
	// A browser sets up its own sandbox by writing to its entries in /proc. With privileges, the kernel's settings could be written too.
	if !isPrivileged() {
		l.allow("/proc", toWrite)
	}
	// ssh-agent and tmux, for two, keep their sockets in the shared folders. No file can be renamed
	// or linked from those into the others, since Landlock lets no file gain a right by moving.
	for _, dir := range slices.Concat(l.folders, p.Reachable) {
		if !isTemporary(dir) && dir != platform.Resolve(sharedMemory) {
			seen.add(dir, false)
			l.allow(dir, toConnect)
		}
	}
	l.allowReading("/", seen)
	return l, seen
}

// allow passes over a path that is gone, or that has become a link.
func (l *layout) allow(path string, u use) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() != fs.ModeSymlink {
		l.grants[path] = grant{info, l.grants[path].use | u}
	}
}

// allowReading grants all of path but what is hidden. Landlock can only allow, so on the way to a
// hidden path it grants each sibling. Disks are left out too, since they hold every file.
func (l *layout) allowReading(path string, seen *stamps) {
	switch {
	case l.mayWrite(path):
	case slices.Contains(l.hidden, path):
		if path == platform.Resolve(filepath.Join(os.Getenv("HOME"), ".ssh")) {
			l.allowPublic(path, seen)
		}
	case isUnder("/dev", path) || slices.ContainsFunc(l.hidden, func(h string) bool { return isUnder(h, path) }):
		for _, child := range l.children(path, seen) {
			l.allowReading(child, seen)
		}
	default:
		l.allow(path, toRead)
	}
}

// children lists what may be granted in a folder on the way to a hidden path.
func (l *layout) children(dir string, seen *stamps) (paths []string) {
	seen.add(dir, true)
	entries, err := os.ReadDir(dir)
	seen.unsettled = seen.unsettled || err != nil && !isLasting(err)
	for _, entry := range entries {
		if entry.Type() != fs.ModeDevice {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	// A folder that may be entered but not listed still leads to the next one on the way.
	for _, h := range l.hidden {
		if os.IsPermission(err) && isUnder(h, dir) {
			for filepath.Dir(h) != dir {
				h = filepath.Dir(h)
			}
			paths = append(paths, h)
		}
	}
	return slices.Compact(paths)
}

func (l *layout) allowPublic(dir string, seen *stamps) {
	seen.add(dir, true)
	for _, path := range glob(dir, publicOfSSH) {
		path = filepath.Join(dir, path)
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(l.hidden, path) {
			l.allow(path, toRead)
		}
	}
}

// glob returns the paths from dir that match any of the patterns. dir itself is no pattern.
func glob(dir string, patterns []string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(dir), pattern)
		paths = append(paths, matches...)
	}
	return paths
}

func (l *layout) mayWrite(path string) bool {
	return holder(l.folders, path) != "" || holder(devices, path) != ""
}

// granted returns the grants that allow u.
func (l *layout) granted(u use) map[string]grant {
	some := maps.Clone(l.grants)
	maps.DeleteFunc(some, func(_ string, g grant) bool { return g.use&u == 0 })
	return some
}

// allows reports whether a grant of u covers what is now at path.
func (l *layout) allows(path string, u use) bool {
	for ; ; path = filepath.Dir(path) {
		if g := l.grants[path]; g.use&u != 0 {
			if now, err := os.Lstat(path); err == nil && os.SameFile(g.file, now) {
				return true
			}
		}
		if path == filepath.Dir(path) {
			return false
		}
	}
}
