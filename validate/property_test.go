package validate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"shellhelper/internal/script"
	"shellhelper/schema"
)

// validators has one for each mix of the options that change what is accepted.
func validators() (all []*Validator) {
	for bits := range 32 {
		all = append(all, with(func(o *schema.Options) {
			o.Clamp, o.AllowUnlimited, o.VerbatimArgs = bits&1 > 0, bits&2 > 0, bits&4 > 0
			o.IgnoreUnknown, o.Jobs = bits&8 > 0, bits&16 == 0
		}))
	}
	return all
}

// checkAny holds what must be true of any arguments, and reports whether shell took them.
func checkAny(t *testing.T, v *Validator, raw []byte) bool {
	call, refusal := v.Shell(raw)
	job, jobRefusal := v.Job(raw)
	for _, r := range []*Refusal{refusal, jobRefusal} {
		if r != nil && (!utf8.ValidString(r.Message) || strings.ContainsAny(r.Message, "\x00\x1b") ||
			utf8.RuneCountInString(r.Message) > 1500 || !strings.HasPrefix(r.Message, "Refused; nothing ran.\n")) {
			t.Fatalf("%q gets the message %q", raw, r.Message)
		}
	}
	for _, s := range []*float64{call.Timeout, job.Timeout} {
		if s != nil && (*s < 0 || *s == 0 && !v.options.AllowUnlimited || *s > v.options.MaxTimeout && !v.options.Clamp) {
			t.Fatalf("%q gets the timeout %v", raw, *s)
		}
	}
	if jobRefusal == nil && job.Action != "list" && job.Job == "" {
		t.Fatalf("%q names no job", raw)
	}
	object := strings.TrimSpace(string(raw))
	if strings.HasPrefix(object, `"`) {
		_ = json.Unmarshal([]byte(object), &object)
	} else if utf8.Valid(raw) {
		if again, r := v.Shell([]byte(encode(object))); !reflect.DeepEqual(again, call) || !reflect.DeepEqual(r, refusal) {
			t.Fatalf("%q gives %+v, %v, but as text %+v, %v", raw, call, refusal, again, r)
		}
	}
	if refusal == nil {
		checkAccepted(t, v, strings.TrimSpace(object), call)
	}
	return refusal == nil
}

// checkAccepted holds a call against a second reading of its JSON.
func checkAccepted(t *testing.T, v *Validator, object string, call ShellCall) {
	var sent map[string]json.RawMessage
	var command string
	if json.Unmarshal([]byte(object), &sent) != nil || json.Unmarshal(sent["command"], &command) != nil {
		t.Fatalf("%q was accepted", object)
	}
	asSent := call.Command == command || len(call.Args) > 0 && strings.HasPrefix(call.Command, script.TrimEnd(command))
	if !asSent || strings.TrimSpace(command) == "" || strings.Contains(call.Command+call.Cwd, "\x00") {
		t.Fatalf("%q runs %q", object, call.Command)
	}
	for key, value := range sent {
		known := key == "description" || v.schemas[schema.Shell].Properties[key] != nil
		if string(value) != "null" && (!known && call.Notes == nil || key == "timeout" && call.Timeout == nil) {
			t.Fatalf("%q lost %q in silence", object, key)
		}
	}
}

func pick(r *rand.Rand, from ...string) string { return from[r.IntN(len(from))] }

func TestRandomArguments(t *testing.T) {
	r, all, taken := rand.New(rand.NewPCG(1, 1)), validators(), 0
	for range 5000 {
		members := []string{pick(r, `"command": "ls"`, `"command": "a;"`, `"action": "wait", "job": "j"`, `"cmd": "ls"`)}
		for range r.IntN(3) {
			members = append(members, fmt.Sprintf("%q: %s",
				pick(r, "timeout", "timeout", "args", "cwd", "tty", "until", "command", "timeout_ms", "description", "a/b"),
				pick(r, "null", "true", `"5"`, `"\u001b"`, `"\ud800"`, `["a", ""]`, `["\u0000"]`, "{}", "0", "1800",
					fmt.Sprintf("%de%d", r.IntN(40)-9, r.IntN(8)-4), fmt.Sprintf("%de%d", r.IntN(4)-1, r.Int32()-1<<30))))
		}
		raw := []byte("{" + strings.Join(members, ", ") + "}")
		if r.IntN(10) == 0 {
			raw[r.IntN(len(raw))] = byte(r.Uint32())
		}
		if checkAny(t, all[r.IntN(len(all))], raw) {
			taken++
		}
	}
	if taken < 500 || taken > 4500 {
		t.Errorf("%d of 5000 were accepted, so one side is barely tried", taken)
	}
}

// Bash is the judge here: wherever the validator lets args through, they arrive as they were sent.
func TestRandomArgsArriveAsWords(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip(err)
	}
	const show = `p() { printf '[%s]' "$@"; }; command_not_found_handle() { p "$@"; }; PATH=/dev/null` + "\n"
	r, v := rand.New(rand.NewPCG(2, 2)), New(defaults)
	for ran := 0; ran < 200; {
		command, args := "p ", []string{"", ""}
		for range r.IntN(6) {
			command += pick(r, " ", "p", "p", ";", "\n", "\r\n", "#", " #", `\`, "\\\n", "'", `"`, " &&p", "X=1", "$(p)", "<<p\np\n")
			args[r.IntN(2)] += pick(r, " ", "'", `"`, `\`, "\n", "$X", "`p`", "*", "#", ";p", "é", "~", "!")
		}
		call, refusal := v.Shell(withArgs(command, args...))
		if refusal != nil {
			continue
		}
		ran++
		out, _ := exec.Command("bash", "-c", show+call.Command).Output()
		if want := "][" + args[0] + "][" + args[1] + "]"; !strings.HasSuffix("]"+string(out), want) {
			t.Errorf("%q with %q printed %q", command, args, out)
		}
	}
}

func FuzzValidator(f *testing.F) {
	for i, seed := range []string{
		`{"command": "a | b $(c) <<E\nx\nE\nd", "args": ["x'y", ""], "cwd": "/", "tty": true}`,
		`{"command": "ls", "timeout": 1e-400, "description": "\ud83d\ude00"}`,
		`"{\"command\": \"ls\", \"timeout\": 180000}"`,
		`{"cmd": "ls", "timeout_ms": "5s"}`,
		`{"action": "write", "job": "j", "input": "y\n", "until": "^(a|b){2,}$", "timeout": 0}`,
		`{"command": "if [[ a =~ (b) ]]; then x=(${y:-$((1+2))}); fi; export", "args": ["a"]}`,
	} {
		f.Add([]byte(seed), uint8(i/2))
	}
	all := validators()
	f.Fuzz(func(t *testing.T, raw []byte, options uint8) { checkAny(t, all[int(options)%len(all)], raw) })
}
