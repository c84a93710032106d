package script

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// What needs PowerShell itself is tested in python/tests/windows.

func TestPowerShellWords(t *testing.T) {
	if got, want := PowerShell.Call(`C:\it's ‘$x’`), `& 'C:\it''s ‘‘$x’’'`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := PowerShell.Source("it's.ps1"), ". 'it''s.ps1';"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s, want it to start with %s", got, want)
	}
	for word, want := range map[string][3]bool{
		"a b": {}, `a\`: {}, "--%": {false, true, true}, "": {2: true}, `a"b`: {2: true}, `a b\`: {2: true},
	} {
		if got := [3]bool{POSIX.Garbles(word), PowerShell.Garbles(word), LegacyPowerShell.Garbles(word)}; got != want {
			t.Errorf("Garbles(%q) = %v, want %v", word, got, want)
		}
	}
}

func TestPowerShellTakesWordsOnlyAtAPlainEnd(t *testing.T) {
	for _, command := range []string{
		"git add .", "cd ..; ls 2>&1\n", `& 'C:\a b\' "it's"`, "echo 'it''s #`' \"`\"\"", "if ($a) { b }; c (1)", "echo `' “a'”",
	} {
		if err := PowerShell.TakesWords(command); err != nil {
			t.Errorf("%q %v", command, err)
		}
	}
	for _, command := range []string{
		"a;", "a |", "&", ".", "a; .", "a >", "$a =", "a `", "a (b", "a 'b", "a ’b", `a "b`, "a # b", "a --% b", "a @'\n'\n'@", `a "$('"')"`, "a ${'}",
	} {
		if PowerShell.TakesWords(command) == nil {
			t.Errorf("%q was taken", command)
		}
	}
}

func TestACommandForPowerShellIsInNoArgument(t *testing.T) {
	for args, want := range map[string]string{"plain": "$false, $false", "a&b": "$false, $true"} {
		command := "secret " + PowerShell.Quote(args)
		s := Shell{Path: "pwsh.exe", Language: PowerShell}.Load(command, Options{ReportTo: "file", Args: []string{args}})
		if strings.Contains(strings.Join(s.Argv, " "), "secret") || !strings.HasSuffix(s.Text, "\x00"+command) || !strings.Contains(s.Text, want) {
			t.Errorf("for %q got %+v", command, s)
		}
	}
}

// The way of Git Bash runs here on this system's shells, with this test as the program that reports.
func TestAShellThatOpensItsScriptByName(t *testing.T) {
	if os.Getenv("PRINT_STATE") != "" {
		if err := PrintState(os.NewFile(3, "report")); err != nil {
			t.Fatal(err)
		}
		return
	}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	path, self := filepath.Join(dir, "it's a script"), filepath.Join(dir, "it's us")
	test, _ := os.Executable()
	if err := os.WriteFile(self, []byte("#!/bin/sh\nPRINT_STATE=1 exec "+Quote(test)+" -test.run="+t.Name()+" 3>&1 >/dev/null\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, shell := range installedShells(t) {
		shell.Self = self
		s := shell.Load("echo \"it's\"; cd "+Quote(dir)+"; export A='b=\nc' PATH=/bin:/usr/bin:/bin; exit 3", Options{ReportTo: path, Keep: KeepExported})
		if err := os.WriteFile(path, []byte(s.Text), 0o600); err != nil {
			t.Fatal(err)
		}
		run := exec.Command(s.Argv[0], s.Argv[1:]...)
		run.Args[0] = shell.Name // Busybox goes by that.
		output, _ := run.CombinedOutput()
		file, _ := os.ReadFile(path)
		state := shell.ParseReport(string(file[s.ReadyAt:])).State
		if string(output) != "it's\n" || run.ProcessState.ExitCode() != 3 || state == nil {
			t.Fatalf("%s printed %q, ended with %v and reported %v", shell.Name, output, run.ProcessState, state)
		}
		if state.Dir != dir || state.Variable("A") != "b=\nc" || state.Variable("PATH") != "/bin:/usr/bin" {
			t.Errorf("%s reported %q, %q and %q", shell.Name, state.Dir, state.Variable("A"), state.Variable("PATH"))
		}
	}
}
