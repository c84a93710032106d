package validate

import (
	"encoding/json"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"shellhelper/internal/script"
	"shellhelper/schema"
)

var defaults = schema.Options{Shell: "bash", DefaultTimeout: 120, MaxTimeout: 1800, Jobs: true}

func with(change func(*schema.Options)) *Validator {
	o := defaults
	change(&o)
	return New(o)
}

func withArgs(command string, args ...string) []byte {
	raw, _ := json.Marshal(map[string]any{"command": command, "args": args})
	return raw
}

func wantRefusal(t *testing.T, r *Refusal, argument string, phrases ...string) {
	t.Helper()
	if r == nil {
		t.Fatal("accepted")
	}
	if r.Argument != argument || len(r.Message) > 2000 {
		t.Errorf("blames %.100q in %d bytes, want %q", r.Argument, len(r.Message), argument)
	}
	for _, phrase := range append(phrases, "nothing ran") {
		if !strings.Contains(r.Message, phrase) {
			t.Errorf("no %q in:\n%.2000s", phrase, r.Message)
		}
	}
}

func TestAcceptedShellCalls(t *testing.T) {
	ls := ShellCall{Command: "ls"}
	for raw, want := range map[string]ShellCall{
		`{"command": "ls"}`:             ls,
		` "{\"command\": \"ls\"} "`:     ls,
		`{"command": "ls", "args": []}`: ls,
		`{"command": "ls", "args": null, "timeout": null, "cwd": null, "background": null, "tty": null}`: ls,
		`{"command": " ls\r\n"}`:                              {Command: " ls\r\n"},
		`{"command": "echo \ud83d\ude00 \\ud800 \ufffd"}`:     {Command: "echo 😀 \\ud800 \ufffd"},
		`{"command": "echo \"a\": {[,"}`:                      {Command: `echo "a": {[,`},
		`{"command": "ls", "description": "look"}`:            {Command: "ls", Common: Common{Description: "look"}},
		`{"command": "ls", "description": {"a": 1, "b": 2}}`:  ls,
		`{"command": "ls", "timeout": 5}`:                     {Command: "ls", Common: Common{Timeout: new(5.0)}},
		`{"command": "ls", "cwd": "src", "background": true}`: {Command: "ls", Cwd: "src", Background: true, OnlyJob: true},
		`{"command": "ls", "tty": true, "background": false}`: {Command: "ls", TTY: true},
		`{"command": "head", "args": ["timeout", "120"]}`:     {Command: "head 'timeout' '120'", Args: []string{"timeout", "120"}},
	} {
		if got, r := New(defaults).Shell([]byte(raw)); r != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v; want %+v", raw, got, r, want)
		}
	}
}

