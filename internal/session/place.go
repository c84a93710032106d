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

// A Place is where, and with what, a command starts. Its maps are never changed once they are shared.
type Place struct {
	Dir     string
	Env     map[string]string
	Defined script.Definitions // what init_script and earlier commands have defined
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
	p.Env, p.Defined = maps.Clone(p.Env), maps.Clone(p.Defined)
	for name, value := range changes {
		name = platform.NameIn(p.Env, name)
		delete(p.Defined, script.Item{Kind: script.Variable, Name: name})
		if delete(p.Env, name); value != nil {
			p.Env[name] = *value
		}
	}
	return p
}

// Environ returns the variables of a command that starts in dir.
func (p Place) Environ(dir string) []string {
	pwd := platform.NameIn(p.Env, "PWD")
	list := append(make([]string, 0, len(p.Env)+1), pwd+"="+dir)
	for name, value := range p.Env {
		if name != pwd {
			list = append(list, name+"="+value)
		}
	}
	slices.Sort(list) // A keeper is not sent a list that it already has.
	return list
}

// A Change is what one command did to its shell's state.
type Change struct {
	dir      string // empty if it stayed where it started, so that a call's own cwd does not carry over
	defined  script.Definitions
	TooLarge []string // the variables that were left out, since no program could start with them
}

// ChangeBy returns what the command of plan changed, by the state that its shell reported.
func ChangeBy(plan run.Plan, reported *script.State) Change {
	c := Change{defined: reported.Changes(plan.Script, plan.Env)}
	// Under set -P, pwd fails in a folder that has been deleted. The next command is still meant for that folder.
	if dir := filepath.Clean(cmp.Or(reported.Dir, reported.Variable("PWD"))); dir != plan.Dir && filepath.IsAbs(dir) {
		c.dir = dir
	}
	for item, def := range c.defined {
		if def.Exported && len(item.Name)+len(def.Value)+2 > maxVariable {
			delete(c.defined, item)
			c.TooLarge = append(c.TooLarge, item.Name)
		}
	}
	slices.Sort(c.TooLarge)
	return c
}

// Matters reports whether c would make a difference to a command that starts in p.
func (c Change) Matters(p Place) bool { return c.defines() || c.dir != "" && c.dir != p.Dir }

// defines reports whether c changes more than the folder and OLDPWD, which every cd sets.
func (c Change) defines() bool {
	_, moved := c.defined[script.Item{Kind: script.Variable, Name: "OLDPWD"}]
	return len(c.defined) > 1 || len(c.defined) == 1 && !moved
}

// After returns p with c applied.
func (p Place) After(c Change) Place {
	removed, exported := map[string]*string{}, map[string]*string{}
	for item, def := range c.defined {
		if def.Exported && def.IsText {
			exported[item.Name] = &def.Value
		} else if item.Kind == script.Variable {
			removed[item.Name] = nil
		}
	}
	p = p.With(removed).With(exported) // On Windows, one variable may be in both under two spellings.
	defined := script.Definitions{}
	maps.Copy(defined, p.Defined)
	maps.Copy(defined, c.defined)
	return Place{Dir: cmp.Or(c.dir, p.Dir), Env: p.Env, Defined: defined}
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
