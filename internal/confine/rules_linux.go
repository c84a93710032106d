package confine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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
		unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_REFER
	// connecting is to a socket that a process outside the sandbox listens on.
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
	fd       int
	handled  uint64
	err      error
	readable map[string]os.FileInfo
}

func (s *Sandbox) makeRules() (*os.File, error) {
	attr := unix.LandlockRulesetAttr{Handled_access_fs: reading | writing | connecting | makingDevices}
	for level, right := range map[int]uint64{2: unix.LANDLOCK_ACCESS_FS_REFER, 3: unix.LANDLOCK_ACCESS_FS_TRUNCATE, 9: connecting} {
		if s.level < level {
			attr.Handled_access_fs &^= right
		}
	}
	if s.level >= 6 {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return nil, errno
	}
	r := ruleset{fd: int(fd), handled: attr.Handled_access_fs, readable: s.readable}
	r.allowReading("/", s.hidden)
	r.allow("/proc/self/exe", reading) // Each keeper is a new start of this program.
	for _, path := range slices.Concat(devices, s.gitDirs, []string{s.private}) {
		r.allow(path, reading|writing)
	}
	for _, dir := range s.writable {
		// Other programs keep their sockets in the temporary folders: ssh-agent and tmux, for two.
		if r.allow(dir, reading|writing); dir != resolve("/tmp") && dir != resolve(os.TempDir()) {
			r.allow(dir, connecting)
		}
	}
	return os.NewFile(fd, "rules"), r.err
}

// allowReading grants all of path but what is hidden. Landlock can only allow, so on the way to a
// hidden path it grants each sibling. Disks are left out too, since they hold every file.
func (r *ruleset) allowReading(path string, hidden []string) {
	if slices.Contains(hidden, path) {
		return
	}
	if !isUnder("/dev", path) && !slices.ContainsFunc(hidden, func(h string) bool { return isUnder(h, path) }) {
		r.allow(path, reading)
		r.readable[path], _ = os.Lstat(path)
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		// What a link leads to has its own rule, or is hidden.
		if kind := entry.Type(); kind != fs.ModeSymlink && kind != fs.ModeDevice {
			r.allowReading(filepath.Join(path, entry.Name()), hidden)
		}
	}
	// A folder that may be entered but not listed still leads to the next one on the way.
	for _, h := range hidden {
		if len(entries) > 0 || !isUnder(h, path) {
			continue
		}
		for filepath.Dir(h) != path {
			h = filepath.Dir(h)
		}
		r.allowReading(h, hidden)
	}
}

// allow passes over a path that is gone or may not be reached.
func (r *ruleset) allow(path string, rights uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var info unix.Statx_t
	if unix.Statx(fd, "", unix.AT_EMPTY_PATH|unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= reading | fileWriting | connecting
	}
	if rights &= r.handled; rights == 0 {
		return
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall(unix.SYS_LANDLOCK_ADD_RULE, uintptr(r.fd), unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)))
	if errno != 0 && r.err == nil && !errors.Is(errno, unix.EBADFD) { // That is for the kernel's own files, which need no rule.
		r.err = fmt.Errorf("%s: %w", path, errno)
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
