package confine

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keptCapabilities let root work on files of other users, as in a container. Some of the others
// would let it read the agent's environment, or open raw sockets.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_KILL |
	1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// isPrivileged reports whether commands can use files that their modes keep from an ordinary user.
func isPrivileged() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err != nil || unix.Getuid() == 0 || unix.Geteuid() == 0 || sets[0].Permitted&keptCapabilities != 0
}

// Enter puts the calling thread under all that commands share: fewer privileges, Rules.Shared and the
// filter of system calls. The caller must be locked to the thread until it has called exec.
// It returns a descriptor for Serve, or -1 if the system gives none and the network can do without.
func Enter(shared int, network string) (requests int, err error) {
	// After this, exec gives root no capability back.
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return -1, fmt.Errorf("cannot give up new privileges: %w", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var sets [2]unix.CapUserData
	if err = unix.Capget(&header, &sets[0]); err == nil {
		kept := sets[0].Permitted & keptCapabilities
		sets = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
		err = unix.Capset(&header, &sets[0])
	}
	if err != nil {
		return -1, fmt.Errorf("cannot give up capabilities: %w", err)
	}
	if err := Restrict(shared); err != nil {
		return -1, err
	}
	// The second flag, from Linux 5.19 on, keeps a signal from interrupting a call that we have begun to answer.
	requests, err = install(filter(network, askHelper), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		requests, err = install(filter(network, askHelper), unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	switch {
	case err == nil || network == "all":
		return requests, nil
	case network == "none":
		_, err = install(filter(network, allow), 0)
	case errors.Is(err, unix.EBUSY):
		return -1, errors.New(`network = "loopback" needs a seccomp listener, which an outer sandbox or WSL2's mirrored networking holds; use "none" or "all"`)
	}
	if err != nil {
		return -1, fmt.Errorf("cannot filter system calls for network = %q: %w", network, err)
	}
	return -1, nil
}

// Restrict puts the calling thread, which must be past Enter, under one more layer of rules.
func Restrict(rules int) error {
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules), 0, 0); errno != 0 {
		return fmt.Errorf("cannot apply the rules of Landlock: %w", errno)
	}
	return nil
}

func install(program code, flags uintptr) (int, error) {
	// Before Linux 5.16, a filter without this flag would turn off some of the CPU's speculation.
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}
