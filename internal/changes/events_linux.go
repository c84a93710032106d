package changes

import (
	"encoding/binary"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"shellhelper/internal/proc"

	"golang.org/x/sys/unix"
)

// events say where to look. What is found there is the truth, and where they fail, each look is a walk.
type events struct {
	fd      int             // -1 once they have failed
	watched map[int32]*node // nil for a file with several names
	buffer  []byte
}

const (
	// A write through mmap shows only when the file is closed.
	fileEvents   = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_DONT_FOLLOW
	folderEvents = fileEvents | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF | unix.IN_ONLYDIR | unix.IN_EXCL_UNLINK
)

// A user has only so many queues and watches, and commands need them too.
const maxQueues = 16

var (
	queues     atomic.Int32
	maxWatches = sync.OnceValue(func() int {
		text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
		all, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		return max(all, 8192) / 2
	})
)

func newEvents() *events {
	e := &events{fd: -1}
	if os.Getenv(proc.PortableSwitch) == "" && queues.Load() < maxQueues {
		if e.fd, _ = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); e.fd >= 0 {
			queues.Add(1)
		}
		e.watched, e.buffer = map[int32]*node{}, make([]byte, 32<<10)
	}
	return e
}

// add returns 0 if there is no watch.
func (e *events) add(path string, mask uint32) (id int32, isNew bool) {
	if e.fd < 0 {
		return 0, false
	}
	added, err := unix.InotifyAddWatch(e.fd, path, mask)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES) { // Its folder tells when that changes.
		return 0, false
	}
	_, known := e.watched[int32(added)]
	if err != nil || !known && (len(e.watched) >= maxWatches() || !isLocal(path)) {
		e.close()
		return 0, false
	}
	return int32(added), !known
}

// watch must come before the folder is listed, so that no change falls between the two.
func (e *events) watch(n *node, path string) {
	id, _ := e.add(path, folderEvents)
	if id != n.watch {
		e.forget(n)
	}
	if n.watch = id; id != 0 {
		e.watched[id] = n
	}
}

// watchLinked is for a file with several names. A write to it is told only to the folder of the name that was used.
func (e *events) watchLinked(path string) (isNew bool) {
	id, isNew := e.add(path, fileEvents)
	if isNew {
		e.watched[id] = nil
	}
	return isNew
}

// forget leaves a watch that has moved with its folder to the node that has it now.
func (e *events) forget(n *node) {
	if e.watched[n.watch] == n {
		delete(e.watched, n.watch)
		_, _ = unix.InotifyRmWatch(e.fd, uint32(n.watch))
	}
}

// take returns the names that have had events since the last time.
func (e *events) take() (named places, mustWalk bool) {
	const maxReads = 64 // A writer may be as quick as we are.
	for range maxReads {
		size, err := unix.Read(e.fd, e.buffer)
		if err != nil {
			return named, mustWalk || !errors.Is(err, unix.EAGAIN)
		}
		for rest := e.buffer[:size]; len(rest) > 0; {
			number := binary.NativeEndian.Uint32
			id, mask, end := int32(number(rest)), number(rest[4:]), unix.SizeofInotifyEvent+number(rest[12:])
			name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
			rest = rest[end:]
			switch n, known := e.watched[id]; {
			case mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0, known && (n == nil || n.path == "" && name == ""):
				mustWalk = true
			case known && name != "":
				named = named.with(n, name)
			}
			if mask&unix.IN_IGNORED != 0 {
				delete(e.watched, id)
			}
		}
	}
	return named, true
}

func (e *events) close() {
	if e.fd >= 0 {
		_ = unix.Close(e.fd)
		queues.Add(-1)
	}
	e.fd, e.watched = -1, nil
}

func (p places) with(n *node, name string) places {
	if p == nil {
		p = places{}
	}
	if p[n] == nil {
		p[n] = map[string]bool{}
	}
	p[n][name] = true
	return p
}
