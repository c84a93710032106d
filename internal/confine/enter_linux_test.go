package confine

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"
)

// inside runs try on a thread that has entered a sandbox, and that ends with it.
func inside(t *testing.T, p Policy, try func() error) error {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", "nowhere") // The caches then lie in the private folder.
	p.Private = filepath.Join(t.TempDir(), "private")
	s, err := New(p)
	if err != nil {
		t.Fatal(err)
	}
	defer s.rules.close()
	entered, tried := make(chan error), make(chan error)
	go func() {
		runtime.LockOSThread()
		requests, err := Enter(int(s.rules.Shared.Fd()), p.Network)
		err = errors.Join(err, Restrict(int(s.rules.Files.Fd())))
		if entered <- err; err == nil {
			_ = unix.Close(requests) // Nobody answers the filter.
			tried <- try()
		}
	}()
	if err := <-entered; err != nil {
		t.Fatal(err)
	}
	return <-tried
}

func socket(family int, then func(fd int) error) func() error {
	return func() error {
		fd, err := unix.Socket(family, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
		if err != nil {
			return err
		}
		defer unix.Close(fd)
		return then(fd)
	}
}

func TestWhatAThreadInsideMayDo(t *testing.T) {
	work, other := t.TempDir(), t.TempDir()
	unused := func(int) error { return nil }
	for name, c := range map[string]struct {
		network string
		try     func() error
		want    error
	}{
		"write in the workspace":     {"all", func() error { return os.WriteFile(work+"/new", nil, 0o600) }, nil},
		"write elsewhere":            {"all", func() error { return os.WriteFile(other+"/new", nil, 0o600) }, unix.EACCES},
		"IPv4 with the network":      {"all", socket(unix.AF_INET, unused), nil},
		"a raw socket, even as root": {"all", socket(unix.AF_PACKET, unused), unix.EPERM},
		"IPv4 with no network":       {"none", socket(unix.AF_INET, unused), unix.ENETUNREACH},
		"IPv6 with no network":       {"none", socket(unix.AF_INET6, unused), unix.ENETUNREACH},
		"another family":             {"loopback", socket(unix.AF_VSOCK, unused), unix.ENETUNREACH},
		"IPv4 with the helper gone":  {"loopback", socket(unix.AF_INET, unused), unix.ENOSYS},
		"netlink":                    {"none", socket(unix.AF_NETLINK, unused), nil},
		"an ordinary socket option": {"none", socket(unix.AF_UNIX, func(fd int) error {
			return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 8192)
		}), nil},
		"choosing a device": {"none", socket(unix.AF_UNIX, func(fd int) error { return unix.BindToDevice(fd, "lo") }), unix.EPERM},
		"io_uring": {"none", func() error {
			_, _, errno := unix.Syscall(unix.SYS_IO_URING_SETUP, 0, 0, 0)
			return errno
		}, unix.ENOSYS},
	} {
		if err := inside(t, Policy{Writable: []string{work}, Network: c.network}, c.try); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}
