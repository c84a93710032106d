package shell

import (
	"encoding/gob"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// StateSubcommand is the argument with which the program must run SaveState.
const StateSubcommand = "save-state"

// A place is where and with what variables a command starts. Env is never changed once it is shared.
type place struct {
	Dir string
	Env map[string]string
}

// startDir falls back on the folder that keepers inherit, if its path is gone or may not be walked.
func startDir() string {
	dir, _ := os.Getwd()
	if dir == "" || checkFolder(dir) != nil {
		return "."
	}
	return dir
}

func checkFolder(dir string) error {
	_, err := os.Stat(dir + "/.")
	return errors.Unwrap(err)
}

// resolve returns the folder that cd would go to.
func (p place) resolve(cwd string) string {
	if home := p.Env["HOME"]; home != "" && (cwd == "~" || strings.HasPrefix(cwd, "~/")) {
		cwd = home + cwd[1:]
	}
	if filepath.IsAbs(cwd) {
		return filepath.Clean(cwd)
	}
	return filepath.Join(p.Dir, cwd)
}

// terminalEnv keeps programs from drawing a screen, which a model cannot see.
var terminalEnv = map[string]string{"TERM": "dumb", "COLUMNS": "120", "LINES": "40", "PYTHON_BASIC_REPL": "1"}

func (p place) environ(tty bool) []string {
	env := maps.Clone(p.Env)
	if tty {
		maps.Copy(env, terminalEnv)
	}
	env["PWD"] = p.Dir
	list := make([]string, 0, len(env))
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// SaveState writes this process's folder and variables to the file at path. A persistent session's
// shell runs it last, which hands us its exported variables with no shell syntax to parse.
func SaveState(path string) error {
	p := place{Env: map[string]string{}}
	p.Dir, _ = os.Getwd() // empty if the folder was deleted
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		p.Env[name] = value
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(file).Encode(p), file.Close())
}

// loadState makes what a command saved the session's place, and reports whether it had saved any.
// The command started in dir.
func (s *session) loadState(path, dir string, tty bool) bool {
	var saved place
	file, _ := os.Open(path)
	defer file.Close()
	if gob.NewDecoder(file).Decode(&saved) != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if saved.Dir == "" || saved.Dir == dir { // a call's own cwd does not carry over
		saved.Dir = s.place.Dir
	}
	for name, value := range saved.Env {
		if name == "_" || name == "SHLVL" || tty && value != "" && terminalEnv[name] == value {
			delete(saved.Env, name)
			if before, had := s.place.Env[name]; had {
				saved.Env[name] = before
			}
		}
	}
	s.place = saved
	return true
}

// leaveDeletedFolder moves the session to where it started, or the nearest folder above that, if
// its own is gone. It returns the folder that is gone.
func (s *session) leaveDeletedFolder() string {
	gone := s.where().Dir
	if checkFolder(gone) == nil {
		return ""
	}
	dir := s.home
	for checkFolder(dir) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.place.Dir = dir
	return gone
}
