package script

import (
	"maps"
	"strconv"
	"strings"
)

// Keep says how much of its state a shell reports.
type Keep int

// The amounts.
const (
	KeepNothing  Keep = iota
	KeepExported      // the folder, and exported variables and functions
	KeepAll           // also plain variables, aliases and umask, and under bash functions, shopt options and the folder stack
)

// A shell's report is a row of records, each a name and a text that both end in a NUL. These are the names.
const (
	stagesRecord    = "stages"
	dirRecord       = "dir"
	exportedRecord  = "exported"
	variablesRecord = "variables"
	functionsRecord = "functions"
	aliasesRecord   = "aliases"
	optionsRecord   = "options"
	umaskRecord     = "umask"
	stackRecord     = "stack"
	endRecord       = "end"
	// environmentRecord comes once for each variable, as NAME=value, from a shell that does not list them itself.
	environmentRecord = "environment"
)

// callReporter closes both outputs to hide itself from set -x and DEBUG traps. The && keeps the
// status, which __report passes on, from firing an ERR trap.
const callReporter = `{ __report "$?" && :;} >&- 2>&-`

// stateReporter defines the function that writes a shell's state once, after the command or when
// the command exits. It uses only builtins, so it starts no process.
func (s Shell) stateReporter(path string, keep Keep) string {
	// The command's functions must not stand in for the builtins that are used here.
	prepare, use := `unset -f builtin command return trap`, "command "
	if s.Bash {
		// What a trap prints would land in the report, and an exported __report would replace the next call's.
		prepare, use = prepare+`; trap - DEBUG RETURN; builtin export -nf __report`, "builtin "
	}
	var steps []string
	for _, record := range s.records(keep) {
		steps = append(steps, use+`printf '`+record[0]+`\0'`, use+record[1], use+`printf '\0'`)
	}
	// A command may have lowered its limit on the size of files, and that signal would replace its status.
	return `__report() {
	case ${__reported-} in '') ` + prepare + `; trap '' XFSZ; { ` + strings.Join(steps, "; ") + `; } >>` + Quote(path) + `;; esac
	__reported=1
	return "$1"
}
trap '` + callReporter + `' EXIT
`
}

// records pairs each record's name with the builtin that prints its text.
func (s Shell) records(keep Keep) [][2]string {
	records := [][2]string{{dirRecord, "pwd"}}
	switch {
	case s.Bash && keep == KeepAll:
		records = append(records, [][2]string{
			{variablesRecord, "declare -p"}, {functionsRecord, "declare -f"}, {aliasesRecord, "alias -p"},
			{optionsRecord, "shopt -p"}, {umaskRecord, "umask"}, {stackRecord, `printf '%q\n' "${DIRSTACK[@]}"`},
		}...)
	case s.Bash:
		records = append(records, [][2]string{{exportedRecord, "export -p"}, {functionsRecord, "declare -fx"}}...)
	case keep == KeepAll:
		records = append(records, [][2]string{
			{exportedRecord, "export -p"}, {variablesRecord, "set"}, {aliasesRecord, "alias"}, {umaskRecord, "umask"},
		}...)
	default:
		records = append(records, [2]string{exportedRecord, "export -p"})
	}
	return append(records, [2]string{endRecord, ":"})
}

// stagesReporter follows a command inside its eval, outside of which bash has forgotten the
// statuses of its last pipeline. It leaves the command's status as it was.
func stagesReporter(path string) string {
	return "\n" + `{ __=("$?" "${PIPESTATUS[@]}"); function __stages { \builtin unset -f __stages; \builtin trap '' XFSZ; ` +
		`{ \builtin printf '` + stagesRecord + `\0'; \builtin printf '%s ' "${__[@]:1}"; \builtin printf '\0'; } >>` + Quote(path) +
		`; \builtin trap - XFSZ; \builtin return "${__[0]}"; }; __stages && \builtin :; } >&- 2>&-`
}

// A Report is what a shell said after its command.
type Report struct {
	Stages []int  // the statuses of the last pipeline
	State  *State // nil unless all of it was reported
}

// ParseReport takes what the shell has added to the file that Options named.
func (s Shell) ParseReport(text string) (r Report) {
	records, env := map[string]string{}, map[string]string{}
	for parts := strings.Split(text, "\x00"); len(parts) > 2; parts = parts[2:] {
		records[parts[0]] = parts[1]
		if name, value, _ := strings.Cut(parts[1], "="); parts[0] == environmentRecord && name != "" {
			env[name] = value
		}
	}
	for word := range strings.FieldsSeq(records[stagesRecord]) {
		status, _ := strconv.Atoi(word)
		r.Stages = append(r.Stages, status)
	}
	if _, whole := records[endRecord]; whole {
		r.State = s.parseState(records)
		maps.Copy(r.State.Env, env)
	}
	return r
}
