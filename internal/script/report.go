package script

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// These list a shell's state with builtins alone, and so start no process. They print the records
// that ParseReport reads, each a name and a text that both end in a NUL.
var (
	//go:embed list.bash
	bashList string
	//go:embed list.zsh
	zshList string
	//go:embed list.sh
	posixList string
)

// CannotSave is the status with which a shell quits before its command if it lacks the builtins that save a state.
const CannotSave = 78

// callReporter closes both outputs to hide itself from set -x and DEBUG traps. The && keeps the
// status, which __report passes on, from firing an ERR trap.
const callReporter = `{ __report "$?" && :;} >&- 2>&-`

// mendFailedExec is for bash before 5, which forgets that exec found no program if it has an EXIT trap to run.
// Only assignments may stand before that exec, and no redirection right after it.
const mendFailedExec = `__=" ${BASH_COMMAND-}"; case $BASH_VERSINFO,$1,$__ in ?,126,*) ;; [34],*\ exec\ [!0-9\<\>\&{]*)
	__=${__%% exec *}; case ${__##* } in '' | [A-Za-z_]*=*) __report 127 end; exit 127;; esac;; esac`

// reporter defines the function that follows a command. Where state is kept, it lists that now, and
// once more after the command or when the command exits.
func (s Shell) reporter(o Options) string {
	// The command's functions must not stand in for the builtins that are used here. A command may
	// have lowered its limit on the size of files, and that signal would replace its status.
	prepare := `unset -f builtin command return trap; unset -v __ __command; trap '' XFSZ`
	var list, begin, last string
	if s.Bash { // What a trap prints would land in the report, and an exported __report would replace the next call's.
		prepare += `; trap - DEBUG RETURN; builtin export -nf __report; ` + mendFailedExec
	}
	if o.Keep != KeepNothing {
		list, begin = "{\n"+s.list+"} >>"+Quote(o.ReportTo), "trap '"+callReporter+"' EXIT\n"
	}
	if o.Keep.CarriesOver() {
		begin = s.check + "__=; { __report 0 fresh && :;} >&- 2>&-\n" + begin
	}
	for _, word := range o.Last {
		last += Quote(word) + " "
	}
	return `__report() {
	case "$#,${__reported-}" in 1,) ` + prepare + `;; esac
	case ${__reported-} in '') ` + list + `;; esac
	case "$#,${__reported-}" in 1,) ` + last + `;; esac
	case $# in 1) __reported=1; return "$1";; esac
}
` + begin
}

// stagesReporter follows a command inside its eval, outside of which bash has forgotten the
// statuses of its last pipeline. It leaves the command's status as it was.
func stagesReporter(path string) string {
	return "\n" + `{ __=("$?" "${PIPESTATUS[@]}"); function __stages { \builtin unset -f __stages; \builtin trap '' XFSZ; ` +
		`{ \builtin printf 'stages\0'; \builtin printf '%s ' "${__[@]:1}"; \builtin printf '\0'; } >>` + Quote(path) +
		`; \builtin trap - XFSZ; \builtin return "${__[0]}"; }; __stages && \builtin :; } >&- 2>&-`
}

// A Report is what a shell said after its command.
type Report struct {
	Stages []int  // the statuses of the last pipeline
	State  *State // nil unless all of it was reported
}

// bash3Escapes take out what bash 3 adds to a list, and then cannot read again.
var bash3Escapes = map[string]*strings.Replacer{
	"variables": strings.NewReplacer("\x01\x01", "\x01", "\x01\x7f", "\x7f", `\\`, `\\`, "\\\n", "\n"),
	"functions": strings.NewReplacer("\x01\x01", "\x01", "\x01\x7f", "\x7f"),
}

// ParseReport takes what the shell has added to the file that Options named.
func (s Shell) ParseReport(text string) (r Report) {
	var fresh Definitions
	var list []string
	for parts := strings.Split(text, "\x00"); len(parts) > 2 && r.State == nil; parts = parts[2:] {
		switch parts[0] {
		case "stages":
			for word := range strings.FieldsSeq(parts[1]) {
				status, _ := strconv.Atoi(word)
				r.Stages = append(r.Stages, status)
			}
		case "fresh": // That was the new shell's state, and the one after its command follows.
			fresh, list = s.recall(&lastFresh, list).end, nil
		case "end":
			state := s.recall(&lastEnd, list)
			state.fresh, r.State = fresh, &state
		default:
			list = append(list, parts[:2]...)
		}
	}
	return r
}

// Most commands change nothing, and parsing the same two lists again would be the helper's largest cost in their calls.
var lastFresh, lastEnd atomic.Pointer[parsedList]

type parsedList struct {
	shell   Shell
	records []string
	state   State
}

func (s Shell) recall(last *atomic.Pointer[parsedList], records []string) State {
	known := last.Load()
	if known == nil || known.shell != s || !slices.Equal(known.records, records) {
		known = &parsedList{s, records, s.parseList(records)}
		last.Store(known)
	}
	return known.state
}

// parseList takes each record's name, and then its text.
func (s Shell) parseList(records []string) State {
	state, names := State{end: Definitions{}, bash: s.Bash}, ""
	isBash3 := slices.ContainsFunc(records, func(text string) bool {
		return strings.Contains(text, "\n"+`declare -ar BASH_VERSINFO='([0]="3"`)
	})
	for pair := range slices.Chunk(records, 2) {
		to, record, text := state.end, pair[0], pair[1]
		if escapes := bash3Escapes[record]; isBash3 && escapes != nil {
			text = escapes.Replace(text)
		}
		switch record {
		case "dir":
			state.Dir = strings.TrimSuffix(text, "\n")
		case "variables":
			s.addVariables(to, text)
		case "environment": // It comes once for each variable, from a shell that does not list them itself.
			to.addEnvironment(text)
		case "names":
			names = text
		case "functions":
			s.addFunctions(to, names, text)
		case "aliases":
			for d := range declarations(text) {
				to[Item{Alias, d.name}] = Definition{command: s.use + "alias " + strings.TrimPrefix(d.text, "alias ")}
			}
		case "options":
			for d := range declarations(text) {
				to[Item{Option, d.name}] = Definition{command: s.use + d.text}
			}
		case "umask", "stack":
			to[Item{Option, record}] = Definition{command: text}
		}
	}
	return state
}