func TestRefusedShellCalls(t *testing.T) {
	const shape = `{"command": "ls -la"}`
	v := New(defaults)
	for raw, want := range map[string][]string{ // the argument, then phrases
		``:                                     {"command", "is missing", shape},
		`""`:                                   {"command", "is missing", shape},
		`{"command": null}`:                    {"command", "is missing", shape},
		`{"command": ""}`:                      {"command", "is blank", shape},
		`{"command": " \n\t\u00a0"}`:           {"command", "is blank", shape},
		`{"command": ["ls", "-l"]}`:            {"command", "one string", `["ls","-l"]`, shape},
		`{"command": 1e999999999}`:             {"command", "one string", shape},
		`{"command": "a\u0000b"}`:              {"command", "NUL", `{"command": `},
		`{"command": "a", "args": ["\u0000"]}`: {"args", "NUL"},
		`{"command": "a", "cwd": "\u0000"}`:    {"cwd", "NUL"},
		`{"command": "a", "cwd": 1}`:           {"cwd", "a string"},
		`{"command": "a", "args": "-l"}`:       {"args", "a list of strings"},
		`{"command": "a", "args": ["-n", 5]}`:  {"args", "a list of strings"},
		`{"command": "a", "args": [null]}`:     {"args", "a list of strings"},
		`{"command": "a", "tty": "true"}`:      {"tty", "true or false"},
		`{"timeout": 0, "background": 1}`:      {"background", "true or false", "is missing", "at most 1800"},

		`{"cmd": "ls"}`:                               {"cmd", `Send "command": "ls" instead`},
		`{"Command": "ls"}`:                           {"Command", `Send "command": "ls" instead`},
		`{"comand": "ls"}`:                            {"comand", `Send "command": "ls" instead`},
		`{"cmd": ["ls"]}`:                             {"cmd", `The right name is "command"`},
		`{"cmd": " "}`:                                {"cmd", `The right name is "command"`},
		`{"command": "a", "working-dir": "/"}`:        {"working-dir", `Send "cwd": "/" instead`},
		`{"command": "a", "run_in_background": true}`: {"run_in_background", `Send "background": true instead`},
		`{"command": "a", "env": {}}`:                 {"env", "are args, background, command, cwd, timeout, tty"},
		`{"command": "a", "": 1}`:                     {"", "Its arguments are"},
		`{"command": "ls", "shell": "bash"}`:          {"shell", "Its arguments are"},
		`{"cmd": "ls", "shell": "bash"}`:              {"cmd", `"command": "ls"`, "Its arguments are"},
		`{"command": "a", "max_timeout": 9999}`:       {"max_timeout", `"timeout": 1800`},

		`ls -la`:                              {"arguments", "not valid JSON", shape},
		`"ls -la"`:                            {"arguments", "not valid JSON"},
		`{"command": "ls"`:                    {"arguments", "not valid JSON"},
		`{"command": "ls\`:                    {"arguments", "not valid JSON"},
		`{"command": "ls", "timeout": NaN}`:   {"arguments", "not valid JSON", "at most 1800"},
		`{"command": "ls"}{"command": "rm"}`:  {"arguments", "more after"},
		`{"command": "ls", "command": "rm"}`:  {"arguments", "same key twice"},
		`["ls"]`:                              {"arguments", "not an object"},
		`null`:                                {"arguments", "not an object"},
		"{\"command\": \"\xff\"}":             {"arguments", "Unicode"},
		`{"command": "\ud800"}`:               {"arguments", "Unicode"},
		`{"command": "\ude00\ud83d"}`:         {"arguments", "Unicode"},
		`"{\"command\": \"\ud800\"}"`:         {"arguments", "Unicode"},
		`"{\"command\": \"\\ud800\\u0041\"}"`: {"arguments", "Unicode"},
	} {
		t.Run(raw, func(t *testing.T) {
			_, r := v.Shell([]byte(raw))
			wantRefusal(t, r, want[0], want[1:]...)
		})
	}
}

func TestRenamedCommandIsNotAlsoMissing(t *testing.T) {
	if _, r := New(defaults).Shell([]byte(`{"cmd": "ls"}`)); strings.Contains(r.Message, "missing") {
		t.Error(r.Message)
	}
}

func TestIgnoredKeysAreNamedAndDoNothing(t *testing.T) {
	v := with(func(o *schema.Options) { o.IgnoreUnknown, o.Jobs = true, false })
	call, r := v.Shell([]byte(`{"command": "ls", "background": true, "timeout_ms": 5000}`))
	if r != nil || call.Background || call.Timeout != nil || len(call.Notes) != 2 || !strings.Contains(call.Notes[1], `"timeout": 5 `) {
		t.Errorf("got %+v, %v", call, r)
	}
	_, r = v.Shell([]byte(`{"cmd": "ls"}`))
	wantRefusal(t, r, "command", `Send "command": "ls" instead`)
}

func TestArgsAreWordsOfTheLastCommand(t *testing.T) {
	v := New(defaults)
	for _, command := range []string{
		"echo", "echo hi\n", "echo hi \r\n", "cd /; ls", "a && b || c | d", "echo hi >out", "X=1 env", "export", "time ls",
		"! grep", "echo '#;' a#b", "# first\nls", "cat <<E\nx\nE\nls", "echo $(a; b)", `echo \;`, "a & b", "f() { :; }; f",
		strings.Repeat("$(a ", 20) + strings.Repeat(")", 20), strings.Repeat("a|", 5000) + "a",
	} {
		want := strings.TrimSpace(command) + ` 'a b' '$HOME' 'x'\''y' ''`
		if call, r := v.Shell(withArgs(command, "a b", "$HOME", "x'y", "")); r != nil || call.Command != want {
			t.Errorf("%.60q gives %.100q, %v", command, call.Command, r)
		}
	}
	for _, command := range []string{
		"echo hi;", "echo hi # x", "# x", "echo hi &", "echo hi &&", "echo hi |", "echo hi >", "echo 'hi", `echo hi\`, "X=1",
		"echo hi; >out", "cat <<E\nx\nE", "(echo hi)", "{ echo hi; }", "time", "!", "echo $(a", "for x in",
		"echo hi\\\r\n#x", "export A # x", "echo \\\r\nX=1",
	} {
		t.Run(command, func(t *testing.T) {
			_, r := v.Shell(withArgs(command, "touch", "ran"))
			wantRefusal(t, r, "args", `into "command"`)
		})
	}
}

func TestVerbatimArgsAreJoinedWithSpaces(t *testing.T) {
	call, r := with(func(o *schema.Options) { o.VerbatimArgs = true }).Shell(withArgs("echo hi;", "a b", "$HOME"))
	if r != nil || call.Command != "echo hi; a b $HOME" {
		t.Errorf("got %q, %v", call.Command, r)
	}
}

func TestLargestCallsAreAccepted(t *testing.T) {
	for _, raw := range [][]byte{
		withArgs(strings.Repeat("x", maxText)),
		withArgs(strings.Repeat("x", script.MaxParsed), "a"),
		withArgs("x", strings.Repeat("'", maxText-2)),
	} {
		if _, r := New(defaults).Shell(raw); r != nil {
			t.Errorf("%d bytes: %s", len(raw), r.Message)
		}
	}
}

// memoryFor returns the bytes that f allocates, with those by which its stack grows.
func memoryFor(f func()) int64 {
	var before, after runtime.MemStats
	done := make(chan struct{})
	runtime.GC()
	go func() {
		defer close(done)
		runtime.ReadMemStats(&before)
		f()
		runtime.ReadMemStats(&after)
	}()
	<-done
	return int64(after.TotalAlloc-before.TotalAlloc) + int64(after.StackInuse) - int64(before.StackInuse)
}

func TestOversizeCallsAreRefused(t *testing.T) {
	var keys strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&keys, `"k%d": 1,`, i)
	}
	long := strings.Repeat("x", maxText)
	for name, c := range map[string]struct{ raw, argument, phrase string }{
		"command":           {string(withArgs(long + "x")), "command", "1 MiB"},
		"args":              {string(withArgs("x", long)), "command", "1 MiB"},
		"command with args": {string(withArgs(long[:script.MaxParsed+1], "a")), "args", "64 KiB"},
		"values":            {string(withArgs("x", make([]string, maxValues)...)), "arguments", "100000 values"},
		"depth":             {strings.Repeat("[", 50_000), "arguments", "not valid JSON"},
		"deep value":        {`{"command":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + "}", "command", "[[[…"},
		"keys":              {"{" + keys.String() + `"command": "x"}`, "k0", "k100"},
		"key":               {`{"command": "x", "` + long + `": 1}`, long[:60], "xxx…"},
		"renamed value":     {`{"cmd": "` + long + `"}`, "cmd", "The right name"},
	} {
		t.Run(name, func(t *testing.T) {
			_, r := New(defaults).Shell([]byte(c.raw))
			wantRefusal(t, r, c.argument, c.phrase)
		})
	}
}

func TestNestingTakesLittleMemory(t *testing.T) {
	v := New(defaults)
	for _, c := range [][2]string{
		{"", "$("}, {"", "("}, {"", "( "}, {"", "{ "}, {"", `"$(`}, {"", "${a:-"}, {"", "<("}, {"", "$(("}, {"", "$["},
		{"", "if "}, {"", "time "}, {"", "f() "}, {"((", "!"}, {"((", "a="}, {"((", "a["}, {"[[ ", "! "}, {"[[ ", "a&&"},
	} {
		t.Run(c[0]+c[1], func(t *testing.T) {
			raw := withArgs((c[0] + strings.Repeat(c[1], script.MaxParsed))[:script.MaxParsed], "a")
			var r *Refusal
			if used := memoryFor(func() { _, r = v.Shell(raw) }); used > 12<<20 {
				t.Errorf("used %d MiB", used>>20)
			}
			wantRefusal(t, r, "args", "too deeply", `into "command"`)
		})
	}
}
