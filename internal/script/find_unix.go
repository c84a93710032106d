//go:build unix

package script

import (
	"errors"
	"os/exec"
)

// DefaultShell names the shell for an operator who chooses none.
func DefaultShell() string {
	if _, err := exec.LookPath("bash"); err == nil {
		return "bash"
	}
	return "sh"
}

// Find returns the shell that the operator has named.
func Find(name string) (Shell, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return Shell{}, errors.Unwrap(err)
	}
	return NewShell(name, path), nil
}

// Describe returns a shell's language, and what a definition calls it if that is not its name.
func Describe(string) (language Language, title string) { return POSIX, "" }
