package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// synonyms are the names that other shell tools use, in lower case and without separators.
var synonyms = map[string][]string{
	"command":    {"cmd", "cmdline", "commandline", "script", "code", "shell", "bash", "run"},
	"args":       {"argv", "arguments", "params", "parameters"},
	"timeout":    {"timelimit", "deadline", "maxtime", "seconds", "duration", "waitms"},
	"cwd":        {"dir", "directory", "folder", "path", "workdir", "workingdir", "workingdirectory"},
	"background": {"bg", "async", "detach", "isbackground", "runinbackground"},
	"tty":        {"terminal", "interactive"},
	"action":     {"op", "operation"},
	"job":        {"id", "jobid", "pid"},
	"input":      {"stdin", "text", "data", "chars"},
	"until":      {"pattern", "regex", "match", "waitfor"},
}

// unknownKeys describes the first few keys that the tool does not have, and lists the ones they stood for.
func (t *tool) unknownKeys(args arguments) (problems []problem, meant []string) {
	for _, key := range slices.Sorted(maps.Keys(args)) {
		if t.schema.Properties[key] != nil || len(problems) == maxProblems {
			continue
		}
		short := fmt.Sprintf("%.60s", key)
		plain := strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(short))
		name := t.nearest(plain)
		if args[name] != nil || slices.Contains(meant, name) {
			name = "" // beside a command, "shell": "bash" is no command
		}
		meant = append(meant, name)
		problems = append(problems, problem{short, fmt.Sprintf("%s has no argument %s. %s",
			t.name, show(key), t.replacement(name, plain, args[key]))})
	}
	return problems, meant
}

func (t *tool) names() []string { return slices.Sorted(maps.Keys(t.schema.Properties)) }

// nearest returns the argument that a key most likely stands for, or "".
func (t *tool) nearest(key string) string {
	for _, name := range t.names() {
		if slices.Contains(synonyms[name], key) || name == "timeout" && strings.Contains(key, name) {
			return name
		}
	}
	for _, name := range t.names() {
		if levenshtein.ComputeDistance(key, name) <= min(2, len(name)/3) {
			return name
		}
	}
	return ""
}

func (t *tool) replacement(name, key string, value any) string {
	text, isText := value.(string)
	unusable := isText && (strings.TrimSpace(text) == "" || strings.Contains(text, "\x00"))
	switch {
	case name == "":
		return "Its arguments are " + strings.Join(t.names(), ", ") + "."
	case name == "timeout":
		return t.renamedTimeout(key, value)
	case !unusable && show(value) == encode(value) && t.schema.Properties[name].Validate(value) == nil:
		return fmt.Sprintf("Send %q: %s instead.", name, show(value))
	}
	return fmt.Sprintf("The right name is %q, and its type is %s.", name, t.schema.Properties[name].Types[0])
}
