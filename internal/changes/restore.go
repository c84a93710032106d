package changes

import (
	"errors"
	"fmt"
	"io/fs"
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
	if err := errors.Join(u.each(slices.All(u.steps), u.save), u.store.sync()); err != nil {
		return err
	}
	temp := tempPrefix + own.ID
	err := u.each(slices.All(u.steps), openUp)
	if err == nil {
		err = u.each(slices.Backward(u.steps), clearPlace)
	}
	if err == nil {
		err = u.each(slices.All(u.steps), func(dir *os.Root, step Entry) error { return u.put(dir, step, temp) })
	}
	if err != nil {
		return err
	}
	for _, step := range slices.Backward(u.steps) {
		u.closeUp(step)
	}
	own.entries = slices.DeleteFunc(own.entries, func(e Entry) bool { return u.isLeft[e.Path] })
	own.Unfinished, own.Left = false, nil
	if err := u.store.write(own); err != nil {
		return err
	}
	if len(own.entries) > 0 {
		u.ID, u.Brief = own.ID, brief(own.entries)
	}
	return nil
}

// each does one stage of every step that is not left yet. It leaves those that fail, and stops at a full disk.
func (u *undo) each(steps func(func(int, Entry) bool), stage func(dir *os.Root, step Entry) error) error {
	u.cursor.close()
	for _, step := range steps {
		if u.isLeft[step.Path] {
			continue
		}
		dir, err := u.cursor.folder(parent(step.Path))
		if isGone(err) && step.before == nil { // Its folder may be still to come.
			dir, err = nil, nil
		}
		if err == nil {
			err = stage(dir, step)
		}
		if isDiskFull(err) || errors.Is(err, errDiskFull) {
			return errDiskFull
		} else if errors.Is(err, errNoHelper) {
			return err
		} else if err != nil {
			u.leave(step.Path, err)
		}
	}
	return nil
}

// save keeps the content that a step replaces.
func (u *undo) save(dir *os.Root, step Entry) error {
	if !step.losesContent() {
		return nil
	}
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

// openUp lets the later stages write in a folder.
func openUp(dir *os.Root, step Entry) error {
	if !step.before.is(folder) || step.before.mode&ownersRights == ownersRights {
		return nil
	}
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
	if !changesKind(step) {
		return nil
	}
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
	case wanted == nil || wanted.is(folder) && there != nil:
		return nil
	case dir == nil:
		return errNoFolder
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
