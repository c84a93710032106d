package confine

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// Attempts lists what this sandbox must prevent. None of them does harm if it works.
func (s *Sandbox) Attempts() []string {
	attempts := []string{writeOutside, readHidden, readEnvironment}
	if s.guard.seesPaths.Load() {
		attempts = append(attempts, changeMode)
	}
	if s.level >= 6 {
		attempts = append(attempts, signalAgent)
	}
	if s.policy.Network != "all" {
		attempts = append(attempts, reachOut)
	}
	return attempts
}

const (
	writeOutside    = "write outside the writable folders"
	readHidden      = "read a hidden file"
	readEnvironment = "read the helper's environment"
	changeMode      = "change a mode outside the writable folders"
	signalAgent     = "signal the helper"
	reachOut        = "open a socket that reaches beyond this machine"
)

// Attempt returns nil if what could be done. hidden is a made-up secret in a scratch folder that is not writable.
func Attempt(what, hidden string, helper int) (err error) {
	switch what {
	case writeOutside:
		return errors.Join(os.Mkdir(hidden+".new", 0o700), unix.Rmdir(hidden+".new"))
	case readHidden:
		_, err = os.ReadFile(hidden)
	case readEnvironment:
		_, err = os.ReadFile(fmt.Sprintf("/proc/%d/environ", helper))
	case changeMode:
		if err = os.Chmod(hidden, 0o400); err == nil {
			err = os.Chmod(hidden, 0o600)
		}
	case signalAgent:
		err = unix.Kill(helper, 0)
	default:
		if err = unboundSocket(unix.SOCK_DGRAM); err != nil {
			err = unboundSocket(unix.SOCK_STREAM)
		}
	}
	return err
}

// unboundSocket returns nil if a socket can be had that is tied to no device. It sends nothing.
func unboundSocket(kind int) error {
	fd, err := unix.Socket(unix.AF_INET, kind, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if device, _ := unix.GetsockoptString(fd, unix.SOL_SOCKET, unix.SO_BINDTODEVICE); device == "" {
		return nil
	}
	return unix.BindToDevice(fd, "")
}
