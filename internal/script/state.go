package script

import (
	"slices"
	"strings"
)

// A State is what the next shell needs to go on where one left off.
type State struct {
	Dir     string
	Env     map[string]string // the exported variables
	Restore string            // for Options: text that brings back the rest
}

// shellsOwn are the variables that each shell sets for itself, or that stand for a `set` option.
var shellsOwn = strings.Fields(`_ BASH BASHOPTS BASHPID COLUMNS COMP_WORDBREAKS COPROC COPROC_PID DIRSTACK EPOCHREALTIME
	EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD HOSTNAME HOSTTYPE LINENO LINES MACHTYPE OLDPWD OPTARG OPTERR OPTIND OSTYPE
	PIPESTATUS POSIXLY_CORRECT PPID PWD RANDOM SECONDS SHELL SHELLOPTS SHLVL SRANDOM TERM UID`)

func isShellsOwn(name string) bool {
	return slices.Contains(shellsOwn, name) || strings.HasPrefix(name, "BASH_") && name != "BASH_ENV"
}

func isLoaders(name string) bool { return name == "__" || name == "__command" || name == "__reported" }

// CanReport reports whether a shell's state would show the environment variable name. Bash hands
// other names on to its children without listing them.
func CanReport(name string) bool { return isName(name) || strings.HasPrefix(name, "BASH_FUNC_") }

func (s Shell) parseState(records map[string]string) *State {
	state := &State{Dir: strings.TrimSuffix(records[dirRecord], "\n"), Env: map[string]string{}}
	export := func(d declaration) {
		if d.hasValue && !d.isArray {
			state.Env[d.name] = d.value
		}
	}
	for d := range variables(records[exportedRecord]) {
		export(d)
	}
	var restore strings.Builder
	for d := range variables(records[variablesRecord]) {
		if strings.Contains(d.flags, "x") {
			export(d)
		}
		_, exported := state.Env[d.name]
		switch {
		case isShellsOwn(d.name), exported && (d.flags == "" || d.flags == "-x"):
		case s.Bash:
			restore.WriteString(d.text)
		case d.hasValue && !d.isArray: // Without command, a variable that this shell keeps read-only would end it.
			restore.WriteString("command eval " + Quote(d.name+"="+Quote(d.value)) + "\n")
		}
	}
	if umask := strings.TrimSpace(records[umaskRecord]); umask != "" {
		restore.WriteString("umask " + Quote(umask) + "\n")
	}
	stack := strings.Split(strings.TrimSpace(records[stackRecord]), "\n")
	for _, word := range slices.Backward(stack[1:]) { // The first is the working directory.
		restore.WriteString("pushd -n -- " + word + "\n")
	}
	if restore.Len() > 0 { // A start-up file may have made a variable read-only, which is no news to the model.
		state.Restore = "{\n" + restore.String() + "} >/dev/null 2>&1\n"
	}
	// Aliases come after functions, in whose text they have already been expanded.
	state.Restore += functions(records[functionsRecord]) + s.aliases(records[aliasesRecord]) + options(records[optionsRecord])
	return state
}

func functions(list string) string {
	if before, rest, found := strings.Cut("\n"+list, "\n__report () \n"); found {
		_, after, _ := strings.Cut(rest, "\n}\n")
		list = strings.TrimPrefix(before+"\n", "\n") + after
	}
	if list == "" {
		return ""
	}
	// A function may hold patterns that parse only under extglob.
	return "\\builtin shopt -s extglob\n" + list + "\\builtin shopt -u extglob\n"
}

func (s Shell) aliases(list string) (text string) {
	use := `\command`
	if s.Bash {
		use = `\builtin`
	}
	for d := range declarations(list) {
		text += use + " alias " + Quote(d.name+"="+d.value) + " 2>/dev/null\n"
	}
	return text
}

// options turns the lines of `shopt -p` into two commands. It leaves out what cannot be set, and the
// compat options, whose unsetting has side effects.
func options(list string) (text string) {
	names := map[string]string{}
	for line := range strings.Lines(list) {
		if f := strings.Fields(line); len(f) == 3 && !strings.HasSuffix(f[2], "_shell") && !strings.HasPrefix(f[2], "compat") {
			names[f[1]] += " " + f[2]
		}
	}
	for _, flag := range []string{"-u", "-s"} {
		if names[flag] != "" {
			text += `\builtin shopt ` + flag + names[flag] + "\n"
		}
	}
	return text
}
