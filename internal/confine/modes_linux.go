package confine

import (
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
)

// A change is a system call that can change a file's mode or owner, which Landlock does not cover. Extended
// attributes count, since access lists are among them. Each field is the place of an argument, from 1, or 0 for none.
type change struct {
	dir, path, flags, mode int
	ofLink                 bool // it acts on a link, and not on what that leads to
}

var changes = withOlderCalls(map[int32]change{
	unix.SYS_FCHMOD:        {dir: 1, mode: 2},
	unix.SYS_FCHMODAT:      {dir: 1, path: 2, mode: 3},
	unix.SYS_FCHMODAT2:     {dir: 1, path: 2, mode: 3, flags: 4},
	unix.SYS_FCHOWN:        {dir: 1},
	unix.SYS_FCHOWNAT:      {dir: 1, path: 2, flags: 5},
	unix.SYS_SETXATTR:      {path: 1},
	unix.SYS_LSETXATTR:     {path: 1, ofLink: true},
	unix.SYS_FSETXATTR:     {dir: 1},
	unix.SYS_SETXATTRAT:    {dir: 1, path: 2, flags: 3},
	unix.SYS_REMOVEXATTR:   {path: 1},
	unix.SYS_LREMOVEXATTR:  {path: 1, ofLink: true},
	unix.SYS_FREMOVEXATTR:  {dir: 1},
	unix.SYS_REMOVEXATTRAT: {dir: 1, path: 2, flags: 3},
})

// withOlderCalls adds chmod, chown and lchown, which x/sys names only for the CPUs that have them.
func withOlderCalls(calls map[int32]change) map[int32]change {
	if runtime.GOARCH == "amd64" {
		calls[90], calls[92], calls[94] = change{path: 1, mode: 2}, change{path: 1}, change{path: 1, ofLink: true}
	}
	return calls
}

// checkChange refuses a change outside the writable folders. The kernel looks the path up again
// afterwards, so this stops a slip, and not a program that races with it.
func (s *Sandbox) checkChange(r request, c change) error {
	dir, name := unix.AT_FDCWD, ""
	if c.dir > 0 {
		dir = int(int32(r.argument[c.dir-1]))
	}
	if c.path > 0 && r.argument[c.path-1] != 0 {
		text := r.memory(c.path-1, unix.PathMax)
		if len(text) == 0 {
			return nil
		}
		name = unix.ByteSliceToString(text)
	}
	path, info := r.locate(dir, name, !c.ofLink && (c.flags == 0 || r.argument[c.flags-1]&unix.AT_SYMLINK_NOFOLLOW == 0))
	const permissions = 0o7777
	switch {
	case path == "", holder(s.layout.Load().folders, path) != "", filepath.Dir(path) == terminals:
		return nil
	case c.mode > 0 && uint32(r.argument[c.mode-1])&permissions == info.Mode&permissions:
		return nil // Many programs make sure of a mode that is already right.
	case os.Geteuid() == 0 || int(info.Uid) == os.Geteuid(): // Anyone else would be refused with no sandbox too.
		s.guard.tell(childAbove(int(r.pid)), outcome.Denial{Kind: outcome.FixedMode, Path: path})
	}
	return unix.EPERM
}
