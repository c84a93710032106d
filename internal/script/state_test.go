package script

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// installedShells returns bash, dash and busybox sh, or those of them that are there.
func installedShells(t testing.TB) (shells []Shell) {
	for _, s := range [][2]string{{"bash", "bash"}, {"dash", "dash"}, {"sh", "busybox"}} {
		if path, err := exec.LookPath(s[1]); err == nil {
			shells = append(shells, NewShell(s[0], path))
		}
	}
	if len(shells) == 0 {
		t.Fatal("no shell is installed")
	}
	return shells
}

// runFrom runs command as a persistent session would, and returns its output, its status and the next state.
func runFrom(t *testing.T, shell Shell, from State, command string) (output string, status int, next State) {
	t.Helper()
	return runKeeping(t, KeepExported, shell, from, command)
}

func runKeeping(t *testing.T, keep Keep, shell Shell, from State, command string) (output string, status int, next State) {
	t.Helper()
	dir := t.TempDir()
	report, text := filepath.Join(dir, "the 'report'"), filepath.Join(dir, "script")
	script := shell.Load(command, Options{Restore: from.Restore, ReportTo: report, Keep: keep})
	if err := os.WriteFile(text, []byte(script.Text), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(text)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, shell.Path)
	cmd.Args, cmd.Dir, cmd.Env = script.Argv, from.Dir, []string{"PATH=" + os.Getenv("PATH")}
	for name, value := range from.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.ExtraFiles = append(make([]*os.File, script.FD-3), file)
	printed, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		t.Fatal(err)
	}
	reported, _ := os.ReadFile(report)
	state := shell.ParseReport(string(reported)).State
	if state == nil {
		t.Fatalf("%s: %q printed %q, and its report is not whole: %q", shell.Path, command, printed, reported)
	}
	return string(printed), cmd.ProcessState.ExitCode(), *state
}

// FuzzState gives a value to real shells in each way that it can be exported, and looks for it in the next shell.
func FuzzState(f *testing.F) {
	var everyByte []byte
	for b := 1; b < 256; b++ {
		everyByte = append(everyByte, byte(b))
	}
	for _, seed := range []string{
		"", "plain", string(everyByte), "a\nb\n", "'", `"`, `\`, `\n\'\"`, "$'a'", "$a `b` $(c) !d", "(a b)", "a=b", "\\\n",
		"x'\nexport INJECTED='1", "x\"\ndeclare -x INJECTED=\"1", "é日本語🙂\u200b\u0085", "é\n", "\xc3", "\xe6\x97'", "\x01\x7f", "\x1b[0m\t1",
	} {
		f.Add(seed, false)
		f.Add(seed, true)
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
	start := State{Dir: "/", Env: map[string]string{"LC_ALL": locale, "INHERITED": value}}
	command := "export QUOTED=" + Quote(value) + ` EMPTY= VALUELESS; readonly FIXED="$INHERITED"; export FIXED; HIDDEN=$FIXED`
	show, shown := `printf %s "$QUOTED"`, value
	if shell.Bash {
		command += `; declare -ax ARRAY=("$FIXED" b); declare -Ax TABLE; TABLE[k$FIXED]=$FIXED; f() { printf %s ` + Quote(value) + `; }; export -f f`
		show, shown = show+"; f", value+value
	}
	_, _, untouched := runFrom(t, shell, start, ":")
	want := maps.Clone(untouched.Env)
	maps.Copy(want, map[string]string{"INHERITED": value, "QUOTED": value, "FIXED": value, "EMPTY": ""})

	output, _, state := runFrom(t, shell, start, command)
	if output != "" || !maps.Equal(state.Env, want) {
		t.Fatalf("%s in %s printed %q, and has\n%q, want\n%q", shell.Path, locale, output, state.Env, want)
	}
	if output, _, _ = runFrom(t, shell, state, show); output != shown {
		t.Fatalf("%s in %s: the next shell printed %q, want %q", shell.Path, locale, output, shown)
	}

	command, show, shown = command+"; alias a="+Quote(value), show+`; printf %s "$HIDDEN"`, shown+value
	if shell.Bash {
		show, shown = show+`; printf %s "${ARRAY[0]}" "${TABLE[@]}" "${BASH_ALIASES[a]}"`, shown+value+value+value
	}
	_, _, state = runKeeping(t, KeepAll, shell, start, command)
	for range 2 {
		if output, _, state = runKeeping(t, KeepAll, shell, state, show); output != shown {
			t.Fatalf("%s in %s: with all state, the next shell printed %q, want %q", shell.Path, locale, output, shown)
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
		{"attributes", "declare -ix N=1+1; declare -ux U=a", "echo $N $U", "2 A\n", true},
		{"unexported function", "f() { :; }", "type -t f", "", true},
		{"function with a heredoc", "f() { cat <<E\n$1\nE\n}; export -f f", "bash -c 'f a'", "a\n", true},
		{"function with extglob", "shopt -s extglob\nf() { case a in @(a|b)) echo f;; esac; }; export -f f", "type -t f", "function\n", true},
		{"every function exported", "f() { echo f; }; export -f $(compgen -A function)", "f", "f\n", true},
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
				_, _, state := runFrom(t, shell, State{Dir: t.TempDir(), Env: map[string]string{"OLD": "1"}}, c.command)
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
			if _, status, _ := runFrom(t, shell, State{}, command); status != 213 {
				t.Errorf("%s: %q ended with %d", shell.Path, command, status)
			}
		}
	}
}

func TestACutReportIsNotWhole(t *testing.T) {
	report := []byte("dir\x00/a\n\x00exported\x00declare -x A=\"1\"\n\x00end\x00\x00")
	for end := range len(report) + 1 {
		if whole := (Shell{}).ParseReport(string(report[:end])).State != nil; whole != bytes.Equal(report[:end], report) {
			t.Errorf("%q: whole is %v", report[:end], whole)
		}
	}
}

// These forms come from shells that may not be installed, or from a command that wrote to the report.
func TestParseStateReadsOtherForms(t *testing.T) {
	for list, want := range map[string]map[string]string{
		"declare -x A=\"a\nb\"\ndeclare -x B=\"\\$\"\n": {"A": "a\nb", "B": "$"},
		"export A=a\\ b\nexport B=$'\\E\\?'\n":          {"A": "a b", "B": "\x1b?"},
		"export a.b='1'\nexport 1a='1'\nexport ='1'\n":  {},
		"export A=a\\": {"A": `a\`},
		"stray words":  {},
	} {
		if state := (Shell{}).ParseReport("exported\x00" + list + "\x00end\x00\x00").State; !maps.Equal(state.Env, want) {
			t.Errorf("%q gives %q, want %q", list, state.Env, want)
		}
	}
}
