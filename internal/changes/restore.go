package changes

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
)

var errNotEmpty = errors.New("it holds other files")

// carryOut takes the steps, and keeps the record own true to them. It returns an error where it is worth running again.
func (u *undo) carryOut(own *Change) error {
	// The record comes first, since it keeps what is saved next from being swept away.
	if err := u.store.write(own); err != nil {
		return err
	}
	if err := os.MkdirAll(u.cursor.root, 0o755); err != nil {
		return err
	}
	temp, cleared := tempPrefix+own.ID, map[string]bool{}
	stages := []stage{
		{slices.All(u.steps), Entry.losesContent, u.save},
		{slices.All(u.steps), isClosedFolder, openUp},
		{slices.Backward(u.steps), changesKind, func(dir *os.Root, step Entry) error {
			err := clearPlace(dir, step)
			cleared[step.Path] = err == nil
			return err
		}},
		{slices.All(u.steps), func(step Entry) bool { return step.after != nil }, func(dir *os.Root, step Entry) error { return u.put(dir, step, temp) }},
	}
	for i, s := range stages {
		err := u.run(s)
		if i == 0 && err == nil {
			err = u.store.sync()
		}
		if err != nil {
			return err
		}
	}
	for _, step := range slices.Backward(u.steps) {
		u.closeUp(step)
	}
	for i, e := range own.entries {
		if u.isLeft[e.Path] && cleared[e.Path] {
			own.entries[i].after = nil
		}
	}
	// What an earlier run may have done stays in the record, so that it can be undone.
	own.entries = slices.DeleteFunc(own.entries, func(e Entry) bool { return u.isLeft[e.Path] && !cleared[e.Path] && !u.isResumed })
	own.Unfinished, own.Left = false, nil
	if err := u.store.write(own); err != nil {
		return err
	}
	if len(own.entries) > 0 {
		u.ID, u.Brief = own.ID, brief(own.entries)
	}
	return nil
}

// A stage is one pass over the steps that it concerns. do gets the folder that holds a step's path.
type stage struct {
	steps    iter.Seq2[int, Entry]
	concerns func(Entry) bool
	do       func(dir *os.Root, step Entry) error
}

// run leaves the steps that fail, and stops only at a full disk or a store that is out of reach.
func (u *undo) run(s stage) error {
	u.cursor.close()
	for _, step := range s.steps {
		if u.isLeft[step.Path] || !s.concerns(step) {
			continue
		}
		dir, err := u.cursor.folder(parent(step.Path))
		if err == nil {
			err = s.do(dir, step)
		}
		switch {
		case isDiskFull(err) || errors.Is(err, errDiskFull):
			return errDiskFull
		case errors.Is(err, errNoHelper):
			return err
		case err != nil:
			u.leave(step.Path, err)
		}
	}
	return nil
}

// save keeps the content that a step replaces.
func (u *undo) save(dir *os.Root, step Entry) error {
	if lacking, err := u.store.lacks([]Sum{step.before.sum}); err != nil || len(lacking) == 0 {
		return err
	}
	f, err := openUntouched(dir, baseName(step.Path), step.before)
	if err != nil {
		return err
	}
	defer f.Close()
	if err = u.store.keep(step.before, f); err != nil && !errors.Is(err, errMoved) {
		return fmt.Errorf("what is there now cannot be saved: %w", reason(err))
	}
	return err
}

const ownersRights = 0o700

func isClosedFolder(step Entry) bool {
	return step.before.is(folder) && step.before.mode&ownersRights != ownersRights
}

// openUp lets the later stages write in a folder.
func openUp(dir *os.Root, step Entry) error {
	return setMode(dir, step.Path, step.before, step.before.mode|ownersRights)
}

// setMode checks what is there first, since a link would be followed.
func setMode(dir *os.Root, path string, there *State, mode fs.FileMode) error {
	if err := checkStill(dir, path, there); err != nil {
		return err
	}
	return dir.Chmod(baseName(path), mode)
}

// changesKind reports whether what is there must go before what is wanted can come.
func changesKind(step Entry) bool {
	return step.before != nil && (step.after == nil || step.before.is(folder) != step.after.is(folder))
}

func clearPlace(dir *os.Root, step Entry) error {
	err := checkStill(dir, step.Path, step.before)
	if err == nil {
		err = dir.Remove(baseName(step.Path))
	}
	if errors.Is(err, fs.ErrExist) {
		return errNotEmpty
	}
	return err
}

// checkStill returns nil if what is at path is still what the plan saw, which may be nothing.
func checkStill(dir *os.Root, path string, planned *State) error {
	now, _, err := stateIn(dir, baseName(path))
	if err != nil && !isGone(err) {
		return err
	}
	if now.is(file) && planned.is(file) && (planned.unsure || !planned.untouched(now)) {
		now.read(dir, path)
	}
	if !sameContent(now, planned) {
		return errMoved
	}
	return nil
}

// put makes what a step wants. A file or a link is made whole under the name temp, and then takes its place at once.
func (u *undo) put(dir *os.Root, step Entry, temp string) (err error) {
	name, there, wanted := baseName(step.Path), step.before, step.after
	if changesKind(step) {
		there = nil
	}
	switch {
	case wanted.is(folder) && there != nil:
		return nil
	case wanted.is(folder):
		if err = dir.Mkdir(name, ownersRights); err == nil {
			_ = dir.Lchown(name, int(wanted.uid), int(wanted.gid))
		}
		return err
	case sameContent(there, wanted):
		return setMode(dir, step.Path, there, wanted.mode)
	case wanted.is(link):
		if err = dir.Symlink(wanted.detail, temp); err == nil {
			_ = dir.Lchown(temp, int(wanted.uid), int(wanted.gid))
		}
	default:
		err = u.writeFile(dir, temp, wanted)
	}
	if err == nil {
		err = checkStill(dir, step.Path, there)
	}
	if err == nil {
		err = dir.Rename(temp, name)
	}
	if err != nil {
		_ = dir.Remove(temp)
	}
	return err
}

// writeFile gives the file a new time, so that a build does not take its own older results for current.
func (u *undo) writeFile(dir *os.Root, name string, s *State) error {
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	mode := s.mode
	if f.Chown(int(s.uid), int(s.gid)) != nil { // It must not run with the rights of another owner than it had.
		mode &^= fs.ModeSetuid | fs.ModeSetgid
	}
	err = u.store.fetch(s, f)
	_ = f.Chmod(mode) // Some disks have no modes.
	return errors.Join(err, f.Close())
}

// closeUp gives a folder its mode, which may not let anyone write in it.
func (u *undo) closeUp(step Entry) {
	wanted := step.after
	if u.isLeft[step.Path] {
		wanted = step.before
	}
	if !wanted.is(folder) {
		return
	}
	dir, err := u.cursor.folder(parent(step.Path))
	if err == nil {
		err = setMode(dir, step.Path, wanted, wanted.mode)
	}
	if err != nil && !u.isLeft[step.Path] {
		u.leave(step.Path, err)
	}
}

// removeTemps removes the file that an undo was writing when it was killed.
func (u *undo) removeTemps(killed *Change) {
	for _, e := range killed.entries {
		if dir, err := u.cursor.folder(parent(e.Path)); err == nil {
			_ = dir.Remove(tempPrefix + killed.ID)
		}
	}
}
