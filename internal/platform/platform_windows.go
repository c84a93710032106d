package platform

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	// HasTerminals says whether a command can be given one.
	HasTerminals = false
	// Home names the variable that ~ stands for.
	Home = "USERPROFILE"
)

// Lacks holds the settings that cannot be changed here.
var Lacks = map[string]Lack{
	"terminal":    {"dumb", "on Windows a command cannot be given a terminal"},
	"stack_dumps": {false, "on Windows a program cannot be asked where it is"},
	"on_stall":    {"wait", "on Windows it cannot be seen that a command is stuck"},
	"keep_jobs":   {false, "on Windows every command ends with the helper"},
	"keep_state":  {"exported", "on Windows only the folder and environment variables carry over"},
}

// Variables are what commands need here, besides those that they need everywhere.
// The second keeps colour codes out of PowerShell's errors.
var Variables = map[string]string{"PYTHONUTF8": "1", "__SuppressAnsiEscapeSequences": "1"}

// FoldName returns the form in which the names of variables are compared.
func FoldName(name string) string { return strings.ToUpper(name) }

// NameIn returns the key under which env has, or would have, the variable name.
func NameIn(env map[string]string, name string) string {
	for key := range env {
		if strings.EqualFold(key, name) {
			return key
		}
	}
	return name
}

// Rooted returns path as a program in dir means it, and reports whether that is absolute. \tmp is
// on dir's drive, and D:tmp is taken for D:\tmp.
func Rooted(dir, path string) (string, bool) {
	switch drive := filepath.VolumeName(path); {
	case filepath.IsAbs(path):
		return path, true
	case drive != "":
		return drive + `\` + path[len(drive):], true
	case path != "" && os.IsPathSeparator(path[0]):
		return filepath.VolumeName(dir) + path, true
	}
	return path, false
}

// CanEnter returns the system's reason if dir cannot be a working directory.
func CanEnter(dir string) error {
	info, err := os.Stat(dir)
	if err == nil && !info.IsDir() {
		return errors.New("it is not a folder")
	} else if err != nil {
		return errors.New(Reason(errors.Unwrap(err)))
	}
	return nil
}

// Reason gives the system's words without the full stop that Windows ends them in.
func Reason(err error) string { return strings.TrimSuffix(err.Error(), ".") }

// Private returns the attributes of a file or folder that only this user may use. Modes such as 0600 do nothing here.
func Private() (*windows.SecurityAttributes, error) {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return nil, err
	}
	rights, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	return &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), SecurityDescriptor: rights}, err
}
