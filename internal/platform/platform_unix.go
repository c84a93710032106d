//go:build unix

package platform

import (
	"errors"
	"os"
	"path/filepath"
)

const (
	// HasTerminals says whether a command can be given one.
	HasTerminals = true
	// Home names the variable that ~ stands for.
	Home = "HOME"
)

// Lacks holds the settings that cannot be changed here.
var Lacks map[string]Lack

// Variables are what commands need here, besides those that they need everywhere.
var Variables map[string]string

// FoldName returns the form in which the names of variables are compared.
func FoldName(name string) string { return name }

// NameIn returns the key under which env has, or would have, the variable name.
func NameIn(_ map[string]string, name string) string { return name }

// Rooted returns path as a program in dir means it, and reports whether that is absolute.
func Rooted(_, path string) (string, bool) { return path, filepath.IsAbs(path) }

// CanEnter returns the system's reason if dir cannot be a working directory.
func CanEnter(dir string) error {
	_, err := os.Stat(dir + "/.")
	return errors.Unwrap(err)
}
