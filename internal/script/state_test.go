package script

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// installedShells returns the first bash, dash, busybox sh and zsh on PATH, or those of them that are there.
func installedShells(t testing.TB) (shells []Shell) {
	for _, s := range [][2]string{{"bash", "bash"}, {"dash", "dash"}, {"sh", "busybox"}, {"zsh", "zsh"}} {
		if path, err := exec.LookPath(s[1]); err == nil {
			shells = append(shells, NewShell(s[0], path))
		}
	}
	if len(shells) == 0 {
		t.Fatal("no shell is installed")
	}
	return shells
}

// A place is what a session holds.
type place struct {
	Dir     string
	Env     map[string]string
	defined Definitions
	changes Definitions // those of the command that left it
}

// runFrom runs command as a persistent session would, and returns its output, its status and the next place.
func runFrom(t *testing.T, shell Shell, from place, command string) (output string, status int, next place) {
	t.Helper()
	return runKeeping(t, KeepExported, shell, from, command)
}

func runKeeping(t *testing.T, keep Keep, shell Shell, from place, command string) (output string, status int, next place) {
	t.Helper()
	o := Options{Restore: from.defined.NeededBy(command), Keep: keep}
	output, status, state := runWith(t, shell, o, from, command)
	if state == nil {
		t.Fatalf("%s: %q printed %q, and its report is not whole", shell.Path, command, output)
	}
	next = place{state.Dir, map[string]string{}, Definitions{}, state.Changes(o, nil)}
	maps.Copy(next.Env, from.Env)
	maps.Copy(next.defined, from.defined)
	for item, def := range next.changes {
		if next.defined[item] = def; def.Exported && def.IsText {
			next.Env[item.Name] = def.Value
		} else if item.Kind == Variable {
			delete(next.Env, item.Name)
		}
	}
	return output, status, next
}

