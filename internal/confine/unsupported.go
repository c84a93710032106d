//go:build !linux

package confine

import (
	"errors"
	"os"
)

var errNotLinux = errors.New("it needs Linux")

func landlockLevel() (int, error) { return 0, errNotLinux }

func makeRules(map[string]grant, int) (Rules, error) { return Rules{}, errNotLinux }

// Enter always fails here.
func Enter(int, string) (int, error) { return 0, errNotLinux }

// Restrict always fails here.
func Restrict(int) error { return errNotLinux }

// Serve has nothing to serve here.
func (*Sandbox) Serve(int, int) {}

func isPrivileged() bool { return true }

func couldUse(string, bool) bool { return false }

func couldSignal(int) bool { return false }

func childAbove(int) int { return 0 }

func lock(*os.File, bool) bool { return false }

// Attempts is empty here.
func (*Sandbox) Attempts() []string { return nil }

// Attempt always fails here.
func Attempt(string, string, int) error { return errNotLinux }
