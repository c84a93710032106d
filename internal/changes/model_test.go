//go:build unix

package changes

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// A model knows each change as two pictures, and works out from them alone what an undo must leave.
type model struct {
	*world
	random  *rand.Rand
	outside string // a folder that links lead to, and in which nothing may change
	changes []modelChange
}

type modelChange struct {
	id            string
	before, after picture
}

func TestRandomEditsAndUndos(t *testing.T) {
	for seed := range rounds(12, 150) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			m := &model{world: newWorld(t), random: rand.New(rand.NewPCG(seed, 22))}
			m.useWalks(seed%3 == 1)
			m.outside = m.Root + "/../outside"
			m.sh("mkdir ../outside ../outside/b; echo kept | tee ../outside/a ../outside/b/a")
			m.edit(20)
			m.start()
			for range 40 {
				m.step()
			}
			if got := m.sh("cd ../outside; find . | sort; cat a b/a"); got != ".\n./a\n./b\n./b/a\nkept\nkept\n" {
				t.Fatalf("an undo wrote through a link:\n%s", got)
			}
		})
	}
}

func (m *model) step() {
	switch n := m.random.IntN(20); {
	case n == 0:
		m.start()
	case n < 4:
		m.edit(2)
	case n < 12 || len(m.changes) == 0:
		m.command()
	default:
		m.takeBack()
	}
}

// somePath comes from few names, so that edits collide. None of its folders is a link.
func (m *model) somePath() (full string) {
	names := []string{"a", "b", "a.b", "new\nline \xff"}
	full = m.Root
	for depth := m.random.IntN(3); ; depth-- {
		full += "/" + names[m.random.IntN(len(names))]
		if info, err := os.Lstat(full); depth == 0 || err != nil || !info.IsDir() {
			return full
		}
	}
}

// edit ignores the edits that fail.
func (m *model) edit(count int) {
	for range count {
		path := m.somePath()
		info, err := os.Lstat(path)
		isLink := err == nil && info.Mode().Type() == os.ModeSymlink
		switch n := m.random.IntN(14); {
		case n < 5 && !isLink: // Contents often have the same size, and sometimes repeat.
			_ = os.WriteFile(path, []byte(strings.Repeat(fmt.Sprint(m.random.IntN(10)), m.random.IntN(3))), 0o644)
		case n < 8:
			_, _ = os.Remove(path), os.Mkdir(path, 0o755)
		case n == 8:
			_ = os.RemoveAll(path)
		case n == 9:
			_, _ = os.RemoveAll(path), os.WriteFile(path, []byte("in its place"), 0o600)
		case n == 10:
			_, _ = os.RemoveAll(path), os.Symlink([]string{m.outside, m.outside + "/a", "b", "nowhere"}[m.random.IntN(4)], path)
		case n == 11 && !isLink:
			_ = os.Chmod(path, []os.FileMode{0o700, 0o755, 0o750}[m.random.IntN(3)])
		default:
			_ = os.Rename(path, m.somePath())
		}
	}
}

func (m *model) command() {
	before := m.picture()
	c := m.during(func() { m.edit(1 + m.random.IntN(5)) })
	after := m.picture()
	var want [3][]string
	paths := differences(before, after)
	for _, path := range paths {
		isImplied := slices.ContainsFunc(paths, func(other string) bool { return strings.HasPrefix(other, path+"/") })
		switch {
		case before[path] != "" && after[path] != "":
			want[1] = append(want[1], path)
		case isImplied:
		case after[path] == "":
			want[0] = append(want[0], path)
		default:
			want[2] = append(want[2], path)
		}
	}
	m.expect(c, fmt.Sprint("deleted ", want[0], " modified ", want[1], " created ", want[2], " unsaved []"))
	if (c.ID == nil) != (len(paths) == 0) {
		m.Fatalf("the ID is %v, and these changed: %q", c.ID, paths)
	} else if c.ID != nil {
		m.changes = append(m.changes, modelChange{*c.ID, before, after})
	}
}

func (m *model) takeBack() {
	c := m.changes[max(0, len(m.changes)-1-m.random.IntN(2)*m.random.IntN(5))]
	r := Request{ID: c.id, Force: m.random.IntN(4) == 0}
	if paths := differences(c.before, c.after); m.random.IntN(4) == 0 {
		r.Paths = []string{paths[m.random.IntN(len(paths))]}
	}
	before := m.picture()
	want, isWhole := predict(before, c, r)
	var u Undone
	if m.random.IntN(2) == 0 {
		u = m.undo(r)
	} else {
		r.Session = "session"
		if seen := m.during(func() { u = m.undo(r) }); seen.ID != nil && *seen.ID != u.ID {
			m.Fatalf("the undo %s and its call are two changes", u.ID)
		}
	}
	m.expectPicture(want, fmt.Sprintf("after the undo %+v, which left %q", r, u.Left))
	if isWhole != (len(u.Left) == 0) || (u.ID == "") != maps.Equal(before, want) {
		m.Fatalf("the undo %+v says %+v", r, u)
	}
	if u.ID != "" && m.random.IntN(3) == 0 {
		u = m.undo(Request{})
		m.expectPicture(before, "after the undo of an undo")
		before, want = want, before
	}
	if u.ID != "" {
		m.changes = append(m.changes, modelChange{u.ID, before, want})
	}
}

// predict returns what an undo of c makes of now, and whether it leaves nothing.
func predict(now picture, c modelChange, r Request) (want picture, isWhole bool) {
	isFolder := func(state string) bool { return strings.HasPrefix(state, "d") }
	want, isWhole = maps.Clone(now), true
	var steps []string
	stuck := map[string]bool{}
	for _, path := range differences(c.before, c.after) {
		comesBack := isFolder(c.before[path]) && !isFolder(c.after[path])
		switch {
		case r.Paths != nil && !strings.HasPrefix(path+"/", r.Paths[0]+"/") && (!comesBack || !strings.HasPrefix(r.Paths[0], path+"/")):
		case now[path] == c.before[path], comesBack && isFolder(now[path]) && !r.Force:
		case now[path] == c.after[path] || r.Force:
			steps = append(steps, path)
		default:
			isWhole, stuck[path] = false, true
		}
	}
	for _, path := range slices.Backward(steps) {
		holdsMore := slices.ContainsFunc(slices.Collect(maps.Keys(want)), func(other string) bool { return strings.HasPrefix(other, path+"/") })
		if stuck[path] = holdsMore && !isFolder(c.before[path]); !holdsMore {
			delete(want, path)
		}
	}
	for _, path := range steps {
		for i, letter := range []byte(path) {
			if dir := path[:i]; letter == '/' && c.before[path] != "" {
				if want[dir] == "" && !stuck[path] && !stuck[dir] {
					want[dir] = "d755"
				}
				stuck[path] = stuck[path] || !isFolder(want[dir])
			}
		}
		if isWhole = isWhole && !stuck[path]; !stuck[path] && c.before[path] != "" {
			want[path] = c.before[path]
		}
	}
	return want, isWhole
}
