package confine

import (
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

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

// filter takes the action ask for each call that the helper wants to see.
func filter(network string, ask uint32) code {
	watched := join(is(unix.SYS_CONNECT, give(ask)), is(unix.SYS_BIND, give(ask)))
	for _, call := range slices.Sorted(maps.Keys(changes)) {
		watched = join(watched, is(uint32(call), give(ask)))
	}
	foreign := uint32(allow) // A 32-bit program numbers its calls differently.
	if network != "all" {
		watched, foreign = join(watched, networkFilter(network == "loopback")), noSuchCall
	}
	arch := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	return join(load(archAt), is(arch, load(callAt), watched, give(allow)), give(foreign))
}

// networkFilter leaves Unix and netlink sockets alone. With loopback the helper answers for the internet's.
func networkFilter(loopback bool) code {
	internet, sending := noNetwork, uint32(allow)
	if loopback {
		internet, sending = askHelper, askHelper
	}
	return join(
		when(unix.BPF_JSET, x32Calls, give(noSuchCall)),
		is(unix.SYS_IO_URING_SETUP, give(noSuchCall)), // A ring makes sockets without a system call.
		is(unix.SYS_SENDTO,
			load(argsAt+40),
			is(0, give(allow)), // It names no address.
			give(sending)),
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
			give(allow)))
}
