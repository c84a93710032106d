package confine

import (
	"encoding/binary"
	"errors"
	"net/netip"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

// These are seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd of linux/seccomp.h.
type (
	request struct {
		id       uint64
		pid, _   uint32
		call     int32
		_        uint32
		_        uint64
		argument [6]uint64
	}
	response struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	newDescriptor struct {
		id                         uint64
		flags, ours, _, theirFlags uint32
	}
)

// ServeSockets answers the calls of socket and connect inside a loopback sandbox, until no process
// is left there. It takes over the descriptor that Enter returned.
func ServeSockets(requests int) {
	defer unix.Close(requests)
	for ready := []unix.PollFd{{Fd: int32(requests), Events: unix.POLLIN}}; ready[0].Revents&^unix.POLLIN == 0; {
		var r request
		if _, err := unix.Poll(ready, -1); err != nil || ready[0].Revents&unix.POLLIN == 0 ||
			ioctl(requests, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r)) != nil {
			continue
		}
		if r.call == unix.SYS_SOCKET {
			if err := giveSocket(requests, r); err != nil {
				respond(requests, r, err)
			}
			continue
		}
		go func() { respond(requests, r, checkAddress(r)) }() // Reading a process's memory can block.
	}
}

func ioctl(fd int, operation uintptr, argument unsafe.Pointer) error {
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), operation, uintptr(argument)); errno != 0 {
		return errno
	}
	return nil
}

// respond fails the call with err, or with nil lets it go on.
func respond(requests int, r request, err error) {
	answer := response{id: r.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if errno, failed := errors.AsType[unix.Errno](err); failed {
		answer = response{id: r.id, errno: -int32(errno)}
	}
	for errors.Is(ioctl(requests, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&answer)), unix.EINTR) {
		continue // Any other failure means that the caller is gone.
	}
}

// giveSocket answers with a TCP socket that is bound to the loopback device, which is what keeps
// packets in. UDP is refused, because a datagram can name another device.
func giveSocket(requests int, r request) error {
	family, kind, protocol := int(int32(r.argument[0])), int(int32(r.argument[1])), int32(r.argument[2])
	if kind&^(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK) != unix.SOCK_STREAM {
		return unix.ENETUNREACH
	}
	if protocol != 0 && protocol != unix.IPPROTO_TCP { // Go asks for multipath TCP first, and takes this for a no.
		return unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		return err
	}
	given := newDescriptor{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, ours: uint32(fd), theirFlags: uint32(kind & unix.SOCK_CLOEXEC)}
	// A signal to us in the middle of this call would leave its caller with a result of 0.
	return withSignalsBlocked(func() error { return ioctl(requests, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&given)) })
}

// checkAddress only makes a connect to the outside fail at once, where it would hang. It need not be hard to fool.
func checkAddress(r request) error {
	memory, _ := os.Open("/proc/" + strconv.Itoa(int(r.pid)) + "/mem")
	defer memory.Close()
	raw := make([]byte, unix.SizeofSockaddrInet6)
	_, _ = memory.ReadAt(raw, int64(r.argument[1]))
	var address netip.Addr
	switch binary.NativeEndian.Uint16(raw) {
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:8]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:24])).Unmap()
	default:
		return nil
	}
	if address.IsLoopback() || address.IsUnspecified() {
		return nil
	}
	return unix.ENETUNREACH
}

func withSignalsBlocked(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, old unix.Sigset_t
	all.Val[0] = ^all.Val[0]
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &all, &old)
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &old, nil) }()
	return work()
}
