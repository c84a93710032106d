package script

import (
	"strings"
)

// callReporter closes both outputs to hide itself from set -x and DEBUG traps. The && keeps the
// status, which __report passes on, from firing an ERR trap.
const callReporter = `{ __report "$?" && :;} >&- 2>&-`

// reporter defines the function that writes a shell's state once, after the command or when the
// command exits. It uses only builtins, and ends each part with a NUL.
func (s Shell) reporter(path string) string {
	// The command's functions must not stand in for the builtins that are used here.
	prepare := `unset -f builtin command return trap`
	parts := `command pwd; command printf '\0'; export -p; command printf '\0\0'`
	if s.Bash {
		// What a trap prints would land in the report, and an exported __report would replace the next call's.
		prepare += `; trap - DEBUG RETURN; builtin export -nf __report`
		parts = `builtin pwd; builtin printf '\0'; builtin export -p; builtin printf '\0'; builtin declare -fx; builtin printf '\0'`
	}
	// A command may have lowered its limit on the size of files, and that signal would replace its status.
	return `__report() {
	case ${__reported-} in '') ` + prepare + `; trap '' XFSZ; { ` + parts + `; } >>` + Quote(path) + `;; esac
	__reported=1
	return "$1"
}
trap '` + callReporter + `' EXIT
`
}

// A State is what a shell reported after its command.
type State struct {
	Dir     string
	Env     map[string]string // the exported variables
	Restore string            // for Options
}

// ParseState reports false if the shell did not finish its report.
func ParseState(report string) (State, bool) {
	parts := strings.Split(report, "\x00")
	if len(parts) < 4 {
		return State{}, false
	}
	state := State{Dir: strings.TrimSuffix(parts[0], "\n"), Env: map[string]string{}}
	for d := range declarations(parts[1]) {
		if d.hasValue && !d.isArray && !strings.HasPrefix(d.name, "__report") && d.name != "__command" && d.name != "__" {
			state.Env[d.name] = d.value
		}
	}
	if functions := parts[2]; functions != "" {
		// A function may hold patterns that parse only under extglob.
		state.Restore = "shopt -s extglob\n" + functions + "\\builtin shopt -u extglob\n"
	}
	return state, true
}

// CanReport reports whether a shell's state would show the environment variable name. Bash hands
// other names on to its children without listing them.
func CanReport(name string) bool { return isName(name) || strings.HasPrefix(name, "BASH_FUNC_") }
