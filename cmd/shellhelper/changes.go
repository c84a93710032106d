package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/changes"
	"shellhelper/internal/platform"
)

// changeCommands take no settings: they work on what a helper has tracked.
var changeCommands = []changeCommand{
	{"changes", "[ID]", "List the workspace's recent changes with their commands, or show one as a diff.", "", listChanges},
	{
		"undo", "[--force] [ID [PATH...]]", "Take back one change, or some of its paths.",
		"\nWith no ID, it finishes an undo that was cut short, or else takes back the last change.\n" +
			"It leaves a file that has changed since, unless --force is given, and then exits with 1.\n" +
			"An undo is a change too, so it can be undone.\n",
		undo,
	},
}

type changeCommand struct {
	name, usage, summary, details string
	run                           func(args []string, force bool) (int, error)
}

func (c changeCommand) main(args []string) (int, error) {
	var words []string
	force := false
	for i, arg := range args {
		if arg == "--" {
			words = append(words, args[i+1:]...)
			break
		}
		switch {
		case arg == "--help" || arg == "-h":
			fmt.Printf("%s\n\nUsage: shellhelper %s %s\n%s", c.summary, c.name, c.usage, c.details)
			return 0, nil
		case arg == "--force" && c.name == "undo":
			force = true
		case strings.HasPrefix(arg, "-"):
			return exitUsage, fmt.Errorf("there is no flag %q; use shellhelper %s %s", arg, c.name, c.usage)
		default:
			words = append(words, arg)
		}
	}
	if slices.Contains(words, "") { // A variable that is not set must not come to mean the last change, or all paths.
		return exitUsage, fmt.Errorf("an argument is empty; use shellhelper %s %s", c.name, c.usage)
	}
	return c.run(words, force)
}

// A trackedFolder is a workspace with its changes.
type trackedFolder struct {
	changes.Store
	root, session string
}

// findWorkspace returns that of the call that we run in. Outside a call, it is the nearest at or above
// the working directory that has the change id, or with "" any.
func findWorkspace(id string) (w trackedFolder, err error) {
	if a := changes.ParseAddress(os.Getenv(changes.Variable)); a.Root != "" {
		w.root, w.session = platform.Resolve(a.Root), a.Session
		if a.Socket != "" {
			w.Store = changes.DialStore(a.Socket, a.Session)
		} else if w.Store, err = changes.OpenStore(a.Home, w.root); err != nil {
			return w, fmt.Errorf("no changes are kept for the workspace %s", changes.Show(w.root))
		}
		return w, nil
	}
	here, err := os.Getwd()
	if err != nil {
		return w, fmt.Errorf("cannot tell which folder this is: %w", err)
	}
	for dir := platform.Resolve(here); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		store, err := changes.OpenStore(changes.Home(), dir)
		if err != nil {
			continue
		}
		if all, _ := store.List(); slices.ContainsFunc(all, func(h changes.Header) bool { return id == "" || h.ID == id }) {
			return trackedFolder{Store: store, root: dir}, nil
		} else if w.Store == nil {
			w = trackedFolder{Store: store, root: dir}
		}
	}
	if w.Store == nil {
		return w, errors.New("no changes are kept for this folder or one above it; they are kept under the setting track_changes")
	}
	return w, nil
}

const (
	// maxListed bounds the changes that are listed in a call.
	maxListed = 50
	// maxLines bounds the paths that an undo names as left.
	maxLines = 20
)

func listChanges(args []string, _ bool) (int, error) {
	if len(args) > 1 {
		return exitUsage, errors.New("changes takes one ID at most")
	}
	id := strings.Join(args, "")
	w, err := findWorkspace(id)
	if err != nil {
		return exitFailure, err
	}
	if id != "" {
		c, err := w.Load(id)
		if err != nil {
			return exitFailure, err
		}
		fmt.Printf("%s  %s  %s  %s\n", c.ID, when(c.Header), w.describe(c.Header), changes.Show(c.Command))
		return 0, changes.Diff(os.Stdout, w, w.root, c)
	}
	all, err := w.List()
	if err != nil {
		return exitFailure, err
	} else if len(all) == 0 {
		fmt.Println("No changes are kept for this workspace.")
	}
	for i, h := range all {
		if i == maxListed && w.session != "" { // A model pays for each line, and a person can page.
			fmt.Printf("Older changes, not listed in a call: %d\n", len(all)-i)
			break
		}
		fmt.Printf("%s  %s  %s  %s\n", h.ID, when(h), w.describe(h), shortCommand(h))
	}
	return 0, nil
}

