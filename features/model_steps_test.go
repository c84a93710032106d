//go:build linux

package features

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/cucumber/godog"
)

func init() { stepGroups = append(stepGroups, (*world).modelSteps) }

// modelSteps are calls of the tools, in the session that the host last opened or turned to.
func (w *world) modelSteps() steps {
	return steps{
		"the model runs CODE": func(command string) error { return w.callTool("shell", w.arguments(command, "")) },
		"the model runs:":     func(text *godog.DocString) error { return w.callTool("shell", w.arguments(text.Content, "")) },
		"the model runs CODE in the background( on a terminal)?": func(command, terminal string) error {
			return w.callTool("shell", w.arguments(command, fmt.Sprintf(`,"background":true,"tty":%t`, terminal != "")))
		},
		"the model calls (shell|shell_job) with CODE":                                                      w.callTool,
		"the model calls (shell|shell_job) COUNT times with CODE(?:, and each (is stopped|cannot start))?": w.callOften,
		"the model runs CODE in the background until a call fails":                                         w.fill,
		"the call and its job, if any, print CODE":                                                         w.printsInAll,
		"the model runs CODE until the text says CODE":                                                     w.runUntil,
		"the model starts CODE(?: as NAME)?": func(command, name string) error {
			return w.request(name, "shell", w.params(w.arguments(command, "")))
		},
		"the model starts a call of (shell|shell_job) with CODE(?: as NAME)?": func(tool, arguments, name string) error {
			return w.request(name, tool, w.params(arguments))
		},
		"the model (read|stop|wait)s(?: for)? the job": func(action string) error { return w.callJob(action, "") },
		"the model waits for the job to print CODE": func(until string) error {
			return errors.Join(w.callJob("wait", `,"until":`+encode(until)), w.says("does not say", "did not match"))
		},
		"the model writes CODE to the job(?: and waits for CODE)?": func(input, until string) error {
			return w.callJob("write", `,"input":"`+input+`","until":`+encode(until))
		},
		"the model retries with the suggested timeout": func() error {
			return w.callTool("shell", w.arguments(w.values["command"], `,"timeout":{{suggested_timeout}}`))
		},
		"the model makes the call of shell_job that the text proposes": func() error {
			return w.callTool("shell_job", regexp.MustCompile(`\{"action".*?\}`).FindString(w.answer.text))
		},

		"CODE times out( on a terminal)? while NAME is in the state NAME": w.timeOut,
		"CODE ends while its background call is watching":                 w.endEarly,
		"a session's budget runs out during the last of these calls:":     w.spendBudget,
	}
}

func (w *world) arguments(command, more string) string {
	w.values["command"] = command
	return `{"command":` + encode(w.expand(command)) + more + "}"
}

func (w *world) params(arguments string) string {
	return `{"session":"` + w.session + `","arguments":` + arguments + "}"
}

func (w *world) callTool(tool, arguments string) error { return w.call(tool, w.params(arguments)) }

func (w *world) callJob(action, more string) error {
	return w.callTool("shell_job", `{"action":"`+action+`","job":"{{job}}"`+more+"}")
}

func (w *world) callOften(tool string, times int, arguments, ending string) error {
	for range times {
		if err := errors.Join(w.callTool(tool, arguments), w.endsAs(cmp.Or(ending, "succeeds"))); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) fill(command string) error {
	for range 30 {
		if err := w.callTool("shell", w.arguments(command, `,"background":true`)); err != nil || w.answer.code != 0 {
			return err
		}
	}
	return errors.New("none failed")
}

func (w *world) printsInAll(pattern string) error {
	printed := w.values["stdout"]
	if w.answer.result["job"] != nil {
		if err := w.callJob("wait", ""); err != nil {
			return err
		}
		printed += w.values["stdout"]
	}
	return has(printed, pattern)
}

// withEnoughTime repeats an attempt with twice the time while its limit comes too early, as it may on a busy machine.
func withEnoughTime(attempt func(seconds string) error) (err error) {
	for limit := time.Second / 2; limit < patience; limit *= 2 {
		if err = attempt(strconv.FormatFloat(limit.Seconds(), 'f', -1, 64)); !errors.Is(err, errNotYet) {
			break
		}
	}
	return err
}

// timeOut watches the system during the call. So it is not the reply that decides whether the
// command had settled in time, and a reply that misses a settled process fails at once.
func (w *world) timeOut(command, terminal, name, state string) error {
	return withEnoughTime(func(seconds string) error {
		limit, _ := time.ParseDuration(seconds + "s")
		deadline := time.Now().Add(limit) // The helper's own is later.
		more := `,"timeout":` + seconds
		if terminal != "" {
			more += `,"tty":true`
		}
		if err := w.request("", "shell", w.params(w.arguments(command, more))); err != nil {
			return err
		}
		settled := w.settlesBy(deadline, name, state)
		if err := errors.Join(w.endsAs("is stopped"), w.resultHas(`{"cause":"timeout"}`)); err != nil {
			return err
		}
		if !settled {
			return fmt.Errorf("%w: no %s had settled after %s s, and the text is %q", errNotYet, name, seconds, w.answer.text)
		}
		// The helper gives up its look after 0.25 s, which a busy machine with many processes can use up.
		if took, _ := w.answer.result["duration"].(float64); w.answer.result["processes"] == nil && took > limit.Seconds()+0.25 {
			return fmt.Errorf("%w: the look at the tree ran out of time", errNotYet)
		}
		return w.resultHas(fmt.Sprintf(`{"processes":[{"name":%q,"state":%q}]}`, name, state))
	})
}

// endEarly repeats the call until the machine is quick enough for the 0.2 s that it watches.
func (w *world) endEarly(command string) error {
	return retry(func() error {
		if err := w.callTool("shell", w.arguments(command, `,"background":true`)); err != nil || w.answer.result["cause"] != "running" {
			return err
		}
		if seconds, _ := w.answer.result["duration"].(float64); seconds < 0.2 {
			return fmt.Errorf("it became a job after only %v s", seconds)
		}
		return cmp.Or(w.callJob("stop", ""), fmt.Errorf("%w: it became a job", errNotYet))
	})
}

// runUntil repeats a command while its text lacks words that depend on something else's progress.
func (w *world) runUntil(command, words string) error {
	return retry(func() error {
		if err := cmp.Or(w.callTool("shell", w.arguments(command, "")), w.endsAs("succeeds")); err != nil {
			return err
		}
		if err := w.says("says", words); err != nil {
			return fmt.Errorf("%w: %w", errNotYet, err)
		}
		return nil
	})
}

// spendBudget needs the last call to show some output.
func (w *world) spendBudget(calls *godog.Table) error {
	return withEnoughTime(func(seconds string) error {
		if err := w.openSession("spent", `{"budget":`+seconds+"}"); err != nil {
			return err
		}
		for _, row := range calls.Rows {
			if err := w.callTool(row.Cells[0].Value, row.Cells[1].Value); err != nil {
				return err
			}
		}
		tooLate := w.endsAs("cannot start") == nil && w.says("says", "budget is spent") == nil
		if tooLate || w.resultHas(`{"cause":"budget","stdout":""}`) == nil {
			return fmt.Errorf("%w: the text is %q", errNotYet, w.answer.text)
		}
		return w.resultHas(`{"cause":"budget","stdout":"…"}`)
	})
}
