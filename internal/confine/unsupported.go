//go:build !linux

package confine

import (
	"errors"
	"os"
)

var errNotLinux = errors.New("it needs Linux")

func landlockLevel() (int, error) { return 0, errNotLinux }

func (*Sandbox) makeRules() (*os.File, error) { return nil, errNotLinux }

// Enter always fails here.
func Enter(int, string) (int, error) { return 0, errNotLinux }

// ServeSockets has nothing to serve here.
func ServeSockets(int) {}

func couldUse(string, bool) bool { return false }

func couldSignal(int) bool { return false }

// Attempts is empty here.
func (*Sandbox) Attempts() []string { return nil }

// Attempt always fails here.
func Attempt(string, string, int) error { return errNotLinux }
