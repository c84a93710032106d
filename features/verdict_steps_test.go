//go:build linux

package features

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

func init() { stepGroups = append(stepGroups, (*world).verdictSteps) }

// verdictSteps run commands that make the file "ready" once their start-up is over.
func (w *world) verdictSteps() steps {
	return steps{
		"the Go module is built": w.buildGoModule,
		"CODE times out( on a terminal)? long after it is (ready|idle)": w.timeOutLongAfter,
		"the model stops a job of CODE once it is (ready|idle)": func(command, state string) error {
			if err := cmp.Or(w.callTool("shell", w.arguments(command, `,"background":true`)), w.endsAs("succeeds")); err != nil {
				return err
			}
			if !w.reaches(state, time.Now().Add(2*patience)) {
				return fmt.Errorf("it never was %s", state)
			}
			return w.callJob("stop", "")
		},
		"neither the text nor the output has CODE": func(words string) error {
			all := w.answer.text + w.values["stdout"] + w.values["stderr"]
			found := func(word string) bool { return strings.Contains(all, word) }
			return expect(!slices.ContainsFunc(strings.Split(words, ", "), found), "they are %.3000q", all)
		},
		"the text is under COUNT characters": func(limit int) error {
			return expect(len(w.answer.text) < limit, "it has %d: %q", len(w.answer.text), w.answer.text)
		},
	}
}

// goBuilds lets one scenario compile the standard library, and the others find it in the cache.
var goBuilds sync.Mutex

// buildGoModule fills the tester's own build cache, and lets the scenario use it. That can take longer than patience.
func (w *world) buildGoModule() error {
	goBuilds.Lock()
	defer goBuilds.Unlock()
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	env := "env CGO_ENABLED=0 GOCACHE='" + strings.TrimSpace(string(cache)) + "'"
	w.wrap(env)
	output, err := w.command("go telemetry off && go mod init example.test/it && " + env + " go test -run None").CombinedOutput()
	return expect(err == nil, "cannot build: %s", output)
}

// reaches reports whether the command was ready before deadline, and for "idle", had then stopped running.
func (w *world) reaches(state string, deadline time.Time) bool {
	var before []process
	for ; ; time.Sleep(50 * time.Millisecond) {
		_, err := os.Stat(w.path("ready"))
		now := slices.DeleteFunc(w.processes(), process.isNoCommand)
		running := slices.ContainsFunc(now, func(p process) bool { return p.state == "R" || p.state == "D" })
		if time.Now().After(deadline) {
			return false
		}
		if err == nil && (state == "ready" || !running && slices.Equal(now, before)) {
			return true
		}
		before = now
	}
}

// timeOutLongAfter doubles the timeout until the command reaches state in the first third of it. The
// reply has no say in that, so a wrong verdict is never tried again.
func (w *world) timeOutLongAfter(command, terminal, state string) error {
	for limit := 3 * time.Second; limit < 2*patience; limit *= 2 {
		_ = os.Remove(w.path("ready"))
		began, more := time.Now(), fmt.Sprintf(`,"timeout":%g,"tty":%t`, limit.Seconds(), terminal != "")
		if err := w.request("", "shell", w.params(w.arguments(command, more))); err != nil {
			return err
		}
		inTime := w.reaches(state, began.Add(limit/3))
		time.Sleep(time.Until(began.Add(limit))) // Patience for the answer counts from the deadline.
		if err := errors.Join(w.endsAs("is stopped"), w.resultHas(`{"cause":"timeout"}`)); err != nil || inTime {
			return err
		}
	}
	return fmt.Errorf("it never was %s in time, and the text is %q", state, w.answer.text)
}
