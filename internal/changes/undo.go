package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"
)

// A Request asks to take back a change.
type Request struct {
	ID      string   // "" for an undo that was cut short, or else the last change
	Paths   []string // none for all
	Force   bool
	Session string // "" outside a call
}

// command returns the request as it is listed.
func (r Request) command(id string) string {
	words := []string{"shellhelper undo"}
	if r.Force {
		words = append(words, "--force")
	}
	for _, word := range append([]string{id}, r.Paths...) {
		words = append(words, Show(word))
	}
	return strings.Join(words, " ")
}

// Undone says what an undo did.
type Undone struct {
	Change   Header   // what it took back
	ID       string   // its own; "" if it changed nothing
	Brief    string   // how many paths it deleted, modified and created
	Left     []string // a line for each path that it left, with the reason
	Rebuilt  []string // the deleted folders that a tool must rebuild
	CanForce bool     // some were left only because they have changed since
	Later    []Header // the changes that did that, the newest first
}

// Undo takes back a change in the workspace at root. It writes down what it will do, saves all that it will
// replace, and only then touches a file. After an error or a kill, the same request finishes the job.
func Undo(store Store, root string, r Request) (Undone, error) {
	unlock, err := store.lockUndo()
	if err != nil {
		return Undone{}, err
	}
	defer unlock()
	u := &undo{
		store: store, cursor: cursor{root: root}, names: map[string][]string{},
		isLeft: map[string]bool{}, holdsLeft: map[string]bool{}, changedSince: map[string]bool{},
	}
	defer u.cursor.close()
	cutShort, err := u.choose(&r)
	if err != nil {
		return Undone{}, err
	}
	var own *Change
	u.isResumed = cutShort != nil
	if cutShort != nil && (r.ID == "" || cutShort.Command == r.command(r.ID)) {
		own, err = cutShort, u.planRest(cutShort)
	} else {
		own, err = u.planAnew(r, cutShort)
	}
	if err != nil {
		return u.Undone, err
	}
	if own != nil {
		own.Time, own.Session = time.Now(), r.Session
		if err := u.carryOut(own); err != nil {
			return u.Undone, fmt.Errorf("the undo was cut short: %w. No file is damaged. Once that is mended, run it again to finish", reason(err))
		}
	}
	if u.CanForce {
		u.findLater()
	}
	return u.Undone, nil
}

// An undo is one run of Undo.
type undo struct {
	Undone
	store     Store
	cursor    cursor
	isResumed bool                // it follows a kill, which may have left folders half made
	steps     []Entry             // from what is there now to what is wanted, in order
	names     map[string][]string // what the folders held when they were first listed

	isLeft, holdsLeft, changedSince map[string]bool
}

// choose returns the undo that was cut short, if r concerns one. Otherwise r has an ID afterwards.
func (u *undo) choose(r *Request) (cutShort *Change, err error) {
	all, err := u.store.List()
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(all, func(h Header) bool { return h.Unfinished && (r.ID == "" || r.ID == h.Undoes || r.ID == h.ID) }); i >= 0 {
		u.Change.ID = all[i].Undoes
		if undone := slices.IndexFunc(all, func(h Header) bool { return h.ID == all[i].Undoes }); undone >= 0 {
			u.Change = all[undone]
		}
		return u.store.Load(all[i].ID)
	} else if r.ID != "" {
		return nil, nil
	}
	i := slices.IndexFunc(all, func(h Header) bool { return r.Session == "" || h.Session == r.Session })
	if i < 0 && len(all) > 0 {
		return nil, errors.New("this session has changed nothing; for the changes of others, see shellhelper changes")
	} else if i < 0 {
		return nil, errors.New("there is no change to undo")
	}
	r.ID = all[i].ID
	return nil, nil
}

