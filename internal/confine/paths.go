package confine

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"shellhelper/internal/platform"
)

func resolveAll(paths []string) (resolved []string) {
	for _, path := range paths {
		resolved = append(resolved, platform.Resolve(path))
	}
	return resolved
}

func isUnder(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}

// holder returns the one of dirs that is or holds path, or "".
func holder(dirs []string, path string) string {
	if i := slices.IndexFunc(dirs, func(dir string) bool { return isUnder(path, dir) }); i >= 0 {
		return dirs[i]
	}
	return ""
}

// Holds reports whether path is or lies in dir, once the links in both have been followed.
func Holds(dir, path string) bool { return isUnder(platform.Resolve(path), platform.Resolve(dir)) }

// isTemporary reports whether dir is where all of the user's programs keep temporary files and sockets.
func isTemporary(dir string) bool {
	return dir == platform.Resolve("/tmp") || dir == platform.Resolve(os.TempDir())
}

// isLasting reports whether an error comes from the files as they are, and not from a shortage that may pass.
func isLasting(err error) bool {
	return os.IsNotExist(err) || os.IsPermission(err) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

// stamps remember how some paths stood, so that a change shows at the cost of one call for each.
type stamps struct {
	all []stamp
	// unsettled calls for another look. A folder may have only just changed, so that its next change could leave its time as it is.
	unsettled bool
}

type stamp struct {
	path    string
	info    os.FileInfo // nil if there was nothing
	entries bool        // a change to the folder's entries counts too
}

// add must be called before the path is looked at.
func (s *stamps) add(path string, entries bool) {
	info, _ := os.Stat(path)
	s.all = append(s.all, stamp{path, info, entries})
	if entries && info != nil {
		tick := 20 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 { // This file system keeps whole seconds.
			tick = 2 * time.Second
		}
		s.unsettled = s.unsettled || time.Since(info.ModTime()).Abs() < tick
	}
}

// hold reports whether all is as it was. It is false for nil.
func (s *stamps) hold() bool {
	return s != nil && !s.unsettled && !slices.ContainsFunc(s.all, func(then stamp) bool {
		now, _ := os.Stat(then.path)
		if now == nil || then.info == nil {
			return now != then.info
		}
		return !os.SameFile(now, then.info) || then.entries && !now.ModTime().Equal(then.info.ModTime())
	})
}
