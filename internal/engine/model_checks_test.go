//go:build linux

package engine

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
)

// check runs after each step, while tasks go on.
func (m *model) check() {
	// Only steps start commands, so the upper bound is read before the count, and the lower one after it.
	most := len(m.held) + int(m.taskCount.Load())
	for _, s := range m.sessions {
		most += int(s.endingJobs.Load())
	}
	if running := m.engine.Info().Running; running > most || running < len(m.living()) {
		m.Errorf("%d slots are held, want %d to %d", running, len(m.living()), most)
	}
	all := descendants(os.Getpid())
	for _, c := range m.held {
		if !slices.ContainsFunc(all, c.isNap) && !c.session.mayHaveEnded() {
			m.Errorf("the tree of %s is gone", c.text)
		}
	}
	for _, s := range m.sessions {
		m.checkState(s)
	}
	if m.checkFiles(); m.Failed() {
		m.FailNow()
	}
}

// settle waits for all tasks. Then the slots, the model and the real trees must agree exactly.
func (m *model) settle() {
	m.awaitTasks(0)
	m.eventually(func() string {
		trees, strays := 0, []proc.Process{}
		for _, child := range children(os.Getpid()) {
			switch {
			case child.Name != keeperName || child.Zombie:
				strays = append(strays, child)
			case len(children(child.PID)) > 0:
				trees++
			}
		}
		running, want := m.engine.Info().Running, len(m.living())
		if running == want && trees == want && len(strays) == 0 {
			return ""
		}
		return fmt.Sprintf("%d slots are held and %d trees live, want %d; these have no keeper: %+v", running, trees, want, strays)
	})
}

// checkState follows a session's answered commands in order. Each must have run at most once, and
// have found the state of the last one that exited in the foreground.
func (m *model) checkState(s *modelSession) {
	var waiting []*command
	for _, c := range s.unchecked {
		if !c.isAnswered() || s.persistent && len(waiting) > 0 {
			waiting = append(waiting, c)
			continue
		}
		switch m.checkSeen(c); {
		case !s.persistent || c.background:
		case kindOf(c.reply) == outcome.Exited:
			s.saved = c.leaves
		case kindOf(c.reply) == outcome.Running && c.racesClock:
			s.late = append(s.late, c.leaves)
		}
	}
	s.unchecked = waiting
}

func (m *model) checkSeen(c *command) {
	seen, _ := os.ReadFile(c.seenFile)
	switch {
	case len(seen) == 0 && kindOf(c.reply) != outcome.Exited:
	case c.reply.Result == nil:
		m.Errorf("%s ran, and is told: %s", c.text, c.reply.Text)
	case string(seen) != c.session.saved && !slices.Contains(c.session.late, string(seen)):
		m.Errorf("%s found the state %q, want %q", c.text, seen, c.session.saved)
	default:
		c.session.saved, c.session.late = string(seen), nil
	}
}

func (m *model) noteFiles(r *Result) {
	if r == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[r.StdoutFile], m.files[r.StderrFile] = r.StdoutBytes, r.StderrBytes
	delete(m.files, "")
}

// checkFiles expects every file, because one engine's steps stay far below the store's caps.
func (m *model) checkFiles() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for path, size := range m.files {
		if info, err := os.Stat(path); err != nil {
			m.Errorf("a file that a reply named is lost: %v", err)
		} else if info.Size() != size {
			m.Errorf("%s has %d bytes, want %d", path, info.Size(), size)
		}
	}
}

func (m *model) checkGone(c *command) {
	m.Helper()
	if nap, found := findNap(c); found {
		m.Errorf("%s has left the process %d", c.text, nap.PID)
	}
}

func (m *model) checkNothingIsLeft() {
	if running := m.engine.Info().Running; running != 0 {
		m.Errorf("%d slots are still held", running)
	}
	m.eventually(func() string {
		// A closed engine reaps no more, and a keeper that retired just before may exit after that.
		for _, k := range keepers() {
			_, _ = unix.Wait4(k.PID, nil, unix.WNOHANG, nil)
		}
		if left := descendants(os.Getpid()); len(left) > 0 {
			return fmt.Sprintf("processes are left: %+v", left)
		}
		if open := m.openFiles(); len(open) > m.fds {
			return fmt.Sprintf("%d descriptors were open, and now these are: %q", m.fds, open)
		}
		return ""
	})
	if left, _ := os.ReadDir(os.TempDir()); len(left) > 0 {
		m.Errorf("files are left: %v", left)
	}
	m.checkAuditLog()
}

// checkAuditLog shows that the engine itself has answered each command once.
func (m *model) checkAuditLog() {
	log, err := os.ReadFile(m.settings.AuditLog)
	m.must(err)
	events := map[int][]string{}
	for line := range bytes.Lines(log) {
		var entry struct {
			Event string
			Call  int
		}
		if m.must(json.Unmarshal(line, &entry)); entry.Call > 0 && entry.Event != "job_input" {
			events[entry.Call] = append(events[entry.Call], entry.Event)
		}
	}
	for n := range int(m.engine.commands.Load()) {
		if got := strings.Join(events[n+1], " "); strings.TrimSuffix(got, " job_end") != "command_start command_end" {
			m.Errorf("the audit log has %q for the command %d", got, n+1)
		}
	}
}

// openFiles leaves out the audit log, which stays open until the program ends, and the runtime's own descriptors.
func (m *model) openFiles() (open []string) {
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		if to, err := os.Readlink(link); err == nil && to != m.settings.AuditLog && !strings.HasPrefix(to, "anon_inode:[event") {
			open = append(open, to)
		}
	}
	return open
}

const keeperName = "shellkeeper"

func keepers() []proc.Process {
	return slices.DeleteFunc(children(os.Getpid()), func(p proc.Process) bool { return p.Name != keeperName })
}

func children(pid int) []proc.Process {
	return slices.DeleteFunc(descendants(pid), func(p proc.Process) bool { return p.Parent != pid })
}

// descendants reads the whole table, so that it does not depend on how the engine walks a tree.
func descendants(pid int) []proc.Process {
	byParent := map[int][]proc.Process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if other, err := strconv.Atoi(entry.Name()); err == nil {
			if p, found := proc.Read(other); found {
				byParent[p.Parent] = append(byParent[p.Parent], p)
			}
		}
	}
	found := byParent[pid]
	for i := 0; i < len(found); i++ {
		found = append(found, byParent[found[i].PID]...)
	}
	return found
}

func (c *command) isNap(p proc.Process) bool {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", p.PID))
	return string(line) == "sleep\x00"+c.nap+"\x00"
}

func findNap(c *command) (proc.Process, bool) {
	for _, p := range descendants(os.Getpid()) {
		if c.isNap(p) {
			return p, true
		}
	}
	return proc.Process{}, false
}
