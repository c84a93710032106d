package explain

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"shellhelper/internal/outcome"
	"shellhelper/internal/terms"
)

// foreignLevers maps the levers of session.open to how many of their units make a second.
var foreignLevers = map[string]float64{
	`{"timeout": "timeout_ms", "unit": "ms", "jobs": false}`: 1000,
	`{"timeout": "timeout_ms", "unit": "ms"}`:                1000,
	`{"timeout": "seconds", "jobs": false}`:                  1,
	`{"timeout": null, "jobs": false}`:                       0,
	`{"timeout": null}`:                                      0,
}

func withTerms(l Levers, param string) Levers {
	var levers terms.Levers
	_ = json.Unmarshal([]byte(param), &levers)
	l.Terms, _ = levers.Terms()
	l.Jobs = l.Jobs && !l.Terms.NoJobs
	return l
}

// foreignRefusals are those that a host which builds our arguments itself can still get.
func foreignRefusals(l Levers) (all []message) {
	const ls = `{"command": "ls", `
	v := validator(l).In(l.Terms)
	for _, arguments := range []string{
		ls + `"timeout": 0.0}`, ls + `"timeout": -1}`, ls + `"timeout": 180000}`, ls + `"timeout": "soon"}`, `{}`, `{"command": " "}`,
		`{"command": 1}`, `{"command": "a\u0000"}`, `{"command": "\ud800"}`,
	} {
		if _, refusal := v.Shell([]byte(arguments)); refusal != nil {
			all = append(all, message{arguments, refusal.Message})
		}
	}
	return all
}

func TestAdviceUnderLeversIsInTheirTermsAndIsAccepted(t *testing.T) {
	for param, perSecond := range foreignLevers {
		for _, ours := range everyLevers() {
			l, tried := withTerms(ours, param), 0
			lacks := `"timeout"|"cwd"|"args"| in args|\{"command"`
			if !l.Jobs {
				lacks += `|(?i:job)|"background"|"tty"`
			}
			if perSecond == 0 {
				lacks += `|a larger|raises|timeout argument`
			}
			forbidden, proposed := regexp.MustCompile(lacks), regexp.MustCompile(`"`+l.Terms.Name()+`": ([-\d.e+]*\d)`)
			for _, m := range slices.Concat(exits(l), timeouts(l), deadEnds(l), failures(l), jobs(l), foreignRefusals(l)) {
				if found := forbidden.FindString(m.text); found != "" {
					t.Errorf("under %s, %q stands in:\n%s", param, found, m.text)
				}
				for _, match := range proposed.FindAllStringSubmatch(m.text, -1) {
					tried++
					amount, _ := strconv.ParseFloat(match[1], 64)
					call := fmt.Sprintf(`{"command": "ls", "timeout": %v}`, amount/perSecond)
					if r := refuse(validator(l), call); r != nil || amount != 0 && amount/perSecond < 1 {
						t.Errorf("under %s and %+v,\n%s\nleads to %s, which gets %v", param, ours, m.text, call, r)
					}
				}
			}
			if (tried > 10) != (perSecond > 0) {
				t.Errorf("under %s, %d timeouts were proposed", param, tried)
			}
		}
	}
}

func TestWithNoTimeoutArgumentTheAdviceIsALog(t *testing.T) {
	l, o := withTerms(defaults, `{"timeout": null, "jobs": false}`), stoppedBy(outcome.Timeout, facts{})
	if text := Notes(Call(o, l)); !strings.Contains(text, `>out.log 2>&1 &`) || Suggestion(o, l) != 0 {
		t.Errorf("%v is suggested, with:\n%s", Suggestion(o, l), text)
	}
}
