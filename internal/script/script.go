// Package script holds all that is written in a shell's language: how a command reaches its shell,
// how a shell reports its state, and how text is quoted. It starts no process.
package script

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Shell is the program that runs commands.
type Shell struct {
	Name     string // as the operator wrote it
	Path     string
	Bash     bool
	Language Language
	// Self is set where a shell inherits no descriptor and must open its script by name. It is this program's path.
	Self string

	use     string // the word that keeps aliases and functions from standing in for a builtin
	list    string // prints its state
	check   string // quits if list would not work
	opening string // follows a function's name in that list; empty where there are none
	inert   bool   // it is known to read no start-up file that its variables do not name
}

// NewShell tells bash and zsh from other shells by the name of the file that path leads to.
func NewShell(name, path string) Shell {
	file, _ := filepath.EvalSymlinks(path)
	switch file = filepath.Base(file); {
	case strings.HasPrefix(file, "bash"):
		return Shell{Name: name, Path: path, Bash: true, use: `\builtin `, list: bashList, opening: " () \n{ \n", inert: file == "bash"}
	case strings.HasPrefix(file, "zsh"):
		return Shell{Name: name, Path: path, use: `\builtin `, list: zshList, opening: " () {\n"}
	}
	check := `PATH=/dev/null \command printf '' 2>/dev/null || exit ` + strconv.Itoa(CannotSave) + "\n"
	return Shell{Name: name, Path: path, use: `\command `, list: posixList, check: check, inert: file == "dash"}
}

// CanWait reports whether a shell with these variables may start long before its command. It must
// run nobody's code as it starts, and count no time from then on that cannot be set back.
func (s Shell) CanWait(env []string) bool {
	return s.inert && !slices.ContainsFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return name == "BASH_ENV" || name == "SHELLOPTS" || name == "SECONDS" || name == "LD_PRELOAD"
	})
}

// Options say what a shell does around its command.
type Options struct {
	// MayWait makes it count its time from when it gets its command. Only if CanWait says so.
	MayWait bool
	// Restore is what it defines before the command.
	Restore Definitions
	// ReportTo is the path of a file to which it adds a report, if either of the next two asks for one.
	ReportTo string
	Keep     Keep
	NoChange bool               // it may leave out the state after the command; only if KeepsState says so
	Stages   bool               // only if ReportsStages says so
	HostEnv  map[string]*string // the changes to its variables that the host made for this command alone
	Args     []string           // the call's, which the command already ends in
	// Last is a program and its arguments that a POSIX shell runs after all else, with no output and no
	// effect on its status. After an exit, that happens only where state is kept.
	Last []string
}

// A Script is a command made ready for a shell. The command is in no argument, so that `pkill -f`
// cannot match its own shell and the limit on an argument's size does not apply.
//
// On Unix a shell gets three descriptors, from FD on. It runs Text from the first, waits for a line on
// the third, which is its gate, and then reads Command from the second. If no line comes, it exits.
// Argv and Text do not depend on the command there.
type Script struct {
	Argv    []string
	Text    string
	Command string
	Gate    string // the line that it gets at its gate, without the line's end
	FD      int
	// ReadyAt is how far the shell has moved the offset of Command's descriptor when it reaches the
	// command. A shell that opens Text by name makes that file so long instead.
	ReadyAt int64
	Reports bool // the shell will add to the file that Options named
}

const (
	// Other shells take only one digit. Bash gets a number that a BASH_ENV file is unlikely to use.
	posixFD = 3
	bashFD  = 13

	// The empty quotes keep `pkill -f dev` from matching. The blank keeps eval from taking a command
	// that starts with a dash for an option.
	posixLoader = `. /de''v/fd/3&&. /de''v/fd/4||exit;read -r __ <&4||:;exec 3<&- 4<&- 5<&-;eval " $__command"`
	// Bash may have inherited aliases and functions with the names of its builtins.
	bashLoader = `IFS= \builtin read -rd '' -u13 __;\builtin eval "$__";\builtin eval -- "$__command"`
	// Bash reads the command as it is, because it takes quadratic time over a word with many quotes.
	// Under allexport, the command's text would go into the environment of every child.
	// After `command exec`, bash 3.2 spins at an exit, and bash 4.4 keeps a copy of the descriptor.
	// It is on one line with the gate, so that a spare shell has parsed it before its call.
	bashReadCommand = `IFS= \builtin read -rd '' -u14 __command;\builtin export -n __ __command;\builtin unset -f exec;\exec 13<&- 14<&- 15<&-` + "\n"
)

// IsLoader reports whether a process's command line is that of a shell that we started.
func IsLoader(commandLine string) bool {
	return strings.Contains(commandLine, posixLoader) || strings.Contains(commandLine, bashLoader)
}

// Program returns the Script of a program that is no shell, and so reads none.
func Program(argv []string) Script { return Script{Argv: argv, FD: posixFD} }

// SourcedMark is a variable that the command of Source exports once it has read its file to the end.
const SourcedMark = "__sourced"

// Source returns the command that reads the file at path, and ends with the status of that.
func (l Language) Source(path string) string {
	if l != POSIX {
		return ". " + l.Quote(path) + "; $env:" + SourcedMark + " = [int]!$?; exit $env:" + SourcedMark
	}
	return ". " + Quote(path) + "; export " + SourcedMark + `=$?; (exit "$` + SourcedMark + `")`
}

// Load returns the script that runs command.
func (s Shell) Load(command string, o Options) Script {
	switch {
	case s.Language != POSIX:
		return s.loadPowerShell(command, o)
	case s.Self != "":
		return s.loadByName(command, o)
	}
	fd, loader, setUp := posixFD, posixLoader, ""
	if s.Bash {
		fd, loader = bashFD, bashLoader
	}
	if o.Keep != KeepNothing || o.Last != nil {
		setUp += s.reporter(o)
		if loader += ";" + callReporter; s.list == zshList {
			loader += "&&{ }" // Zsh would leave the outputs of its last command closed for the EXIT trap.
		}
	}
	if o.Stages {
		command += stagesReporter(o.ReportTo)
	}
	setUp += s.restore(o)
	gate := s.use + "read -r __ <&" + strconv.Itoa(fd+2) + " || { " + s.use + "trap - EXIT; " + s.use + "exit 1; };"
	reports := o.Keep != KeepNothing || o.Stages
	if !s.Bash {
		// A report follows the text's last line. The command's first line is empty, so that the loader reads one byte of it.
		return Script{
			Argv: []string{s.Name, "-c", loader}, Text: setUp + gate + "\\return 0\n", Command: "\n__command=" + Quote(command) + "\n",
			FD: fd, ReadyAt: 1, Reports: reports,
		}
	}
	if o.MayWait {
		gate += "SECONDS=0;"
	}
	var line string
	if s.maySkipList(o) { // Text must not depend on the command, so the gate calls off the report.
		if gate += `[[ -z $__ ]] || { \builtin trap - EXIT; __report() { \builtin return "$1"; }; };`; o.NoChange {
			line, reports = "unchanged", o.Stages
		}
	}
	// Without --norc, Debian's bash reads ~/.bashrc whenever it seems to run under sshd.
	return Script{
		Argv: []string{s.Name, "--norc", "-c", loader}, Text: setUp + gate + bashReadCommand + "\x00", Command: command + "\x00",
		Gate: line, FD: fd, ReadyAt: int64(len(command)) + 1, Reports: reports,
	}
}