func runWith(t *testing.T, shell Shell, o Options, from place, command string) (output string, status int, state *State) {
	t.Helper()
	// As in the product, the report is added to the script's own file.
	text := filepath.Join(t.TempDir(), "the 'script'")
	o.ReportTo = text
	script := shell.Load(command, o)
	files := make([]*os.File, script.FD-3)
	for _, given := range [][2]string{{text, script.Text}, {text + ".command", script.Command}, {text + ".gate", script.Gate + "\n"}} {
		if err := os.WriteFile(given[0], []byte(given[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(given[0])
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		files = append(files, file)
	}

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell.Path)
	cmd.Args, cmd.Dir, cmd.Env = script.Argv, from.Dir, []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range from.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.ExtraFiles = files
	printed, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	reported, _ := os.ReadFile(text)
	return string(printed), cmd.ProcessState.ExitCode(), shell.ParseReport(string(reported[len(script.Text):])).State
}

func isBash3(shell Shell) bool {
	return shell.Bash && exec.Command(shell.Path, "-c", "((BASH_VERSINFO == 3))").Run() == nil
}

// FuzzState gives a value to real shells in each way that it can be exported, and looks for it in the next shell.
func FuzzState(f *testing.F) {
	var everyByte []byte
	for b := 1; b < 256; b++ {
		everyByte = append(everyByte, byte(b))
	}
	for i, seed := range []string{
		"", "plain", string(everyByte), "a\nb\n", "'", `"`, `\`, `\n\'\"`, "$'a'", "$a `b` $(c) !d", "(a b)", "a=b", "\\\n",
		"x'\nexport INJECTED='1", "x\"\ndeclare -x INJECTED=\"1", "é日本語🙂\u200b\u0085", "é\n", "\xc3", "\xe6\x97'", "\x01\x7f", "\x1b[0m\t1",
	} {
		if !testing.Short() || i == 2 {
			f.Add(seed, false)
			f.Add(seed, true)
		}
	}
	shells := installedShells(f)
	f.Fuzz(func(t *testing.T, value string, utf8 bool) {
		if strings.Contains(value, "\x00") || len(value) > 10_000 {
			t.Skip("no variable can hold this")
		}
		locale := map[bool]string{false: "C", true: "C.UTF-8"}[utf8]
		for _, shell := range shells {
			checkRoundTrip(t, shell, locale, value)
		}
	})
}

func checkRoundTrip(t *testing.T, shell Shell, locale, value string) {
	start := place{Dir: "/", Env: map[string]string{"LC_ALL": locale, "INHERITED": value}}
	command := "export QUOTED=" + Quote(value) + ` EMPTY= VALUELESS; readonly FIXED="$INHERITED"; export FIXED; HIDDEN=$FIXED`
	show, shown := `printf %s "$QUOTED"`, value
	if shell.Bash {
		if !isBash3(shell) {
			command += `; declare -Ax TABLE`
		}
		command += `; declare -ax ARRAY=("$FIXED" b); TABLE[${#FIXED}]=$FIXED; f() { printf %s ` + Quote(value) + `; }; export -f f`
		show, shown = show+"; f", value+value
	}
	_, _, untouched := runFrom(t, shell, start, ":")
	want := maps.Clone(untouched.Env)
	maps.Copy(want, map[string]string{"INHERITED": value, "QUOTED": value, "FIXED": value, "EMPTY": ""})
	if shell.Name == "zsh" { // It knows no variable without a value.
		want["VALUELESS"] = ""
	}

	output, _, state := runFrom(t, shell, start, command)
	if output != "" || !maps.Equal(state.Env, want) {
		t.Fatalf("%s in %s printed %q, and has\n%q, want\n%q", shell.Path, locale, output, state.Env, want)
	}
	if output, _, _ = runFrom(t, shell, state, show); output != shown {
		t.Fatalf("%s in %s: the next shell printed %q, want %q", shell.Path, locale, output, shown)
	}

	command, show, shown = command+"; alias a="+Quote(value), show+`; printf %s "$HIDDEN"`, shown+value
	if shell.Bash {
		show, shown = show+`; printf %s "${ARRAY[0]}" "${TABLE[@]}"`, shown+value+value
	}
	if shell.Name == "zsh" {
		command += `; ARRAY=("$FIXED" b); typeset -A TABLE; TABLE[k]=$FIXED; f() { printf %s ` + Quote(value) + `; }`
		show, shown = show+`; printf %s "$ARRAY[1]" "$TABLE[k]"; f`, shown+value+value+value
	}
	alias, _, _ := runKeeping(t, KeepAll, shell, start, command+"; alias a")
	show, shown = show+"; alias a", shown+alias
	_, _, state = runKeeping(t, KeepAll, shell, start, command)
	for range 2 {
		if output, _, state = runKeeping(t, KeepAll, shell, state, show); output != shown || len(state.changes) > 0 {
			t.Fatalf("%s in %s: with all state, the next shell changed %v and printed %q, want %q", shell.Path, locale, state.changes, output, shown)
		}
	}
}

func TestTheNextCommandFindsTheState(t *testing.T) {
	for _, c := range []struct {
		name, command, next, want string
		bashOnly                  bool
	}{
		{"exit", "export A=1; exit 3", "echo $A", "1\n", false},
		{"errexit", "set -eu; export A=1; (exit 3); export A=2", "echo $A", "1\n", false},
		{"own EXIT trap", "trap : EXIT; export A=1", "echo $A", "1\n", false},
		{"unset", "unset OLD", `echo "${OLD-gone}"`, "gone\n", false},
		{"closed output", "exec >&- 2>&-; export A=1", "echo $A", "1\n", false},
		{"noclobber and allexport", "set -Ca; A=1", "echo $A; env | grep ^__", "1\n", false},
		{"awkward folder", "mkdir \"a 'b'\n\"; cd a*", `printf %s "${PWD##*/}"`, "a 'b'\n", false},
		{"shadowed builtins", "command() { :; }; builtin() { :; }; pwd() { :; }; printf() { :; }; export A=1", "echo $A", "1\n", false},
		{"POSIX mode", `set -o posix; export A='"$\'; f() { echo f; }; export -f f`, `echo "$A"; f`, "\"$\\\nf\n", true},
		{"attributes", "declare -ix N=1+1", "echo $N", "2\n", true},
		{"unexported function", "f() { :; }", "type -t f", "", true},
		{"function with a heredoc", "f() { cat <<E\n$1\nE\n}; export -f f", "bash -c 'f a'", "a\n", true},
		{"function with extglob", "shopt -s extglob\nf() { case a in @(a|b)) echo f;; esac; }; export -f f", "type -t f", "function\n", true},
		{"every function exported", "f() { echo f; }; export -f $(declare -F | cut -d' ' -f3)", "f", "f\n", true},
		{"exported builtins", "eval() { :; }; read() { :; }; command() { :; }; export -f eval read command", "echo a", "a\n", true},
		{"DEBUG trap", "set -T; trap 'echo echo stray' DEBUG RETURN; cd /", "pwd", "/\n", true},
		{"trace on stdout", "BASH_XTRACEFD=1; set -x; cd /", "pwd", "/\n", true},
		{"exported allexport", "set -a; export SHELLOPTS", "env | grep ^__", "", true},
	} {
		for _, shell := range installedShells(t) {
			if c.bashOnly && !shell.Bash {
				continue
			}
			t.Run(c.name+"/"+filepath.Base(shell.Path), func(t *testing.T) {
				_, _, state := runFrom(t, shell, place{Dir: t.TempDir(), Env: map[string]string{"OLD": "1"}}, c.command)
				for range 2 { // What is restored must also be reported again.
					var output string
					if output, _, state = runFrom(t, shell, state, c.next); output != c.want {
						t.Fatalf("printed %q, want %q", output, c.want)
					}
				}
			})
		}
	}
}

func TestTheReportLeavesTheStatus(t *testing.T) {
	for _, shell := range installedShells(t) {
		for _, command := range []string{"(exit 213)", "exit 213", "IFS=1; (exit 213)", "trap : EXIT; (exit 213)"} {
			if _, status, _ := runFrom(t, shell, place{}, command); status != 213 {
				t.Errorf("%s: %q ended with %d", shell.Path, command, status)
			}
		}
	}
}

func TestACutReportIsNotWhole(t *testing.T) {
	report := []byte("dir\x00/a\n\x00variables\x00declare -x A=\"1\"\n\x00end\x00\x00")
	for end := range len(report) + 1 {
		if whole := (Shell{}).ParseReport(string(report[:end])).State != nil; whole != bytes.Equal(report[:end], report) {
			t.Errorf("%q: whole is %v", report[:end], whole)
		}
	}
}

// These forms come from shells that may not be installed, or from a command that wrote to the report.
func TestParseStateReadsOtherForms(t *testing.T) {
	for list, want := range map[string]map[string]string{
		"declare -x A=\"a\nb\"\ndeclare -x B=\"\\$\"\n":                            {"A": "a\nb", "B": "$"},
		"export A=a\\ b\nexport B=$'\\E\\?'\n":                                     {"A": "a b", "B": "\x1b?"},
		"export a.b='1'\nexport 1a='1'\nexport ='1'\n":                             {},
		"\ndeclare -ar BASH_VERSINFO='([0]=\"3\")'\ndeclare -x A=\"\x01\x01\\\n\"": {"BASH_VERSINFO": "", "A": "\x01\n"},
		"export A=a\\": {"A": `a\`},
		"stray words!": {},
	} {
		got := map[string]string{}
		for item, def := range (Shell{}).ParseReport("variables\x00" + list + "\x00end\x00\x00").State.end {
			got[item.Name] = def.Value
		}
		if !maps.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", list, got, want)
		}
	}
}

func TestAllStateCarriesOver(t *testing.T) {
	for _, c := range []struct{ name, shells, first, second, next, want string }{
		{"a plain variable", "", "A=1", ":", "echo $A; printenv A", "1\n"},
		{"one that is unset", "", "A=1", "unset A", "echo ${A-gone}", "gone\n"},
		{"one that is exported later", "", "A=1", "export A", "printenv A", "1\n"},
		{"one that is no longer exported", "", "export A=1", "unset A; A=2", "echo $A; printenv A", "2\n"},
		{"PATH", "", "PATH=/a:$PATH", "PATH=/b:$PATH", "printenv PATH | cut -d: -f1,2", "/b:/a\n"},
		{"IFS", "", "IFS=_", "A=1", `echo "$IFS$A"`, "_1\n"},
		{"the last folder", "bash dash sh", "cd /usr", "cd /", "cd - >/dev/null; pwd; cd /", "/usr\n"},
		{"an alias that is removed", "", "alias pwd='echo no' b='echo b'", "unalias pwd", "cd /; pwd; b", "/\nb\n"},
		{"aliases for our words", "", "alias command=false builtin=false unset=false umask=false", "umask() { :; } 2>&-", "echo a", "a\n"},
		{"umask", "", "umask 027", ":", "sh -c umask", "0027\n"},
		{"set options", "", "set -eu", ":", "false; echo on$NONE", "on\n"},
		{"one function of several", "bash zsh", "a() { echo a; }; b() { cat <<E\n}\nc () \nE\n}; c() { echo c; }", "unset -f a", "b; c; command -v a", "}\nc () \nc\n"},
		{"functions named as builtins", "bash zsh", "declare() { :; }; typeset() { :; }; alias() { :; }; A=1", "B=2", "echo $A$B", "12\n"},
		{"the folder stack", "bash zsh", "cd /; pushd /usr; pushd /etc", ":", "dirs", "/etc /usr /\n"},
		{"a number", "bash zsh", "typeset -i N=1", "N+=1", "echo $N", "2\n"},
		{"an option that is unset", "bash", "shopt -s nullglob extglob; f() { :; }", "shopt -u nullglob", "echo no*ne /@(usr)", "no*ne /usr\n"},
		{"arrays", "zsh", "none=() two=('' $'a\\0b'); typeset -A empty", "path=(/a $path)", "echo $#none $#two $#two[2] $#empty ${PATH%%:*}", "0 2 3 0 /a\n"},
		{"autoload and global aliases", "zsh", "autoload -Uz is-at-least; alias -g UP='| tr a A'", "setopt ksh_arrays", "is-at-least 1 && echo a UP", "A\n"},
	} {
		for _, shell := range installedShells(t) {
			if c.shells != "" && !slices.Contains(strings.Fields(c.shells), shell.Name) {
				continue
			}
			t.Run(c.name+"/"+shell.Name, func(t *testing.T) {
				_, _, state := runKeeping(t, KeepAll, shell, place{}, c.first)
				_, _, state = runKeeping(t, KeepAll, shell, state, c.second)
				for range 2 {
					if _, _, state = runKeeping(t, KeepAll, shell, state, "echo a | cat; false"); len(state.changes) > 0 {
						t.Fatalf("a command that does nothing changed %v", state.changes)
					}
				}
				if output, _, _ := runKeeping(t, KeepAll, shell, state, c.next); output != c.want {
					t.Fatalf("printed %q, want %q", output, c.want)
				}
			})
		}
	}
}

func TestAStartUpFileUndoesNoChange(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/.zshenv", []byte("export A=file B=file; f() { :; }\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, shell := range installedShells(t) {
		if !shell.Bash && shell.Name != "zsh" {
			continue
		}
		start := place{Env: map[string]string{"ZDOTDIR": dir, "BASH_ENV": dir + "/.zshenv"}}
		_, _, state := runKeeping(t, KeepAll, shell, start, "A=mine; unset B; unset -f f")
		if output, _, state := runKeeping(t, KeepAll, shell, state, "printenv A B; command -v f"); output != "mine\n" || len(state.changes) > 0 {
			t.Errorf("%s printed %q and changed %v", shell.Name, output, state.changes)
		}
	}
}

func TestALargeVariableIsLoadedOnlyWhereItMayBeUsed(t *testing.T) {
	big := Item{Variable, "big"}
	defined := Definitions{big: {command: strings.Repeat("x", largeVariable+1)}, {Function, "f"}: {}, {Alias, "a"}: {}}
	for command, want := range map[string]bool{
		"ls": false, "cd app && A=1 make": false, "export A=$B": false, "set -e; ls": false,
		"echo $big": true, "(. ./file)": true, "echo ${!A}": true, "set": true, "declare -p": true, "f": true, "a": true, "$A": true, "if": true,
	} {
		if _, loaded := defined.NeededBy(command)[big]; loaded != want {
			t.Errorf("for %q, loaded is %v", command, loaded)
		}
	}
	defined[Item{Variable, "link"}] = Definition{command: `declare -n link="big"`}
	if _, loaded := defined.NeededBy("echo $link")[big]; !loaded {
		t.Error("it is not loaded for a reference to it")
	}
}

func TestWhichCommandsCouldChangeState(t *testing.T) {
	for want, commands := range map[bool][]string{
		false: {"", "sleep 9", "A=1 make | tail", "exec ./server $PORT", "(cd app; A=1; make)", "echo $(cd app) ${A:-b}", "cd app && make &", "[ -f a ] && echo a >b 2>&1", "cat >a <<E\nb\nE\nmake"},
		true: {
			"cd app; make", "A=1", "export A=1", "unset A", ". ./file", "f() { :; }", "for a in b; do :; done", "echo ${A:=b}", "((a++))",
			"printf -v a b", `\cd app`, "'cd' app", "if true; then umask 0; fi", strings.Repeat(":;", MaxParsed),
			"printf %n a", "wait -p a", "jobs -x cd", "dirs -c", "{cd,app}", "c? app", "A=1 :", "exec {a}>b", ": ${a[i++]}", ": ${a:i++}",
			": ${a@P}", ": $[i++]", "[[ i++ -eq 1 ]]", "coproc a { b; }", "echo ${ cd app; }", "select a in b; do :; done", "cat <<E\n${A:=b}\nE",
			": <<E; true\n${A:=b}\nE", "time make",
		},
	} {
		for _, command := range commands {
			if could := (Definitions{{Alias, "time"}: {}}).Reach(command) != ReachesNothing; could != want {
				t.Errorf("for %.40q got %v", command, could)
			}
		}
	}
}

func TestBashListsNoStateAfterACommandThatKeepsIt(t *testing.T) {
	bash := installedShells(t)[0]
	for command, keeps := range map[string]bool{
		"echo hi; (exit 3)": true, "echo hi; exit 3": true, "echo hi; A=1; exit 3": false,
		"echo hi; { time -- cd /; } 2>&-; exit 3": false,
	} {
		o := Options{Keep: KeepAll, MayWait: bash.CanWait(nil)}
		o.NoChange = bash.KeepsState(command, o, nil)
		if output, status, state := runWith(t, bash, o, place{Dir: "/"}, command); output != "hi\n" || status != 3 || (state == nil) != keeps {
			t.Errorf("%q printed %q, ended with %d and reported %v", command, output, status, state)
		}
	}
}

// A bash with a new builtin fails this until someone has judged it.
func TestEveryBuiltinIsJudged(t *testing.T) {
	harmless := strings.Fields(`: [ bg bind break caller complete compopt continue disown echo exec exit false fg hash help history kill
		logout pwd return shift suspend test times true type ulimit`)
	builtins, err := exec.Command("bash", "-c", "compgen -b").Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(string(builtins)) {
		if (Definitions{}.Reach(name) == ReachesNothing) != slices.Contains(harmless, name) {
			t.Errorf("%s is misjudged", name)
		}
	}
}

func TestTheLastProgramRunsOnceAndUnseen(t *testing.T) {
	for _, shell := range installedShells(t) {
		for keep, command := range map[Keep]string{KeepNothing: "PS4=; set -x; false", KeepExported: "PS4=; set -x; false", KeepAll: "false || exit"} {
			from := place{Dir: t.TempDir()}
			o := Options{Keep: keep, Last: []string{"/bin/sh", "-c", `echo "it's" >>ran; echo noise; exit 9`}}
			output, status, _ := runWith(t, shell, o, from, command)
			if ran, _ := os.ReadFile(from.Dir + "/ran"); string(ran) != "it's\n" || status != 1 || strings.TrimPrefix(output, "false\n") != "" {
				t.Errorf("%s: %q printed %q and ended with %d, and the program wrote %q", shell.Name, command, output, status, ran)
			}
		}
	}
}

// No registry has the bash 3.2 of macOS, so this looks for what that one lacks or gets wrong.
func TestOurTextSuitsBash3(t *testing.T) {
	restore := Definitions{{Variable, "a"}: {gone: true}, {Alias, "a"}: {gone: true}, {Function, "a"}: {gone: true}}
	s := installedShells(t)[0].Load(":", Options{MayWait: true, Keep: KeepAll, Stages: true, Restore: restore, Last: []string{"a"}})
	text := s.Text + s.Command + strings.Join(s.Argv, " ")
	for what, pattern := range map[string]string{
		"exec behind command or builtin": `(command|builtin) +exec`,
		"a later builtin":                `\b(mapfile|readarray|coproc|compopt)\b`,
		"a later flag":                   `(declare|typeset|local) +-\w*[Aglnu]|read +(-\w+ +)*-\w*[Ni]|wait +-|unset +-n|(\[|test) +-v`,
		"a later operator":               `;;&|;&|\|&|&>>|\{\w+\}[<>]`,
		"a later expansion":              `\$\{\w+(\[.\])?(@\w|\^|,)|\[-\d|%\(`,
		"a later variable or option":     `BASHPID|BASHOPTS|BASH_ALIASES|BASH_XTRACEFD|EPOCH|lastpipe|globstar|inherit_errexit`,
		"a list of variables, bare":      `[^)] \\builtin declare -p *[;\n]`,
	} {
		if found := regexp.MustCompile(pattern).FindString(text); found != "" {
			t.Errorf("it has %s: %q", what, found)
		}
	}
}
