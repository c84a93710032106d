//go:build linux

package run

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/validate"
)

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == keeper.Subcommand {
		if keeper.Main() != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func start(t *testing.T, command string) *Run {
	runner, err := NewRunner(t.Context(), policy.Defaults(), time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(runner.Close)
	r, _, failure := runner.Start(t.Context(), Plan{
		ShellCall: validate.ShellCall{Command: command}, Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")},
		MaxOutput: 1000, StallTime: 0.3, OutlivesStall: true, Limit: outcome.Limit{Seconds: 60}, Session: t.Context(),
	}, nil)
	if failure != nil {
		t.Fatalf("cannot start: %+v", failure)
	}
	return r
}

func TestACommandThatEndsWithinASecondIsNeverSampled(t *testing.T) {
	for range 20 { // A busy machine may make it slower than that.
		r := start(t, "sleep 0.1")
		if o := r.Wait(t.Context()); o.Duration < 1 {
			if r.watcher.timer.Stop() || r.watcher.sampler != nil {
				t.Error("it was sampled, or will be")
			}
			return
		}
	}
	t.Fatal("it never ended in time")
}

func TestAnEndedRunLeavesNoSamplerBehind(t *testing.T) {
	r := start(t, "mkfifo pipe; cat pipe")
	if o := r.Wait(t.Context()); o.Handback != outcome.AtStall {
		t.Errorf("it did not stall: %+v", o)
	}
	r.End(outcome.Timeout)
	stacks := make([]byte, 1<<20)
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		all := string(stacks[:runtime.Stack(stacks, true)])
		if !strings.Contains(all, "run.(*Run)") {
			break
		}
		if time.Since(began) > 15*time.Second {
			t.Fatalf("a goroutine is left:\n%s", all)
		}
	}
	if r.watcher.timer.Stop() {
		t.Error("the timer was still set")
	}
}
