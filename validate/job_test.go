package validate

import (
	"reflect"
	"strings"
	"testing"

	"shellhelper/schema"
)

func TestAcceptedJobCalls(t *testing.T) {
	for raw, want := range map[string]JobCall{
		`{"action": "list"}`: {Action: "list"},
		`{"action": "read", "job": "j", "input": "", "until": "", "timeout": null}`: {Action: "read", Job: "j"},
		`{"action": "stop", "job": "j"}`:                                            {Action: "stop", Job: "j"},
		`{"action": "wait", "job": "j", "timeout": 9}`:                              {Action: "wait", Job: "j", Common: Common{Timeout: new(9.0)}},
		`{"action": "write", "job": "j", "input": "\u0000"}`:                        {Action: "write", Job: "j", Input: "\x00"},
	} {
		if got, r := New(defaults).Job([]byte(raw)); r != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v, %v; want %+v", raw, got, r, want)
		}
	}
}

func TestUntilMatchesAtEachLine(t *testing.T) {
	call, r := New(defaults).Job([]byte(`{"action": "write", "job": "j", "input": "x", "until": "^re.{1,1000}y$"}`))
	if r != nil || !call.Until.MatchString("a\nready\nb") || call.Until.MatchString("already") {
		t.Errorf("got %+v, %v", call, r)
	}
}

func TestRefusedJobCalls(t *testing.T) {
	const wait, write = `{"action": "wait", "job": "j", "until": "`, `{"action": "write", "job": "j", "input": "`
	for raw, want := range map[string][]string{
		`{}`:                                          {"action", `{"action": "list"}`},
		`{`:                                           {"arguments", `{"action": "list"}`},
		`{"action": "kill"}`:                          {"action", "list, read, wait, write and stop"},
		`{"action": 1e999999999}`:                     {"action", "one of"},
		`{"action": "read"}`:                          {"job", "is missing"},
		`{"action": "read", "job": 1}`:                {"job", "a string"},
		`{"action": "read", "job_id": "j"}`:           {"job_id", `Send "job": "j" instead`},
		`{"action": "write", "job": "j"}`:             {"input", "is missing"},
		`{"action": "list", "input": "y"}`:            {"input", "only for"},
		`{"action": "list", "until": "y"}`:            {"until", "only for"},
		write + strings.Repeat("x", maxText+1) + `"}`: {"input", "1 MiB"},
		wait + `(?=x)"}`:                              {"until", "RE2"},
		wait + `*x"}`:                                 {"until", "RE2"},
		wait + strings.Repeat("é", maxPattern+1) + `"}`:        {"until", "1000 characters"},
		wait + "(" + strings.Repeat("x", 990) + `){1000}"}`:    {"until", "repeats too much"},
		wait + "(" + strings.Repeat("[xy]", 200) + `){999,}"}`: {"until", "repeats too much"},
	} {
		t.Run(show(raw), func(t *testing.T) {
			_, r := New(defaults).Job([]byte(raw))
			wantRefusal(t, r, want[0], want[1:]...)
		})
	}
}

func TestWithoutJobs(t *testing.T) {
	v := with(func(o *schema.Options) { o.Jobs = false })
	_, r := v.Job([]byte(`{"action": "list"}`))
	wantRefusal(t, r, "action", "not available")
	_, r = v.Shell([]byte(`{"command": "ls", "background": true}`))
	wantRefusal(t, r, "background", "Its arguments are args, command, cwd, timeout.")
}
