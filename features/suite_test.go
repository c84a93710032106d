//go:build linux

// Package features runs the scenarios in this folder against the built binary.
package features

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cucumber/godog"
)

var (
	paths       = flag.String("features", ".", "feature files to run, with commas between; FILE:LINE picks a scenario")
	concurrency = flag.Int("scenarios", 12, "how many scenarios run at once")
	confined    = flag.Bool("sandbox", false, "run the helper in a sandbox, and leave out the scenarios marked @no-sandbox")
	extra       = flag.Bool("extra", false, "run just the scenarios marked @heavy or @needs-PROGRAM, and fail if one cannot run")
)

func TestFeatures(t *testing.T) {
	bin := install(t)
	files := strings.Split(*paths, ",")
	var ran atomic.Int32
	status := godog.TestSuite{
		Options: &godog.Options{
			Format: "progress", NoColors: true, Strict: true, TestingT: t,
			Paths: files, Concurrency: *concurrency, Tags: choose(t, bin, files),
		},
		ScenarioInitializer: func(sc *godog.ScenarioContext) {
			w := &world{bin: bin}
			sc.Before(func(ctx context.Context, _ *godog.Scenario) (context.Context, error) {
				ran.Add(1)
				return ctx, w.setUp()
			})
			sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
				return ctx, w.tearDown()
			})
			for _, group := range stepGroups {
				for phrase, step := range group(w) {
					sc.Step(compiled(phrase), step)
				}
			}
		},
	}.Run()
	if status != 0 || ran.Load() == 0 {
		t.Fatalf("%d scenarios ran, with status %d", ran.Load(), status)
	}
}

// steps maps phrases to what they do. A phrase is a regular expression with slots.
type steps map[string]any

// stepGroups lists every group of steps. A step file adds its own in an init function.
var stepGroups []func(*world) steps

var slots = strings.NewReplacer("CODE", "`([^`]*)`", "NAME", `"([^"]*)"`, "COUNT", `(-?\d+)`)

var patterns sync.Map

// compiled keeps each phrase's pattern, since every scenario registers all the steps anew.
func compiled(phrase string) any {
	pattern, known := patterns.Load(phrase)
	if !known {
		pattern = regexp.MustCompile("(?s)^" + slots.Replace(phrase) + "$")
		patterns.Store(phrase, pattern)
	}
	return pattern
}

// install returns a folder for the front of PATH, with shellhelper and python3 in it.
func install(t *testing.T) string {
	bin := t.TempDir()
	binary := os.Getenv("SHELLHELPER_BINARY")
	if binary == "" {
		binary = filepath.Join(t.TempDir(), "shellhelper")
		build := exec.Command("go", "build", "-o", binary, "../cmd/shellhelper")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if output, err := build.CombinedOutput(); err != nil {
			t.Fatalf("cannot build: %v\n%s", err, output)
		}
	}
	// A version manager's shim would add processes of its own, and may need the real home folder.
	python, err := exec.Command("python3", "-c", "import os, sys; print(os.path.realpath(sys.executable), end='')").Output()
	if err != nil {
		t.Fatalf("cannot run python3: %v", err)
	}
	for name, target := range map[string]string{"shellhelper": absolute(binary), "python3": string(python)} {
		if err := os.Symlink(target, filepath.Join(bin, name)); err != nil {
			t.Fatal(err)
		}
	}
	return bin
}

func absolute(path string) string {
	path, _ = filepath.Abs(path)
	return path
}
