package session

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
)

const (
	// folderPatience bounds a look at a folder, whose mount may hang.
	folderPatience = 2 * time.Second
	// maxVariable is Linux's limit on one entry of an environment, MAX_ARG_STRLEN.
	maxVariable = 128 << 10
)

// A Place is where, and with what, a command starts. Env is never changed once it is shared.
type Place struct {
	Dir     string
	Env     map[string]string
	Restore string // shell text that brings back what variables cannot carry
}

// Resolve returns the folder that cd would go to.
func (p Place) Resolve(cwd string) string {
	if home := p.Env[platform.NameIn(p.Env, platform.Home)]; home != "" && strings.HasPrefix(filepath.ToSlash(cwd)+"/", "~/") {
		cwd = home + cwd[1:]
	}
	if cwd, absolute := platform.Rooted(p.Dir, cwd); absolute {
		return filepath.Clean(cwd)
	}
	return filepath.Join(p.Dir, cwd)
}

// Locate returns the path of a file as a command would find it. It is not cleaned, since .. may follow a link.
func (p Place) Locate(path string) string {
	if rest, found := strings.CutPrefix(filepath.ToSlash(path), "~/"); found {
		return p.Resolve("~") + "/" + rest
	}
	if path, absolute := platform.Rooted(p.Dir, path); path == "" || absolute {
		return path
	}
	return p.Resolve("") + "/" + path
}

// With returns p with variables set, or with nil unset.
func (p Place) With(changes map[string]*string) Place {
	if len(changes) == 0 {
		return p
	}
	p.Env = maps.Clone(p.Env)
	for name, value := range changes {
		name = platform.NameIn(p.Env, name)
		if delete(p.Env, name); value != nil {
			p.Env[name] = *value
		}
	}
	if p.Restore != "" { // It may set a plain variable of the same name.
		p.Restore += script.Export(changes)
	}
	return p
}

// Environ returns the variables of a command that starts in dir, with more set over the others.
func (p Place) Environ(dir string, more map[string]string) []string {
	over := map[string]string{platform.NameIn(p.Env, "PWD"): dir}
	maps.Copy(over, more)
	list := make([]string, 0, len(p.Env)+len(over))
	for name, value := range over {
		list = append(list, name+"="+value)
	}
	for name, value := range p.Env {
		if _, replaced := over[name]; !replaced {
			list = append(list, name+"="+value)
		}
	}
	slices.Sort(list) // A keeper is not sent a list that it already has.
	return list
}

// After returns the place that the shell of plan left, which started from p. dropped names the
// variables whose new values are too large for any program to start with.
func (p Place) After(plan run.Plan, reported *script.State) (next Place, dropped []string) {
	// Under set -P, pwd fails in a folder that has been deleted. The next command is still meant for that folder.
	next = Place{Dir: filepath.Clean(cmp.Or(reported.Dir, reported.Env["PWD"])), Env: map[string]string{}, Restore: reported.Restore}
	if next.Dir == plan.Dir || !filepath.IsAbs(next.Dir) { // A call's own cwd does not carry over.
		next.Dir = p.Dir
	}
	keepEarlier := func(name string) {
		if value, had := p.Env[platform.NameIn(p.Env, name)]; had {
			next.Env[platform.NameIn(next.Env, name)] = value
		}
	}
	for name, value := range reported.Env {
		switch given, forThisCall := plan.Script.TerminalEnv[name]; {
		case name == "_" || name == "SHLVL" || name == "PWD" || forThisCall && given == value:
			keepEarlier(name)
		case len(name)+len(value)+2 > maxVariable:
			keepEarlier(name)
			dropped = append(dropped, name)
		default:
			next.Env[name] = value
		}
	}
	for name := range p.Env {
		if !script.CanReport(name) {
			keepEarlier(name)
		}
	}
	for name := range plan.Script.HostEnv {
		delete(next.Env, platform.NameIn(next.Env, name))
		keepEarlier(name)
	}
	slices.Sort(dropped)
	return next, dropped
}

func (p Place) startsLike(other Place) bool {
	return p.Restore == other.Restore && maps.Equal(p.Env, other.Env)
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
	err, inTime := ioqueue.Within(folderPatience, func() error { return platform.CanEnter(dir) })
	switch {
	case !inTime:
		return &outcome.StartError{Fault: outcome.NoAnswer}
	case err != nil:
		return &outcome.StartError{Fault: outcome.BadFolder, Reason: err.Error()}
	}
	return nil
}
