package changes

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"shellhelper/internal/outcome"
)

const (
	// maxListed bounds each list of paths that a host gets.
	maxListed = 100
	// maxGroups bounds the names and folders of each kind in a text, and maxRepositories those that are named besides.
	maxGroups, maxRepositories = 5, 2
)

// listed returns the entries that are shown. Those inside .git are not, nor a folder that came or went with something that is.
func listed(entries []Entry) iter.Seq[Entry] {
	implied := map[string]bool{}
	for _, e := range entries {
		if gitFolder(e.Path) == "" {
			implied[parent(e.Path)] = true
		}
	}
	return func(yield func(Entry) bool) {
		for _, e := range entries {
			isImplied := implied[e.Path] && e.way() != modified && cmp.Or(e.before, e.after).is(folder)
			if gitFolder(e.Path) == "" && !isImplied && !e.isCompanion() && !yield(e) {
				return
			}
		}
	}
}

// The ways in which a path changes, in the order in which they are told.
const (
	deleted = iota
	modified
	created
)

var verbs = [...]string{deleted: "deleted", modified: "modified", created: "created"}

func (e Entry) way() int {
	switch {
	case e.after == nil:
		return deleted
	case e.before == nil:
		return created
	}
	return modified
}

// name ends in a slash for a folder.
func (e Entry) name() string {
	if s := cmp.Or(e.after, e.before); s.is(folder) || s.is(rebuilt) {
		return e.Path + "/"
	}
	return e.Path
}

// brief counts entries, as in "2 deleted, 1 modified".
func brief(entries []Entry) string {
	var counts [len(verbs)]int
	for e := range listed(entries) {
		counts[e.way()]++
	}
	var parts []string
	for way, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprint(count, " ", verbs[way]))
		}
	}
	if refs := movedRefs(entries); len(refs) > 0 {
		parts = append(parts, "git's "+Show(strings.Join(refs, " and "))+" moved")
	}
	return cmp.Or(strings.Join(parts, ", "), "only in .git")
}

// report describes c. isSaved says whether the store has what it takes to undo an entry.
func report(c *Change, isSaved func(Entry) bool) *outcome.Changes {
	var names [len(verbs)][]string
	var destroyed, emptied, edited, lost, toRebuild []string
	canRestore := false
	for e := range listed(c.entries) {
		switch names[e.way()] = append(names[e.way()], e.name()); {
		case e.way() == deleted && !e.before.is(rebuilt):
			destroyed = append(destroyed, e.name())
		case e.way() == modified && e.after.is(e.before.kind) && e.before.size > 0 && e.after.size == 0:
			emptied = append(emptied, e.name())
		case e.way() == modified:
			edited = append(edited, e.name())
		}
		switch {
		case e.before == nil:
		case e.before.is(rebuilt):
			toRebuild = append(toRebuild, e.name())
		case e.before.is(special) || !isSaved(e):
			lost = append(lost, e.name())
		default:
			canRestore = true
		}
	}
	for _, e := range c.entries {
		switch git := gitFolder(e.Path); {
		case isSaved(e):
			canRestore = canRestore || e.after == nil && loggedRef(e.Path) != ""
		case git != "" && e.losesContent() && !slices.Contains(lost, git+"/"):
			lost = append(lost, git+"/")
		case git == "" && e.isCompanion():
			lost = append(lost, e.Path)
		}
	}
	r := &outcome.Changes{
		Created: forHost(names[created]), Modified: forHost(names[modified]), Deleted: forHost(names[deleted]),
		Unsaved: forHost(slices.Concat(lost, toRebuild)), Count: len(names[created]) + len(names[modified]) + len(names[deleted]),
		Summary: outcome.Summary{
			Created: group(names[created]), Modified: group(edited), Emptied: group(emptied), Deleted: groupLosses(destroyed),
			Lost: groupLosses(lost), Rebuilt: group(toRebuild), Refs: movedRefs(c.entries), CanRestore: canRestore,
		},
	}
	if c.ID != "" {
		r.ID = new(c.ID)
	}
	return r
}

func forHost(names []string) []string {
	paths := make([]string, min(len(names), maxListed))
	for i := range paths {
		paths[i] = strings.TrimSuffix(names[i], "/")
	}
	return paths
}

// commonFolder returns the deepest folder that holds all of names, with its slash, or "".
func commonFolder(names []string) string {
	above := parent(strings.TrimSuffix(names[0], "/"))
	for _, name := range names {
		for !isUnder(parent(strings.TrimSuffix(name, "/")), above) {
			above = parent(above)
		}
	}
	return strings.TrimPrefix(above+"/", "/")
}

// groupLosses names the first repositories apart. One may be the greatest loss, and would count as a single file.
func groupLosses(names []string) (groups []outcome.Group) {
	var others []string
	for _, name := range names {
		if gitFolder(name) != "" && len(groups) < maxRepositories {
			groups = append(groups, outcome.Group{Path: name})
		} else {
			others = append(others, name)
		}
	}
	return append(groups, group(others)...)
}

// group gives names one by one as far as there is room, and the rest by folder.
func group(names []string) (groups []outcome.Group) {
	if len(names) <= maxGroups {
		for _, name := range names {
			groups = append(groups, outcome.Group{Path: name})
		}
		return groups
	}
	above, members := commonFolder(names), map[string][]string{}
	for _, name := range names {
		key, _, _ := strings.Cut(name[len(above):], "/")
		members[key] = append(members[key], name)
	}
	if len(members) > maxGroups && above != "" {
		return []outcome.Group{{Path: above, Files: len(names)}}
	}
	room := max(0, maxGroups-len(members))
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if inside := members[key]; len(inside)-1 <= room {
			groups, room = append(groups, group(inside)...), room-(len(inside)-1)
		} else {
			groups = append(groups, outcome.Group{Path: cmp.Or(commonFolder(inside), key+"/"), Files: len(inside)})
		}
	}
	// An empty folder matters least.
	weight := func(g outcome.Group) int {
		if g.Files == 0 && !strings.HasSuffix(g.Path, "/") {
			return 1
		}
		return g.Files
	}
	slices.SortFunc(groups, func(a, b outcome.Group) int { return cmp.Or(weight(b)-weight(a), cmp.Compare(a.Path, b.Path)) })
	if len(groups) <= maxGroups {
		return groups
	}
	rest := outcome.Group{}
	for _, g := range groups[maxGroups-1:] {
		rest.Files += max(g.Files, 1)
	}
	return append(groups[:maxGroups-1:maxGroups-1], rest)
}