// planRest plans what is still to do of an undo that was cut short.
func (u *undo) planRest(own *Change) error {
	u.Left = own.Left
	u.removeTemps(own)
	var backwards []Entry
	for _, e := range own.entries {
		backwards = append(backwards, Entry{e.Path, e.after, e.before})
	}
	return errors.Join(u.checkLocks(backwards), u.plan(backwards, false))
}

// planAnew returns the record of the undo, or nil if there is nothing to do. It takes the place of cutShort, which may be nil.
func (u *undo) planAnew(r Request, cutShort *Change) (*Change, error) {
	c, err := u.store.Load(r.ID)
	if err != nil {
		return nil, err
	}
	entries := u.withNewSideFiles(u.spareGit(pick(c.entries, r.Paths), r.Force))
	if err := u.checkLocks(entries); err != nil {
		return nil, err
	}
	if u.Change = c.Header; cutShort != nil {
		u.removeTemps(cutShort)
		cutShort.Unfinished, cutShort.Left = false, nil
		if err := u.store.write(cutShort); err != nil {
			return nil, err
		}
	}
	err = u.plan(entries, r.Force)
	if u.keepSetsWhole(r.Force); err != nil || len(u.steps) == 0 {
		return nil, err
	}
	u.addMissingFolders()
	wanted := func(path string) *State {
		e, _ := find(entries, path)
		return e.before
	}
	h := Header{ID: newID(), Command: r.command(r.ID), Undoes: r.ID, Unfinished: true, Left: u.Left}
	return &Change{Header: h, entries: withCompanions(slices.Clone(u.steps), wanted)}, nil
}

// pick returns the entries at or below paths, the rest of their databases, and the deleted folders that lead to them.
func pick(entries []Entry, paths []string) []Entry {
	return slices.DeleteFunc(entries, func(e Entry) bool {
		return len(paths) > 0 && !slices.ContainsFunc(paths, func(path string) bool {
			return isUnder(e.Path, path) || database(e.Path) == database(path) || isUnder(path, e.Path) && e.before.is(folder) && !e.after.is(folder)
		})
	})
}

// spareGit takes out what would harm a repository. Its new objects stay, since later commits may need them, and
// its locks do not come back. One that the change made goes whole or not at all.
func (u *undo) spareGit(entries []Entry, force bool) []Entry {
	goes := map[string]bool{}
	for _, e := range entries {
		if baseName(e.Path) == ".git" && gitFolder(e.Path) == "" && e.before == nil && e.after.is(folder) {
			if goes[e.Path] = force || u.holdsOnly(e.Path, entries); !goes[e.Path] {
				u.leave(e.Path, errMoved)
			}
		}
	}
	return slices.DeleteFunc(entries, func(e Entry) bool {
		if itGoes, isNew := goes[gitFolder(e.Path+"/")]; isNew {
			return !itGoes
		}
		return e.before == nil && isGitObject(e.Path) || e.before.is(file) && gitFolder(e.Path) != "" && strings.HasSuffix(e.Path, ".lock")
	})
}

// holdsOnly reports whether all that is at or below path is as entries left it.
func (u *undo) holdsOnly(path string, entries []Entry) bool {
	e, _ := find(entries, path)
	now, err := u.inspect(path)
	if err != nil || now != nil && !same(now, e.after) {
		return false
	} else if !now.is(folder) {
		return true
	}
	names, err := u.list(path)
	return err == nil && !slices.ContainsFunc(names, func(name string) bool { return !u.holdsOnly(join(path, name), entries) })
}

var (
	errSpecial    = errors.New("it was a pipe, a socket or a device")
	errUnreadable = errors.New("what is there now cannot be read, and so cannot be saved")
)

