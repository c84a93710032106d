//go:build linux

package features

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/cucumber/godog"
	"golang.org/x/sys/unix"
)

func init() { stepGroups = append(stepGroups, (*world).operatorSteps) }

// operatorSteps set the helper up, and work in the workspace from outside it.
func (w *world) operatorSteps() steps {
	return steps{
		"the settings CODE":             func(flags string) { w.flags += " " + flags },
		"the helper is started as CODE": func(script string) { w.launch = script },
		"a file NAME with:": func(name string, text *godog.DocString) error {
			return os.WriteFile(w.path(name), []byte(text.Content+"\n"), 0o644)
		},
		"the operator runs CODE":    w.operate,
		"the operator has run CODE": w.check,
		"the check CODE passes":     w.check,
		"the gate is opened":        w.openGate,
		"the file NAME appears": func(name string) error {
			return eventually(func() error {
				_, err := os.Stat(w.path(name))
				return err
			})
		},
		"the file NAME has these lines, in order:": w.hasLines,
		"soon the check CODE passes": func(script string) error {
			return eventually(func() error { return w.check(script) })
		},
		"the model starts CODE COUNT times": func(command string, times int) error {
			return w.startOften("shell", w.params(w.arguments(command, "")), times)
		},
		"the host starts NAME with CODE COUNT times": w.startOften,
		"COUNT calls are answered with CODE":         w.awaitLatest,
	}
}

func (w *world) startOften(method, params string, times int) error {
	for range times {
		if err := w.request("", method, params); err != nil {
			return err
		}
	}
	return nil
}

// awaitLatest checks the answers to the latest requests.
func (w *world) awaitLatest(count int, pattern string) error {
	for id := w.requests - count + 1; id <= w.requests; id++ {
		if err := w.awaitID(strconv.Itoa(id)); err != nil {
			return err
		}
		if err := w.resultHas(pattern); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) path(name string) string {
	if name = w.expand(name); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.work, name)
}

// run gives what a script did in the form of a reply, so that the same steps can check it.
func (w *world) run(script string) (*reply, error) {
	var stdout, stderr strings.Builder
	cmd := w.command(script)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, patience
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	limit := time.AfterFunc(patience, w.killLeftovers)
	_ = cmd.Wait()
	r := &reply{text: stdout.String() + stderr.String(), result: map[string]any{
		"stdout": stdout.String(), "stderr": stderr.String(), "exit_code": float64(cmd.ProcessState.ExitCode()),
	}}
	var parsed any
	if json.Unmarshal([]byte(stdout.String()), &parsed) == nil {
		r.result["json"] = parsed
	}
	return r, expect(limit.Stop() && !strings.Contains(r.text, "DATA RACE"), "it hung or raced:\n%s", r.text)
}

func (w *world) operate(script string) (err error) {
	w.answer, err = w.run(script)
	return err
}

func (w *world) check(script string) error {
	r, err := w.run(script)
	if err != nil {
		return err
	}
	return has(r.result, `{"exit_code": 0}`)
}

// openGate waits for a command to be in `cat gate`, and lets it go on.
func (w *world) openGate() error {
	return eventually(func() error {
		// The gate opens for an instant, which a cat that is still starting would miss.
		for _, cat := range w.named("cat") {
			if cat.state != "S" {
				return fmt.Errorf("%v is not waiting yet", cat)
			}
		}
		gate, err := os.OpenFile(w.path("gate"), os.O_WRONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			return err
		}
		return gate.Close()
	})
}

func (w *world) hasLines(name string, patterns *godog.DocString) error {
	data, err := os.ReadFile(w.path(name))
	if err != nil {
		return err
	}
	var lines []any
	for line := range strings.Lines(string(data)) {
		var value any
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			return fmt.Errorf("cannot read the line %.200q: %w", line, err)
		}
		lines = append(lines, value)
	}
	return has(lines, "["+strings.ReplaceAll(w.expand(patterns.Content), "\n", ",")+"]")
}
