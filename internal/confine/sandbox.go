// Package confine is the sandbox: which files, signals and sockets a command may use. The helper
// makes one Sandbox, and a process of its own then enters it. SECURITY.md has the threat model, and
// docs/adr/0008-sandbox.md the design.
package confine

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Policy is what the operator asked for. Its paths are absolute.
type Policy struct {
	Writable []string // empty for "read-only"
	Hidden   []string
	// HiddenIfThere is like Hidden, but one that does not exist may lie in a writable folder.
	HiddenIfThere []string
	// Guarded maps the files that commands must not change to what they are.
	Guarded map[string]string
	Network string // all, loopback or none
	Private string // a folder of the helper's own, which does not exist yet
}

// A Sandbox is a policy whose paths have been looked up, once and for all.
type Sandbox struct {
	// Rules is what Enter needs. It holds the files themselves, so no later change of a link widens it.
	Rules   *os.File
	Network string

	level    int      // the kernel's version of Landlock
	writable []string // with no links in them, like the next three
	gitDirs  []string // of the writable folders that are worktrees
	hidden   []string
	private  string
	readable map[string]os.FileInfo // what was at each path when it got its rule for reading
}

// New returns an error that names the cause if the policy cannot be had in full.
func New(p Policy) (s *Sandbox, err error) {
	s = &Sandbox{Network: p.Network, private: resolve(p.Private), readable: map[string]os.FileInfo{}}
	if s.level, err = landlockLevel(); err != nil {
		return nil, err
	}
	for _, dir := range p.Writable {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("the writable folder %q cannot be used: %w", dir, errors.Unwrap(err))
		}
		if s.writable = append(s.writable, resolve(dir)); worktreeGitDir(dir) != "" {
			s.gitDirs = append(s.gitDirs, worktreeGitDir(dir))
		}
	}
	for _, path := range slices.Concat(p.Hidden, p.HiddenIfThere) {
		if _, err := os.Lstat(path); err == nil || slices.Contains(p.Hidden, path) {
			if err := s.checkOutside(resolve(path), "the hidden path"); err != nil {
				return nil, err
			}
		}
		s.hidden = append(s.hidden, resolve(path))
	}
	for path, what := range p.Guarded {
		if err := s.checkOutside(path, what); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(s.tempDir(), 0o700); err != nil {
		return nil, fmt.Errorf("it needs a temporary folder: %w", err)
	}
	if s.Rules, err = s.makeRules(); err != nil {
		return nil, fmt.Errorf("the kernel refused its rules: %w", err)
	}
	return s, nil
}

// checkOutside returns an error if a command could change path, or a link on the way to it.
func (s *Sandbox) checkOutside(path, what string) error {
	steps := []string{resolve(path)}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		steps = append(steps, resolve(dir))
	}
	for _, step := range steps {
		if dir := holder(slices.Concat(s.writable, s.gitDirs, []string{sharedMemory}), step); dir != "" {
			return fmt.Errorf("%s %q lies in the writable folder %q, where nothing can be protected; move one, or change writable",
				what, path, dir)
		}
	}
	return nil
}

// Writable returns the folders that the operator made writable, or else the one for temporary files.
func (s *Sandbox) Writable() []string {
	if len(s.writable) == 0 {
		return []string{s.tempDir()}
	}
	return s.writable
}

func (s *Sandbox) mayWrite(path string) bool {
	return holder(slices.Concat(s.writable, s.gitDirs, devices, []string{s.private}), path) != ""
}

// mayRead reports whether a rule for reading covers path. A rule holds a file, and not its name.
func (s *Sandbox) mayRead(path string) bool {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if then, found := s.readable[path]; found {
			now, err := os.Lstat(path)
			return err == nil && os.SameFile(then, now)
		}
	}
	return false
}

// devices are what ordinary work writes to outside its folders.
var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts", sharedMemory}

const sharedMemory = "/dev/shm"

// Gaps lists what this kernel leaves open or breaks, which a later one would not.
func (s *Sandbox) Gaps() (gaps []string) {
	for _, g := range []struct {
		closedAt int
		gap      string
	}{
		{2, "A file cannot be renamed into another folder, which breaks cargo and git mv (mended in Linux 5.19)."},
		{3, "A file outside the writable folders can be emptied (closed in Linux 6.2)."},
		{6, "Commands can signal the agent, and reach abstract Unix sockets (closed in Linux 6.12)."},
		{9, "Commands can reach Unix sockets by path, and a Docker or D-Bus socket is a way out (closed in Landlock version 9)."},
	} {
		if s.level < g.closedAt {
			gaps = append(gaps, g.gap)
		}
	}
	return gaps
}

// Level returns the kernel's version of Landlock.
func (s *Sandbox) Level() int { return s.level }

// resolve follows the links in as much of path as exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

func isUnder(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// holder returns the one of dirs that is or holds path, or "".
func holder(dirs []string, path string) string {
	if i := slices.IndexFunc(dirs, func(dir string) bool { return isUnder(path, dir) }); i >= 0 {
		return dirs[i]
	}
	return ""
}

// Holds reports whether path is or lies in dir, once the links in both have been followed.
func Holds(dir, path string) bool { return isUnder(resolve(path), resolve(dir)) }
