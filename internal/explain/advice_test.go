package explain

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

func everyLevers() (all []Levers) {
	for _, ceiling := range []float64{1, 59.5, 200.0 / 3, 1800, 86400} {
		for bits := range 4 {
			all = append(all, Levers{Ceiling: ceiling, Jobs: bits&1 > 0, Unlimited: bits&2 > 0, JobTime: 14400})
		}
	}
	return all
}

// proposal matches a whole call, or one argument with its value.
var proposal = regexp.MustCompile(`\{"[^}]*\}|"(\w+)": (true|false|"[^"]*"|[-\d.e+]*\d)`)

// corrected returns each call that text proposes in place of sent, whose argument blamed was at fault.
func corrected(text, sent, blamed string) (calls []string) {
	for _, match := range proposal.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			calls = append(calls, match[0])
			continue
		}
		var arguments map[string]json.RawMessage
		_ = json.Unmarshal([]byte(sent), &arguments)
		if match[1] != "action" { // another action keeps what the first could not take
			delete(arguments, blamed)
		}
		arguments[match[1]] = json.RawMessage(match[2])
		call, _ := json.Marshal(arguments)
		calls = append(calls, string(call))
	}
	return calls
}

func TestEveryProposedCallIsAccepted(t *testing.T) {
	for _, l := range everyLevers() {
		v, tried := validator(l), 0
		try := func(text, sent, blamed string) {
			for _, call := range corrected(text, sent, blamed) {
				tried++
				if r := refuse(v, call); r != nil {
					t.Errorf("under %+v,\n%s\nproposes %s, which gets:\n%s", l, text, call, r.Message)
				}
			}
		}
		for _, m := range slices.Concat(exits(l), timeouts(l), deadEnds(l), failures(l), jobs(l)) {
			try(m.text, `{"command": "make"}`, "")
		}
		for _, m := range refusals(l) {
			if proposal.MatchString(m.text) {
				try(m.text, m.situation, refuse(v, m.situation).Argument)
			}
		}
		if tried < 30 {
			t.Errorf("under %+v, only %d proposals were found", l, tried)
		}
	}
}

func TestMessagesNameOnlyLeversThatTheCallerHas(t *testing.T) {
	never := func(l Levers, messages []message, pattern string) {
		t.Helper()
		for _, m := range messages {
			if found := regexp.MustCompile(pattern).FindString(m.text); found != "" {
				t.Errorf("under %+v, %q stands in:\n%s", l, found, m.text)
			}
		}
	}
	operators := `(?i)config|setting`
	for _, setting := range policy.Defaults().All {
		if strings.Contains(setting.Name, "_") {
			operators += "|" + setting.Name + "|" + setting.Flag()
		}
	}
	for _, l := range everyLevers() {
		ours := slices.Concat(exits(l), timeouts(l), deadEnds(l), failures(l), jobs(l))
		never(l, ours, operators)
		never(l, deadEnds(l), `"timeout": [1-9]|retry with a larger|raises`)
		if !l.Jobs {
			never(l, ours, `(?i)job|"background"|tty`)
		}
		if !l.Unlimited {
			never(l, ours, `"timeout": 0\b[^.]|for no limit`)
		}
		if l.JobTime <= l.Ceiling {
			never(l, deadEnds(l)[:1], "background")
		}
	}
	never(defaults, refusals(defaults), operators)
}

func TestFiveMinuteBuildSucceedsByTheThirdTry(t *testing.T) {
	const build = 300
	for _, ceiling := range []float64{301, 600, 1800, 86400} {
		l, tries := Levers{Ceiling: ceiling}, 1
		for limit := 1.0; limit <= build && tries <= 3; tries++ {
			o := facts{Cause: outcome.Timeout, Limit: outcome.Limit{Seconds: limit, Source: "call"}}
			limit, _ = strconv.ParseFloat(proposal.FindStringSubmatch(Notes(Call(o, l)))[2], 64)
			if limit != Suggestion(o, l) || limit > ceiling {
				t.Errorf("the text offers %v and the field %v, under a ceiling of %v", limit, Suggestion(o, l), ceiling)
			}
		}
		if tries > 3 {
			t.Errorf("three tries are not enough under a ceiling of %v", ceiling)
		}
	}
}

