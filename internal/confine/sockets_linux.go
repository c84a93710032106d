package confine

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"path/filepath"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
)

// giveSocket answers with a socket that is bound to the loopback device, which is what keeps packets in.
func giveSocket(requests int, r request) {
	fd, err := loopbackSocket(int(int32(r.argument[0])), int(int32(r.argument[1])), int(int32(r.argument[2])))
	if err == nil {
		defer unix.Close(fd)
		given := newDescriptor{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, ours: uint32(fd), theirFlags: uint32(r.argument[1] & unix.SOCK_CLOEXEC)}
		// A signal to us in the middle of this call would leave its caller with a result of 0.
		err = withSignalsBlocked(func() error { return ioctl(requests, unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&given)) })
	}
	if err != nil {
		respond(requests, r, err)
	}
}

func loopbackSocket(family, kind, protocol int) (int, error) {
	own, allowed := map[int]int{unix.SOCK_STREAM: unix.IPPROTO_TCP, unix.SOCK_DGRAM: unix.IPPROTO_UDP}[kind&^(unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)]
	if !allowed {
		return -1, unix.ENETUNREACH
	}
	if protocol != 0 && protocol != own { // Go asks for multipath TCP first, and takes this for a no.
		return -1, unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	// Java needs a UDP socket to list the interfaces, and Gradle binds one. But a datagram can name another device,
	// so the socket is shut for sending. That cannot be undone, and works though it returns ENOTCONN.
	if own == unix.IPPROTO_UDP {
		_ = unix.Shutdown(fd, unix.SHUT_WR)
	}
	if err := unix.BindToDevice(fd, "lo"); err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// checkAddress sees the calls of bind, connect and sendto. It only gives clear errors and gathers
// evidence, so it need not be hard to fool.
func (s *Sandbox) checkAddress(r request) error {
	at := 1
	if r.call == unix.SYS_SENDTO {
		at = 4
	}
	raw := make([]byte, unix.SizeofSockaddrUnix)
	copy(raw, r.memory(at, min(int(uint32(r.argument[at+1])), len(raw))))
	var address netip.Addr
	switch binary.NativeEndian.Uint16(raw) {
	case unix.AF_UNIX:
		s.noteSocket(r, unix.ByteSliceToString(raw[2:]))
	case unix.AF_INET:
		address = netip.AddrFrom4([4]byte(raw[4:8]))
	case unix.AF_INET6:
		address = netip.AddrFrom16([16]byte(raw[8:24])).Unmap()
	}
	if s.policy.Network != "loopback" || r.call == unix.SYS_BIND || !address.IsValid() {
		return nil
	}
	// Left to the kernel, a connection to the outside would hang, and a datagram would meet a broken pipe.
	protocol := make([]byte, 32)
	_, _ = unix.Getxattr(procPath(int(r.pid), "fd/"+strconv.Itoa(int(int32(r.argument[0])))), "system.sockprotoname", protocol)
	if bytes.HasPrefix(protocol, []byte("UDP")) || !address.IsLoopback() && !address.IsUnspecified() {
		return unix.ENETUNREACH
	}
	return nil
}

// optionalSockets are tried by the C library and the like on behalf of any program, which does as well without them.
// So is the bus of the user's desktop.
var optionalSockets = []string{"/run/systemd", "/run/nscd", "/run/dbus", "/dev/log", "/var/lib/sss", "/run/avahi-daemon"}

// noteSocket tells the caller's witness of a connection that Landlock is about to refuse.
func (s *Sandbox) noteSocket(r request, name string) {
	if name == "" {
		return
	}
	if r.call == unix.SYS_BIND {
		dir, _ := r.locate(unix.AT_FDCWD, filepath.Dir(name), true)
		s.guard.ownsSocket(filepath.Join(dir, filepath.Base(name)), true)
		return
	}
	path, info := r.locate(unix.AT_FDCWD, name, true)
	if info.Mode&unix.S_IFMT == unix.S_IFSOCK && path != "" && holder(optionalSockets, path) == "" && filepath.Base(path) != "bus" && s.refusesSocket(s.layout.Load(), path) {
		s.guard.tell(childAbove(int(r.pid)), outcome.Denial{Kind: outcome.OutsideSocket, Path: path})
	}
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
