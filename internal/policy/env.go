package policy

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// unattended overrides whatever would make a command wait for a person or hold back its output.
// Git's editor succeeds, so that a merge or rebase takes the prepared message and an empty one aborts.
var unattended = map[string]string{
	"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat",
	"PSQL_PAGER": "cat", "AWS_PAGER": "",
	"EDITOR": "false", "VISUAL": "false", "GIT_EDITOR": "true", "GIT_SEQUENCE_EDITOR": "true",
	"GIT_TERMINAL_PROMPT": "0", "DEBIAN_FRONTEND": "noninteractive", "PYTHONUNBUFFERED": "1",
}

// Environment returns the variables that commands get, given those that the helper inherited.
func (s *Settings) Environment(inherited []string) map[string]string {
	env := map[string]string{}
	for _, entry := range inherited {
		name, value, _ := strings.Cut(entry, "=")
		if !matches(s.EnvDeny, name) || matches(s.EnvAllow, name) {
			env[name] = value
		}
	}
	maps.Copy(env, unattended)
	return env
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}
