package confine

import (
	"errors"
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// keptCapabilities let root work on files of other users, as in a container. Some of the others
// would let it read the agent's environment, or open raw sockets.
const keptCapabilities = 1<<unix.CAP_CHOWN | 1<<unix.CAP_DAC_OVERRIDE | 1<<unix.CAP_FOWNER | 1<<unix.CAP_KILL |
	1<<unix.CAP_SETGID | 1<<unix.CAP_SETUID | 1<<unix.CAP_NET_BIND_SERVICE

// Enter confines the calling thread, to which the caller must be locked until it has called exec.
// For the loopback network it returns a descriptor for ServeSockets, and otherwise -1.
func Enter(rules int, network string) (requests int, err error) {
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
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, uintptr(rules), 0, 0); errno != 0 {
		return -1, fmt.Errorf("cannot apply the rules on files: %w", errno)
	}
	if network == "all" {
		return -1, nil
	}
	if requests, err = installFilter(network == "loopback"); err != nil {
		return -1, fmt.Errorf("cannot filter system calls for network = %q: %w", network, err)
	}
	return requests, nil
}

func installFilter(loopback bool) (int, error) {
	program := filter(loopback)
	install := func(flags uintptr) (int, error) {
		fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags,
			uintptr(unsafe.Pointer(&unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]})))
		if errno != 0 {
			return -1, errno
		}
		return int(fd), nil
	}
	if !loopback {
		_, err := install(0)
		return -1, err
	}
	// The second flag, from Linux 5.19 on, keeps a signal from interrupting a call that we have begun to answer.
	fd, err := install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if errors.Is(err, unix.EINVAL) {
		return install(unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)
	}
	return fd, err
}

// Offsets in struct seccomp_data. An argument's is that of its low half.
const (
	callAt = 0
	archAt = 4
	argsAt = 16
)

const (
	allow      = unix.SECCOMP_RET_ALLOW
	askHelper  = unix.SECCOMP_RET_USER_NOTIF
	noNetwork  = unix.SECCOMP_RET_ERRNO | uint32(unix.ENETUNREACH)
	noSuchCall = unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)
	forbidden  = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	x32Calls   = 1 << 30
)

type code = []unix.SockFilter

func load(offset uint32) code {
	return code{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func give(action uint32) code { return code{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs body, which must end in give, if what was last loaded passes the test against value.
func when(test uint16, value uint32, body ...code) code {
	joined := join(body...)
	return join(code{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(joined))}}, joined)
}

func is(value uint32, body ...code) code { return when(unix.BPF_JEQ, value, body...) }

func join(parts ...code) (all code) {
	for _, part := range parts {
		all = append(all, part...)
	}
	return all
}

// filter leaves Unix and netlink sockets alone. With loopback the helper answers for the internet's.
func filter(loopback bool) code {
	internet, connect := noNetwork, uint32(allow)
	if loopback {
		internet, connect = askHelper, askHelper
	}
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	return join(
		load(archAt),
		is(arch,
			load(callAt),
			when(unix.BPF_JSET, x32Calls, give(noSuchCall)),
			is(unix.SYS_IO_URING_SETUP, give(noSuchCall)), // A ring makes sockets without a system call.
			is(unix.SYS_CONNECT, give(connect)),
			is(unix.SYS_SOCKET,
				load(argsAt),
				is(unix.AF_UNIX, give(allow)), is(unix.AF_NETLINK, give(allow)),
				is(unix.AF_INET, give(internet)), is(unix.AF_INET6, give(internet)),
				give(noNetwork)),
			is(unix.SYS_SETSOCKOPT,
				load(argsAt+8),
				is(unix.SOL_SOCKET,
					load(argsAt+16),
					is(unix.SO_BINDTODEVICE, give(forbidden)), is(unix.SO_BINDTOIFINDEX, give(forbidden)),
					give(allow)),
				give(allow)),
			give(allow)),
		give(noSuchCall)) // A 32-bit program numbers its calls differently.
}
