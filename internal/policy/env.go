package policy

import (
	"path"
	"slices"
	"strings"

	"shellhelper/internal/platform"
)

// unattended overrides whatever would make a command wait for a person or hold back its output.
var unattended = map[string]string{
	"PAGER": "cat", "GIT_PAGER": "cat", "GH_PAGER": "cat", "MANPAGER": "cat", "SYSTEMD_PAGER": "cat",
	"PSQL_PAGER": "cat", "AWS_PAGER": "", "EDITOR": "false", "VISUAL": "false",
	"GIT_TERMINAL_PROMPT": "0", "DEBIAN_FRONTEND": "noninteractive", "PYTHONUNBUFFERED": "1",
}

// personal names the variables that point at the person's terminal or editor. They are never inherited.
// Git's two cannot be overridden instead, since any value would beat a command's own git -c.
var personal = []string{"GPG_TTY", "SSH_TTY", "SUDO_TTY", "TTY", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"}

// Git runs these in sh, with the file's name after them. They must hold no single quote.
const (
	// gitEditor runs a VISUAL or EDITOR that the command has set. Without one it succeeds, so that a
	// merge takes its prepared message and an empty message aborts. The command may have written its
	// choice to a config file, where it looks like the person's, so a rebase says that it was passed over.
	gitEditor = `f() { for e in "$VISUAL" "$EDITOR"; do [ "${e:-false}" = false ] || { eval "$e \"\$@\""; return; }; done; ` +
		onScreen + `case $1 in *-todo) GIT_CONFIG_PARAMETERS= git config --get-regexp "^(core|sequence)[.]editor$" >/dev/null && ` +
		`echo "shellhelper: the configured editor was not run, so the todo list is unchanged. Set GIT_SEQUENCE_EDITOR to edit it." >&2;; ` +
		`esac; true; }; f`
	// onScreen opens an editor on an xterm, where a model can drive it.
	onScreen = `if [ -t 0 ] && [ "$TERM" = xterm ] && e=$(command -v vim || command -v vi); then "$e" "$@"; return; fi; `
	// gitSequenceEditor does what git does when no sequence.editor is set.
	gitSequenceEditor = `f() { eval "$(git var GIT_EDITOR) \"\$@\""; }; f`
)

// gitEditors goes in GIT_CONFIG_PARAMETERS, to which git -c appends. So it beats config files and
// loses to the command. GIT_CONFIG_COUNT would need git 2.31, and be lost when a command set its own.
const gitEditors = "'core.editor=" + gitEditor + "' 'sequence.editor=" + gitSequenceEditor + "'"

// Environment returns the variables that commands get, given those that the helper inherited.
func (s *Settings) Environment(inherited []string) map[string]string {
	env := map[string]string{}
	for _, entry := range inherited {
		name, value, _ := strings.Cut(entry, "=")
		if !slices.Contains(personal, platform.FoldName(name)) && !s.denies(name) {
			env[platform.NameIn(env, name)] = value
		}
	}
	for _, ours := range []map[string]string{unattended, platform.Variables} {
		for name, value := range ours {
			env[platform.NameIn(env, name)] = value
		}
	}
	if s.StackDumps {
		env["PYTHONFAULTHANDLER"] = "1"
	}
	if earlier := env["GIT_CONFIG_PARAMETERS"]; !strings.HasSuffix(earlier, gitEditors) {
		env["GIT_CONFIG_PARAMETERS"] = strings.TrimSpace(earlier + " " + gitEditors)
	}
	return env
}

// Withheld returns the names of the inherited variables that env_deny keeps from commands.
func (s *Settings) Withheld(inherited []string) (names []string) {
	for _, entry := range inherited {
		if name, _, _ := strings.Cut(entry, "="); name != "" && s.denies(name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Settings) denies(name string) bool {
	return matches(s.EnvDeny, name) && !matches(s.EnvAllow, name)
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(platform.FoldName(pattern), platform.FoldName(name))
		return matched
	})
}
