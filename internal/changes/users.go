package changes

import (
	"os"
	"time"
)

// A presence tells other helpers that a workspace is in use, and when a command last ran in it. It
// is a file that stays locked while its helper tracks the workspace.
type presence struct {
	store  *diskStore
	name   string
	file   *os.File        // nil if the store cannot be written
	nested map[string]bool // for each workspace's folder in the store, whether it shares files with ours
}

// running stands in a presence in place of the time at which the last command ended.
const running = 1<<63 - 1

func (s *diskStore) enter() *presence {
	p := &presence{store: s, name: newID() + newID(), nested: map[string]bool{}}
	if p.file, _ = os.OpenFile(s.path(usersFolder, p.name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600); p.file != nil {
		_ = lockFile(p.file, true)
	}
	return p
}

func (p *presence) isThere() bool { return !timeOf(p.store.path(usersFolder, p.name)).IsZero() }

func (p *presence) setRunning(isRunning bool) {
	until := time.Now().UnixNano()
	if isRunning {
		until = running
	}
	_, _ = p.file.WriteAt(order.AppendUint64(nil, uint64(until)), 0)
}

// othersRanSince reports whether a command of another tracker has run since then, in the workspace
// at root or in one above or below it.
func (p *presence) othersRanSince(then time.Time, root string) bool {
	for _, other := range p.store.all() {
		if _, known := p.nested[other.dir]; !known {
			if a, err := other.about(); err == nil {
				_, below := Within(root, a.Root)
				_, above := Within(a.Root, root)
				p.nested[other.dir] = below || above
			}
		}
		if p.nested[other.dir] && other.ranSince(then, p.name) {
			return true
		}
	}
	return false
}

func (s *diskStore) ranSince(then time.Time, except string) bool {
	for _, name := range listFolder(s.path(usersFolder)) {
		data, _ := os.ReadFile(s.path(usersFolder, name))
		if name == except || len(data) != 8 {
			continue
		}
		if until := int64(order.Uint64(data)); until > then.UnixNano() && (until != running || s.isAlive(name)) {
			return true
		}
	}
	return false
}

func (s *diskStore) isAlive(user string) bool {
	f, err := os.Open(s.path(usersFolder, user))
	if err != nil {
		return false
	}
	defer f.Close()
	return lockFile(f, false) != nil
}

// lastUse returns when a helper last tracked the workspace, and whether one does now.
func (s *diskStore) lastUse() (last time.Time, inUse bool) {
	last = timeOf(s.path(aboutFile))
	for _, name := range listFolder(s.path(usersFolder)) {
		if at := timeOf(s.path(usersFolder, name)); at.After(last) {
			last = at
		}
		inUse = inUse || s.isAlive(name)
	}
	return last, inUse
}