// plan makes a step of each entry that can be taken back.
func (u *undo) plan(entries []Entry, force bool) error {
	var sums []Sum
	for _, e := range entries {
		if e.before.is(file) {
			sums = append(sums, e.before.sum)
		}
	}
	sums, err := u.store.lacks(sums)
	lacking := map[Sum]bool{}
	for _, sum := range sums {
		lacking[sum] = true
	}
	for _, e := range entries {
		wanted := e.before
		if wanted.is(rebuilt) {
			if wanted, u.Rebuilt = nil, append(u.Rebuilt, Show(e.Path)+"/"); e.after == nil || e.after.is(folder) {
				continue
			}
		}
		now, err := u.inspect(e.Path)
		// A file takes the place of a folder, or a folder that of a file, in two steps.
		isHalfMade := u.isResumed && (now == nil && wanted.is(folder) != e.after.is(folder) || now.is(folder) && (wanted.is(folder) || e.after.is(folder)))
		switch {
		case err != nil:
			u.leave(e.Path, err)
		case same(now, wanted), now.is(folder) && wanted.is(folder) && !e.after.is(folder) && !u.isResumed && !force:
		case wanted.is(special):
			u.leave(e.Path, errSpecial)
		case wanted.is(file) && !sameContent(now, wanted) && lacking[wanted.sum]:
			u.leave(e.Path, errNotSaved)
		case now.is(file) && !sameContent(now, wanted) && !now.sum.known():
			u.leave(e.Path, errUnreadable)
		case !same(now, e.after) && !isHalfMade && !force:
			u.leave(e.Path, errMoved)
		default:
			u.steps = append(u.steps, Entry{e.Path, now, wanted})
		}
	}
	return err
}

// addMissingFolders adds the folders that the steps need, and that something else has removed.
func (u *undo) addMissingFolders() {
	var missing []Entry
	checked := map[string]bool{"": true}
	for _, step := range u.steps {
		for dir := parent(step.Path); step.after != nil && !checked[dir]; dir = parent(dir) {
			checked[dir] = true
			if _, isPlanned := find(u.steps, dir); isPlanned || u.isLeft[dir] {
				continue
			}
			if now, err := u.inspect(dir); now == nil && err == nil {
				missing = append(missing, Entry{dir, nil, &State{kind: folder, mode: 0o755, uid: step.after.uid, gid: step.after.gid}})
			}
		}
	}
	u.steps = merge(u.steps, missing)
}

func (u *undo) list(path string) ([]string, error) {
	if names, known := u.names[path]; known {
		return names, nil
	}
	dir, err := u.cursor.folder(path)
	if err != nil {
		return nil, err
	}
	names, err := namesIn(dir)
	if slices.Sort(names); err == nil {
		u.names[path] = names
	}
	return names, err
}

// inspect returns what is at path, with its sum if it can be read. It goes by the folders' lists, so that
// a name in another case is another path on any disk.
func (u *undo) inspect(path string) (s *State, err error) {
	for step := path; step != ""; step = parent(step) {
		names, err := u.list(parent(step))
		if _, isThere := slices.BinarySearch(names, baseName(step)); isGone(err) || err == nil && !isThere {
			return nil, nil
		}
	}
	dir, err := u.cursor.folder(parent(path))
	if err == nil {
		s, _, err = stateIn(dir, baseName(path))
	}
	if isGone(err) {
		return nil, nil
	} else if s.is(file) {
		s.read(dir, path)
	}
	return s, err
}

// leave names a path that stays as it is. A folder that stays for what is in it needs no line of its own.
func (u *undo) leave(path string, why error) {
	if !u.holdsLeft[path] || !errors.Is(why, errNotEmpty) {
		u.Left = append(u.Left, Show(path)+": "+reason(why).Error())
	}
	if u.isLeft[path], u.holdsLeft[parent(path)] = true, true; errors.Is(why, errMoved) {
		u.changedSince[path], u.CanForce = true, true
	}
}

// reason strips the name of the system call and its paths.
func reason(err error) error {
	if failed, is := errors.AsType[*fs.PathError](err); is {
		return failed.Err
	} else if failed, is := errors.AsType[*os.LinkError](err); is {
		return failed.Err
	}
	return err
}
