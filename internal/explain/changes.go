package explain

import (
	"fmt"
	"slices"
	"strings"

	"shellhelper/internal/outcome"
)

// WithChanges adds to the notes on a command what it did to the workspace. One that printed something,
// ended by itself and changed nothing gets no note.
func WithChanges(o outcome.Outcome, notes []string) []string {
	c, isSilent := o.Changes, o.Stdout.Bytes+o.Stderr.Bytes == 0
	var note string
	switch {
	case c == nil:
		return notes
	case c.Unknown != 0:
		note = untracked[c.Unknown]
	case isNews(c):
		note = changed(o)
	// A job does not get what changed while a call ran, and a child that goes on may still be at work.
	case !isSilent && !o.Stopped() || o.NotReached || c.Summary.Job && c.Summary.Shared || !o.Stopped() && len(o.Processes) > 0:
		return notes
	case c.ID != nil:
		note = "In the workspace, only files inside .git changed" + notCounting(c.Summary.Unwatched) + "."
	default:
		note = "No file in the workspace changed" + notCounting(c.Summary.Unwatched) + "."
	}
	if isSilent && len(notes) == 0 {
		return []string{"Exit code 0, and no output.", note}
	}
	return append(notes, note)
}

// JobChanges tells what the jobs that have ended did to the workspace.
func JobChanges(ended []outcome.Outcome) (notes []string) {
	for _, o := range ended {
		if c := o.Changes.IfKnown(); c != nil && isNews(c) {
			notes = append(notes, changed(o))
		}
	}
	return notes
}

// isNews is false for most of what happens inside .git.
func isNews(c *outcome.Changes) bool {
	return c.Count > 0 || len(c.Summary.Lost) > 0 || c.Summary.CanRestore
}

const notTracked = "Changes to files are not tracked and cannot be undone here, because the workspace "

var untracked = map[outcome.Untracked]string{
	outcome.InHome:       notTracked + "is a home folder.",
	outcome.InRoot:       notTracked + "is the root of a disk.",
	outcome.InHidden:     notTracked + "lies in a hidden path.",
	outcome.TooManyFiles: notTracked + fmt.Sprintf("has over %d files and folders.", outcome.MaxTracked),
	outcome.Unreadable:   notTracked + "cannot be read.",
	outcome.StartedEarly: "The workspace was still being read when this started. Any changes that it made are not known, and were not saved for undo.",
	outcome.StillLooking: `The workspace is slow to read, so any changes to it are not known yet. "shellhelper changes" will list them.`,
}

func changed(o outcome.Outcome) string {
	s := o.Changes.Summary
	var deeds []string
	for i, groups := range [][]outcome.Group{s.Deleted, s.Emptied, s.Modified, s.Created} {
		if len(groups) > 0 {
			deeds = append(deeds, []string{"deleted ", "emptied ", "modified ", "created "}[i]+inGroups(groups))
		}
	}
	if len(s.Rebuilt) > 0 {
		deeds = append(deeds, "deleted "+inGroups(s.Rebuilt)+", which a tool can rebuild and undo cannot")
	}
	if len(s.Refs) > 0 {
		names := make([]string, len(s.Refs))
		for i, name := range s.Refs {
			names[i] = path(name)
		}
		deeds = append(deeds, "moved git's "+strings.Join(names, " and "))
	}
	if len(deeds) == 0 {
		deeds = []string{"changed files inside .git"}
	}
	note := strings.Join(deeds, "; ") + "."
	switch {
	case s.Job && o.Job != "":
		note = "While " + o.Job + " ran, it or something else " + note
	case s.Job || s.Shared:
		note = "This or another command that ran at the same time " + note
	case o.Stopped():
		note = "Before it was ended, it " + note
	default:
		note = strings.ToUpper(note[:1]) + note[1:]
	}
	if s.NoCopies {
		return note
	}
	if len(s.Lost) > 0 {
		note += " Not saved, so undo cannot bring back: " + inGroups(s.Lost) + "."
	}
	if s.CanRestore {
		note += " To undo: shellhelper undo " + *o.Changes.ID
		if len(s.Refs) > 0 && len(s.Deleted) > 0 { // The files may be wanted back, and the commits kept.
			note += " (with paths after it, only those)"
		}
	}
	return note
}

func inGroups(groups []outcome.Group) string {
	var parts []string
	for _, g := range groups {
		switch {
		case g.Files == 0:
			parts = append(parts, path(g.Path))
		case g.Path == "":
			parts = append(parts, fmt.Sprintf("and %d more", g.Files))
		default:
			parts = append(parts, fmt.Sprintf("%d files (in %s)", g.Files, path(g.Path)))
		}
	}
	return strings.Join(parts, ", ")
}

// notCounting names the places in which a change would not have been seen.
func notCounting(unwatched []string) string {
	if len(unwatched) == 0 {
		return ""
	}
	named := slices.Clone(unwatched[:min(len(unwatched), 2)])
	for i := range named {
		named[i] = path(named[i])
	}
	if len(unwatched) > len(named) {
		named = []string{strings.Join(named, ", "), "the like"}
	}
	return ", not counting " + strings.Join(named, " and ") + ", which undo does not cover"
}
