//go:build linux

package watch

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"shellhelper/internal/keeper"
	"shellhelper/internal/output"
	"shellhelper/internal/scratch"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
	"shellhelper/internal/tree"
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

func start(t *testing.T, command string) *Watcher {
	folder := scratch.New()
	pool := tree.NewPool(tree.Options{SpareTime: time.Minute, Scratch: folder})
	t.Cleanup(pool.Close)
	started, failure := pool.Start(t.Context(), tree.Command{
		Path: "/bin/sh", Dir: t.TempDir(), Env: []string{"PATH=" + os.Getenv("PATH")},
		Script: func(string) script.Script { return script.Program([]string{"sh", "-c", command}) },
	})
	if failure != nil {
		t.Fatalf("cannot start: %+v", failure)
	}
	t.Cleanup(started.Close)
	out, _ := output.NewStore(folder, 0).Open(output.Source{Stdout: started.Stdout, Stderr: started.Stderr}, output.Options{Limit: 100}, nil)
	return Start(Subject{Tree: started, Output: out, Mask: secret.Set{}.Mask}, Options{StallTime: 0.3})
}

func TestACommandThatEndsWithinASecondIsNeverSampled(t *testing.T) {
	for range 20 { // A busy machine may make it slower than that.
		inTime := false
		t.Run("try", func(t *testing.T) {
			w := start(t, "sleep 0.1")
			<-w.Tree.Empty
			w.Stop()
			if inTime = time.Since(w.began) < firstSample; inTime && (w.timer.Stop() || w.sampler != nil) {
				t.Error("it was sampled, or will be")
			}
		})
		if inTime {
			return
		}
	}
	t.Fatal("it never ended in time")
}

func TestAnEndedTreeLeavesNoSamplerBehind(t *testing.T) {
	w := start(t, "mkfifo pipe; cat pipe")
	select {
	case <-w.Stalled():
	case <-time.After(30 * time.Second):
		t.Error("it did not stall")
	}
	w.Tree.End(true)
	w.Stop()
	stacks := make([]byte, 1<<20)
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		all := string(stacks[:runtime.Stack(stacks, true)])
		if !strings.Contains(all, "watch.(*Watcher)") {
			break
		}
		if time.Since(began) > 15*time.Second {
			t.Fatalf("a goroutine is left:\n%s", all)
		}
	}
	if w.timer.Stop() {
		t.Error("the timer was still set")
	}
}
