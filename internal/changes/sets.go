package changes

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Some files are sound only together: those of a repository, and a database with its side files.
// An undo takes back such a set whole or not at all.

// sideFiles are what SQLite adds to the name of a database.
var sideFiles = []string{"-journal", "-shm", "-wal"}

// database returns the path of the database that path would be a side file of, or else path.
func database(path string) string {
	for _, suffix := range sideFiles {
		if name, isSide := strings.CutSuffix(path, suffix); isSide && baseName(name) != "" {
			return name
		}
	}
	return path
}

func members(db string) []string {
	paths := []string{db}
	for _, suffix := range sideFiles {
		paths = append(paths, db+suffix)
	}
	return paths
}

// isCompanion reports whether e did not change, and is recorded only because another file of its set did.
func (e Entry) isCompanion() bool { return same(e.before, e.after) }

// withCompanions adds to entries the other files of their databases, as current says that they are.
// A database may change only in its log, and that log is of no use once the database has moved on.
func withCompanions(entries []Entry, current func(path string) *State) []Entry {
	added := map[string]*State{}
	for _, e := range entries {
		if !e.before.is(file) && !e.after.is(file) {
			continue
		}
		for _, path := range members(database(e.Path)) {
			if _, found := find(entries, path); !found {
				if s := current(path); s.is(file) {
					added[path] = s
				}
			}
		}
	}
	for path, s := range added {
		entries = append(entries, Entry{path, s, s})
	}
	slices.SortFunc(entries, byPath)
	return entries
}

// withNewSideFiles adds the side files that have come since, which must not be applied to the earlier database.
func (u *undo) withNewSideFiles(entries []Entry) []Entry {
	known := slices.Clone(entries)
	entries = withCompanions(entries, func(path string) *State {
		if database(path) == path {
			return nil
		}
		s, _ := u.inspect(path)
		return s
	})
	for i, e := range entries {
		if _, found := find(known, e.Path); !found {
			entries[i] = Entry{Path: e.Path}
		}
	}
	return entries
}

var errWithSet = errors.New("it goes only together with a file that is left")

// keepSetsWhole gives up the steps of each set of which the plan leaves a part. A forced undo restores what it can of a repository.
func (u *undo) keepSetsWhole(force bool) {
	setOf := func(path string) string {
		if git := gitFolder(path + "/"); git != "" && !force {
			return git
		}
		return database(path)
	}
	broken := map[string]bool{}
	for path := range u.isLeft {
		broken[setOf(path)] = true
	}
	named := map[string]bool{}
	u.steps = slices.DeleteFunc(u.steps, func(step Entry) bool {
		set := setOf(step.Path)
		switch {
		case !broken[set]:
			return false
		case baseName(set) != ".git":
			u.leave(step.Path, errWithSet)
		case !named[set]:
			named[set], u.Left = true, append(u.Left, "all of "+Show(set)+": a repository goes back whole or not at all")
		}
		return true
	})
}

// checkLocks returns an error if a program has locked a file that the undo concerns. It would go on with the old file, and
// might later write that over the restored one.
func (u *undo) checkLocks(entries []Entry) error {
	for _, e := range entries {
		if !e.before.is(file) && !e.after.is(file) && database(e.Path) == e.Path {
			continue
		}
		if dir, err := u.cursor.folder(parent(e.Path)); err == nil && isLocked(dir, baseName(e.Path)) {
			return fmt.Errorf("nothing was undone, since a running program has locked %s. Stop that program, and run this again", Show(e.Path))
		}
	}
	return nil
}

// findLater fills in the changes since the one that is undone that touched what it left for that reason.
func (u *undo) findLater() {
	const mostRead = 100
	all, _ := u.store.List()
	all = all[:max(slices.IndexFunc(all, func(h Header) bool { return h.ID == u.Change.ID }), 0)]
	undone := map[string]bool{}
	for _, h := range all[:min(len(all), mostRead)] {
		if undone[h.ID] || h.ID == u.ID {
			continue
		} else if slices.ContainsFunc(all, func(other Header) bool { return other.ID == h.Undoes }) { // The two cancel out.
			undone[h.Undoes] = true
			continue
		}
		c, err := u.store.Load(h.ID)
		if err == nil && slices.ContainsFunc(c.entries, func(e Entry) bool {
			return !e.isCompanion() && (u.changedSince[e.Path] || u.changedSince[gitFolder(e.Path)])
		}) {
			u.Later = append(u.Later, h)
		}
	}
}
