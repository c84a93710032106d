// Package confine is the sandbox: which files, signals and sockets a command may use. The helper
// makes one Sandbox, and processes of its own then enter it. SECURITY.md has the threat model, and
// docs/adr/0008-sandbox.md the design.
package confine

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"shellhelper/internal/platform"
)

// A Policy is what the operator asked for. Its paths are absolute.
type Policy struct {
	Workspace string   // where commands start
	Writable  []string // empty for "read-only"
	Hidden    []string
	// HiddenIfThere is like Hidden, but one that does not exist may lie in a writable folder.
	HiddenIfThere []string
	// Store is the folder of undo's copies, or "". It is hidden unless it lies in a writable folder.
	Store string
	// Reachable are folders whose sockets commands may connect to, and no more.
	Reachable []string
	// Guarded maps the files that commands must not change to what they are.
	Guarded map[string]string
	Network string // all, loopback or none
	Private string // a folder for the temporary files of commands, which need not exist yet
}

// A Sandbox keeps the kernel's rules in step with the files that a policy names.
type Sandbox struct {
	// policy has the links in its writable folders followed once and for all, so that no later change of a link widens it.
	policy     Policy
	level      int // the kernel's version of Landlock
	guard      guard
	bequeathed bool

	refreshing sync.Mutex // guards the next two
	caches     *caches
	seen       *stamps // what the layout depends on

	layout  atomic.Pointer[layout]
	rulesMu sync.RWMutex
	rules   Rules
}

// Rules are the two layers of Landlock that a command is under.
type Rules struct {
	// Shared is about signals and sockets. Commands that entered it together can reach each other,
	// whichever Files they are under.
	Shared *os.File
	Files  *os.File
	// held keeps alive the inodes that the rules name, where a file system would drop them, as 9p does.
	held []*os.File
}

// New returns an error that names the cause if the policy cannot be had in full.
func New(p Policy) (s *Sandbox, err error) {
	s = &Sandbox{policy: p, guard: guard{witnesses: map[int]*Witness{}}}
	if s.level, err = landlockLevel(); err != nil {
		return nil, err
	}
	for _, dir := range p.Writable {
		if _, err := os.Stat(dir); err != nil {
			return nil, fmt.Errorf("the writable folder %q cannot be used: %w", dir, errors.Unwrap(err))
		}
	}
	s.policy.Writable, s.policy.Reachable, s.policy.Private = resolveAll(p.Writable), resolveAll(p.Reachable), platform.Resolve(p.Private)
	if err := s.checkOutside(append(resolveAll([]string{sharedMemory}), s.policy.Writable...)); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.tempDir(), 0o700); err != nil {
		return nil, fmt.Errorf("it needs a temporary folder: %w", err)
	}
	s.caches = openCaches(s.policy)
	if err := s.Refresh(); err != nil {
		return nil, fmt.Errorf("the kernel refused its rules: %w", err)
	}
	return s, nil
}

// Refresh makes new rules if a file that they name has been made, replaced or removed. A rule holds
// a file and not its name. Commands that are running keep the rules that they started with.
func (s *Sandbox) Refresh() error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	if s.caches.refresh(); s.seen.hold() {
		return nil
	}
	if platform.Resolve(s.tempDir()) == s.tempDir() { // A command may have put a link on the way.
		_ = os.MkdirAll(s.tempDir(), 0o700)
	}
	now, seen := s.survey()
	if before := s.layout.Load(); before == nil || !maps.EqualFunc(now.grants, before.grants, grant.equal) {
		if err := s.renew(now, before); err != nil {
			return err
		}
	}
	s.seen = seen
	return nil
}

func (s *Sandbox) renew(now, before *layout) error {
	rules, err := makeRules(now.grants, s.level)
	if err != nil {
		return err
	}
	s.rulesMu.Lock()
	defer s.rulesMu.Unlock()
	if before != nil && maps.EqualFunc(now.granted(toConnect), before.granted(toConnect), grant.equal) {
		rules.Shared, s.rules.Shared = s.rules.Shared, rules.Shared
	}
	s.rules.close()
	s.rules = rules
	s.layout.Store(now)
	return nil
}

// WithRules calls use with the rules in force, which stay open until it returns.
func (s *Sandbox) WithRules(use func(Rules)) {
	s.rulesMu.RLock()
	defer s.rulesMu.RUnlock()
	use(s.rules)
}

func (r Rules) close() {
	for _, file := range append(r.held, r.Shared, r.Files) {
		_ = file.Close()
	}
}

// checkOutside returns an error if a command that can write to folders could change what the policy protects.
func (s *Sandbox) checkOutside(folders []string) error {
	protected := map[string]string{}
	for _, path := range slices.Concat(s.policy.Hidden, s.policy.HiddenIfThere) {
		if _, err := os.Lstat(path); err == nil || slices.Contains(s.policy.Hidden, path) {
			protected[platform.Resolve(path)] = "the hidden path"
		}
	}
	maps.Copy(protected, s.policy.Guarded)
	for _, path := range slices.Sorted(maps.Keys(protected)) {
		// A link on the way counts too.
		for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
			if dir := holder(folders, platform.Resolve(step)); dir != "" {
				return fmt.Errorf("%s %q lies in the writable folder %q, where nothing can be protected; move one, or change writable",
					protected[path], path, dir)
			}
		}
	}
	return nil
}

func (s *Sandbox) tempDir() string { return s.policy.Private + "/tmp" }

// Network returns the policy's.
func (s *Sandbox) Network() string { return s.policy.Network }

// Writable returns the folders that the operator made writable, or else the one for temporary files.
func (s *Sandbox) Writable() []string {
	if len(s.policy.Writable) == 0 {
		return []string{s.tempDir()}
	}
	return s.policy.Writable
}

// Gaps lists what this system leaves open or breaks, which another would not.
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
	if !s.guard.seesPaths.Load() {
		gaps = append(gaps, "Modes and owners can be changed outside the writable folders. To stop that, the helper needs a seccomp "+
			"listener, which WSL2 or an outer sandbox may hold, and the right to read its children's memory.")
	}
	return gaps
}

// Level returns the kernel's version of Landlock.
func (s *Sandbox) Level() int { return s.level }