func TestNoSuggestionWhereMoreTimeChangesNothing(t *testing.T) {
	for _, o := range []facts{
		stoppedBy(outcome.Idle, facts{}), stoppedBy(outcome.Budget, facts{}), exited(124, facts{}),
		stoppedBy(outcome.Timeout, facts{Job: "j"}), stoppedBy(outcome.Timeout, facts{Limit: outcome.Limit{Seconds: 1800}}),
	} {
		if next := Suggestion(o, defaults); next != 0 {
			t.Errorf("%v is suggested for %+v", next, o)
		}
	}
}

func TestTimeoutInTheCommandIsNoticed(t *testing.T) {
	for command, want := range map[string]bool{
		"timeout 120 make": true, "cd x&&/usr/bin/timeout -s KILL -k 5 2m make": true, "gtimeout $T make": true,
		"make 'timeout' '120'": true, "make timeout=120": true, "make 'timeout 120'": true,
		"pytest --timeout 120": false, "curl --connect-timeout 5 x": false, "grep timeout log": false, "./timeout.sh 5": false,
	} {
		text := Notes(Call(stoppedBy(outcome.Timeout, facts{Command: command}), defaults))
		if strings.Contains(text, "only the timeout argument") != want {
			t.Errorf("%s gets:\n%s", command, text)
		}
	}
}

func TestTimeoutNotesStayShortAndEndWithTheLargerTimeout(t *testing.T) {
	for _, m := range timeouts(defaults) {
		notes := regexp.MustCompile(`(?m)^([^[]|\["pytest" was at).*\n`).ReplaceAllString(m.text, "") // Output and stacks are left out.
		if size := len([]rune(notes)); size > 600 && m.situation != "a lock" || size > 660 {
			t.Errorf("%s takes %d characters", m.situation, size)
		}
		if retry := strings.Index(notes, `"timeout": 60`); retry < 0 || retry < strings.Index(notes, "will not help") {
			t.Errorf("%s gets:\n%s", m.situation, notes)
		}
	}
}

func TestOnlyAClosedWaitIsToldThatTimeWillNotHelp(t *testing.T) {
	for _, verdict := range []outcome.Verdict{outcome.Serving, outcome.Watching, outcome.Prompt, outcome.Blocked} {
		for obstacle := outcome.Lock; obstacle <= outcome.AfterSummary; obstacle++ {
			d := stuck(verdict, obstacle, "make", "80")
			d.Timed = true
			for _, d.Closed = range []bool{false, verdict == outcome.Blocked} {
				live, ended := Notes(Job(facts{Cause: outcome.Running, Diagnosis: d}, defaults)), Notes(Call(stoppedBy(outcome.Timeout, facts{Diagnosis: d}), defaults))
				offersWait := strings.Contains(live, "wait for the job") || strings.Contains(live, `"action": "wait"`)
				if offersWait == d.Closed || strings.Contains(live, "will not") != d.Closed || strings.Contains(ended, "will not") != d.Closed {
					t.Errorf("%+v gets:\n%s%s", d, live, ended)
				}
			}
		}
	}
}

func TestALongCommandLineLosesItsFoldersFirst(t *testing.T) {
	for command, want := range map[string]string{
		"/bin/sh /app/run": `"/bin/sh /app/run"`,
		"/home/me/app/.venv/bin/python /home/me/app/.venv/bin/pytest -q /app/tests": `"…/python …/pytest -q /app/tests"`,
		"node /home/me/app/node_modules/.bin/vite --host 127.0.0.1":                 `"node …/vite --host 127.0.0.1"`,
		"/bin/" + strings.Repeat("x", 60):                                           `"…/` + strings.Repeat("x", 48) + `…"`,
	} {
		if got := quoteProcess(command); got != want {
			t.Errorf("%s became %s, not %s", command, got, want)
		}
	}
}