func when(h changes.Header) string { return h.Time.Local().Format("Jan _2 " + time.TimeOnly) }

func shortCommand(h changes.Header) string {
	if short := fmt.Sprintf("%.100s", h.Command); short != h.Command {
		return changes.Show(short + "…")
	}
	return changes.Show(h.Command)
}

func (w trackedFolder) describe(h changes.Header) string {
	text := h.Brief
	if h.Unfinished {
		text += " (cut short)"
	}
	if h.Shared {
		text += " (not only by this command, perhaps)"
	}
	if w.session != "" && h.Session != w.session {
		text += " (not in this session)"
	}
	return text
}

func undo(args []string, force bool) (int, error) {
	r := changes.Request{Force: force}
	if len(args) > 0 {
		r.ID = args[0]
	}
	w, err := findWorkspace(r.ID)
	if err == nil && len(args) > 1 {
		r.Paths, err = w.locate(r.ID, args[1:])
	}
	if err != nil {
		return exitFailure, err
	}
	r.Session = w.session
	u, err := changes.Undo(w.Store, w.root, r)
	if err != nil {
		return exitFailure, err
	}
	printUndone(u, len(r.Paths) > 0)
	if len(u.Left) > 0 {
		return exitFailure, nil
	}
	return 0, nil
}

// locate takes a path from the working directory, as any command does, or else from the workspace, as notes give it.
func (w trackedFolder) locate(id string, args []string) (paths []string, err error) {
	c, err := w.Load(id)
	if err != nil {
		return nil, err
	}
	here, _ := os.Getwd()
	for _, arg := range args {
		meanings := []string{filepath.Join(platform.Resolve(cmp.Or(here, w.root)), arg), filepath.Join(w.root, arg)}
		if arg = filepath.Clean(arg); filepath.IsAbs(arg) {
			meanings = []string{arg, filepath.Join(platform.Resolve(filepath.Dir(arg)), filepath.Base(arg))}
		} else if arg == "." {
			meanings = meanings[:1]
		}
		i := slices.IndexFunc(meanings, func(full string) bool {
			path, isInside := changes.Within(w.root, full)
			return isInside && c.Touches(path)
		})
		if i < 0 {
			return nil, fmt.Errorf("the change %s did not touch %s; see shellhelper changes %[1]s", id, changes.Show(arg))
		}
		path, _ := changes.Within(w.root, meanings[i])
		paths = append(paths, path)
	}
	return paths, nil
}

func printUndone(u changes.Undone, isPart bool) {
	what := u.Change.ID + " (" + shortCommand(u.Change) + ")"
	switch {
	case u.ID == "" && len(u.Left) == 0:
		fmt.Printf("Nothing to undo: what %s changed is as it was before.\n", what)
	case u.ID == "":
		fmt.Printf("Undid nothing of %s.\n", what)
	case isPart || len(u.Left) > 0:
		what = "a part of " + what
		fallthrough
	default:
		fmt.Printf("Undid %s: %s. To take that back: shellhelper undo %s\n", what, u.Brief, u.ID)
	}
	for _, line := range u.Left[:min(len(u.Left), maxLines)] {
		fmt.Println("Left " + line + ".")
	}
	if len(u.Left) > maxLines {
		fmt.Printf("Left %d more.\n", len(u.Left)-maxLines)
	}
	if len(u.Later) > 0 {
		fmt.Println("Undo these later changes first, in this order:")
		for _, h := range u.Later {
			fmt.Printf("  shellhelper undo %s  # %s\n", h.ID, shortCommand(h))
		}
	}
	if u.CanForce {
		fmt.Printf("To replace what has changed since, which is saved first: shellhelper undo --force %s [PATH...]\n", u.Change.ID)
	}
	if len(u.Rebuilt) > 0 {
		fmt.Printf("Not saved, so rebuild it if it is needed: %s", strings.Join(u.Rebuilt[:min(len(u.Rebuilt), 5)], ", "))
		if len(u.Rebuilt) > 5 {
			fmt.Printf(" and %d more", len(u.Rebuilt)-5)
		}
		fmt.Println()
	}
}
