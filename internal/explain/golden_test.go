package explain

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"shellhelper/internal/outcome"
	"shellhelper/schema"
	"shellhelper/validate"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A variant is a caller with other levers than the defaults.
type variant struct {
	name   string
	levers Levers
}

var (
	jobsOff   = variant{"with jobs off", Levers{Ceiling: 1800, JobTime: 14400}}
	unlimited = variant{"with 0 allowed", Levers{Ceiling: 1800, Jobs: true, JobTime: 14400, Unlimited: true}}
	approver  = variant{"with an approver", Levers{Ceiling: 1800, Jobs: true, JobTime: 14400, Escalate: true}}
)

// render lists the messages under the default levers, each followed by the lines that only a variant has.
func render(catalogue func(Levers) []message, variants ...variant) string {
	var blocks []string
	for _, m := range catalogue(defaults) {
		blocks = append(blocks, fmt.Sprintf("=== %.70s\n%s", m.situation, endLine(m.text)))
	}
	for _, v := range variants {
		for i, m := range catalogue(v.levers) {
			for line := range strings.Lines(endLine(m.text)) {
				if !strings.Contains(strings.Join(blocks, ""), line) {
					blocks[i] += "--- " + v.name + "\n" + line
				}
			}
		}
	}
	return strings.Join(blocks, "\n")
}

func underOtherOptions(l Levers) []message {
	v := validate.New(schema.Options{MaxTimeout: l.Ceiling, AllowUnlimited: true, IgnoreUnknown: true})
	ignored, _ := v.Shell([]byte(`{"command": "ls", "timeout_ms": 5000}`))
	return []message{
		{"a bad timeout, with 0 allowed", refuse(v, `{"command": "ls", "timeout": -1}`).Message},
		note("an unknown key, where those are ignored", ignored.Notes...),
	}
}

// onWindows holds each message that differs there, under PowerShell.
func onWindows(l Levers) (all []message) {
	l.PowerShell, l.NoTerminal = true, true
	v := validate.New(schema.Options{MaxTimeout: l.Ceiling, Jobs: true, Language: "legacy-powershell", NoTerminal: true})
	for _, arguments := range []string{
		`{}`, `{"command": "a", "args": "b"}`, `{"command": "\u0000"}`, `{"command": "\ud800"}`, `{"command": "a", "tty": true}`,
		`{"command": "a # b", "args": ["c"]}`, `{"command": "git", "args": ["a\"b"]}`,
	} {
		all = append(all, message{arguments, refuse(v, arguments).Message})
	}
	printed := func(text string) facts {
		return facts{PowerShell: true, Stdout: outcome.Stream{Head: text, Bytes: int64(len(text))}}
	}
	return append(all,
		call("another encoding", exited(0, printed("one caf\xe9 in a line of text\n")), l),
		call("binary output", exited(0, printed(strings.Repeat("\x01", 20))), l),
		call("a prompt", exited(1, printed("PowerShell is in NonInteractive mode.")), l),
		call("deaf to Ctrl-C", stoppedBy(outcome.Idle, facts{Ending: outcome.Ending{Terminated: true}}), l),
		message{"no input to write to", NoInput("job-1", l)},
		message{"a shell that quit", ShellQuit(exited(1, printed("")))},
		note("state that was not kept", StateNotKept(exited(1, printed("")), `C:\work`)),
		note("with jobs off", inBackground(Levers{PowerShell: true})),
	)
}

func TestGolden(t *testing.T) {
	for name, got := range map[string]string{
		"exits":     render(exits, jobsOff),
		"timeouts":  render(timeouts, jobsOff),
		"dead-ends": render(deadEnds, jobsOff, unlimited),
		"failures":  render(failures, jobsOff, approver),
		"windows":   render(onWindows),
		"jobs":      render(jobs),
		"masks":     render(masks),
		"refusals":  render(refusals, jobsOff) + "\n" + render(underOtherOptions),
	} {
		path := "testdata/" + name + ".golden"
		if *update {
			if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("%s differs: run go test ./internal/explain -update, and read the diff", path)
		}
	}
}
