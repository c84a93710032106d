package session

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"shellhelper/internal/outcome"
)

// folderPatience bounds a look at a folder, whose mount may hang.
const folderPatience = 2 * time.Second

// A Place is where, and with what, a command starts. Env is never changed once it is shared.
type Place struct {
	Dir     string
	Env     map[string]string
	Restore string // shell text that brings back what variables cannot carry
}

// Resolve returns the folder that cd would go to.
func (p Place) Resolve(cwd string) string {
	if home := p.Env["HOME"]; home != "" && (cwd == "~" || strings.HasPrefix(cwd, "~/")) {
		cwd = home + cwd[1:]
	}
	if filepath.IsAbs(cwd) {
		return filepath.Clean(cwd)
	}
	return filepath.Join(p.Dir, cwd)
}

// Environ returns the variables of a command that starts in dir, with more set over the others.
func (p Place) Environ(dir string, more map[string]string) []string {
	env := maps.Clone(p.Env)
	maps.Copy(env, more)
	env["PWD"] = dir
	list := make([]string, 0, len(env))
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// startDir falls back on the folder that keepers inherit, if its path is gone or may not be walked.
func startDir() string {
	dir, _ := os.Getwd()
	if dir == "" || CheckFolder(dir) != nil {
		return "."
	}
	return dir
}

// CheckFolder returns nil if a command could start in dir.
func CheckFolder(dir string) *outcome.StartError {
	answer := make(chan error, 1)
	go func() {
		_, err := os.Stat(dir + "/.")
		answer <- errors.Unwrap(err)
	}()
	select {
	case err := <-answer:
		if err != nil {
			return &outcome.StartError{Fault: outcome.BadFolder, Reason: err.Error()}
		}
		return nil
	case <-time.After(folderPatience):
		return &outcome.StartError{Fault: outcome.NoAnswer}
	}
}
