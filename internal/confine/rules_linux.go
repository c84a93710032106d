package confine

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// levelSwitch names a variable that lets tests ask for less than the kernel has.
const levelSwitch = "SHELLHELPER_TEST_LANDLOCK"

// The rights that the rules give or withhold. Listing a folder and running a file that can be read are always allowed.
const (
	reading     = unix.LANDLOCK_ACCESS_FS_READ_FILE
	fileWriting = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	writing     = fileWriting | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK |
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | moving
	moving        = unix.LANDLOCK_ACCESS_FS_REFER
	connecting    = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	makingDevices = unix.LANDLOCK_ACCESS_FS_MAKE_CHAR | unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
)

func landlockLevel() (int, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	level := int(version)
	if asked, err := strconv.Atoi(os.Getenv(levelSwitch)); err == nil && asked < level {
		level, errno = asked, unix.ENOSYS
	}
	if level < 1 {
		return 0, fmt.Errorf("it needs Landlock, from Linux 5.13 on, which this kernel lacks or has turned off (%w)", errno)
	}
	return level, nil
}

// A ruleset gathers rules, and keeps the first error.
type ruleset struct {
	file    *os.File
	handled uint64
	err     error
}

func newRuleset(attr unix.LandlockRulesetAttr, level int) *ruleset {
	for from, right := range map[int]uint64{2: moving, 3: unix.LANDLOCK_ACCESS_FS_TRUNCATE, 9: connecting} {
		if level < from {
			attr.Handled_access_fs &^= right
		}
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return &ruleset{err: errno}
	}
	return &ruleset{file: os.NewFile(fd, "rules"), handled: attr.Handled_access_fs}
}

func makeRules(grants map[string]grant, level int) (rules Rules, err error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: moving | connecting | makingDevices}
	if level >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	shared, files := newRuleset(attr, level), newRuleset(unix.LandlockRulesetAttr{Handled_access_fs: reading | writing}, level)
	shared.allowPath("/", moving)              // Every layer forbids that unless it says otherwise.
	files.allowPath("/proc/self/exe", reading) // Each keeper is a new start of this program.
	forgetful := mountsOf9P()
	for path, g := range grants {
		// A command may have put a link on the way since the path was looked at.
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if err != nil {
			if !isLasting(err) && g.use&toWrite != 0 || errors.Is(err, unix.EMFILE) {
				files.err = fmt.Errorf("%s: %w", path, err)
			}
			continue
		}
		var rights uint64
		for u, right := range map[use]uint64{toRead: reading, toWrite: writing, toConnect: connecting} {
			if g.use&u != 0 {
				rights |= right
			}
		}
		files.allow(fd, rights)
		shared.allow(fd, rights&connecting)
		if g.use&toWrite != 0 && g.file.IsDir() || holder(forgetful, path) != "" {
			rules.held = append(rules.held, os.NewFile(uintptr(fd), path))
		} else {
			_ = unix.Close(fd)
		}
	}
	rules.Files, rules.Shared = files.file, shared.file
	if err = cmp.Or(files.err, shared.err); err != nil {
		rules.close()
	}
	return rules, err
}

// mountsOf9P returns the folders on which 9p is mounted. statfs would ask each file system, which may hang.
func mountsOf9P() (dirs []string) {
	mounts, _ := os.ReadFile("/proc/self/mounts")
	for line := range strings.Lines(string(mounts)) {
		if fields := strings.Fields(line); len(fields) > 2 && fields[2] == "9p" {
			dirs = append(dirs, strings.ReplaceAll(fields[1], `\040`, " "))
		}
	}
	return dirs
}

func (r *ruleset) allowPath(path string, rights uint64) {
	if fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0); err == nil {
		r.allow(fd, rights)
		_ = unix.Close(fd)
	}
}

func (r *ruleset) allow(fd int, rights uint64) {
	if rights &= r.handled; rights == 0 {
		return
	}
	var info unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= reading | fileWriting | connecting
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, r.file.Fd(), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
	if errno != 0 && r.err == nil && !errors.Is(errno, unix.EBADFD) { // That is for the kernel's own files, which need no rule.
		r.err = errno
	}
}

// couldUse reports whether the helper, which is not confined, may read path, or also write it.
func couldUse(path string, write bool) bool {
	if write {
		return unix.Access(path, unix.R_OK|unix.W_OK) == nil
	}
	return unix.Access(path, unix.R_OK) == nil
}

func couldSignal(pid int) bool { return pid > 0 && unix.Kill(pid, 0) == nil }

// lock waits for a shared lock on file, or tries for the only one.
func lock(file *os.File, alone bool) bool {
	if alone {
		return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil
	}
	return unix.Flock(int(file.Fd()), unix.LOCK_SH) == nil
}
