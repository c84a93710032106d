//go:build linux

package features

import (
	"cmp"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"
)

// probes holds the checks of programs for which a name on PATH is not the test.
var probes = map[string]string{
	"qemu": "command -v qemu-$(uname -m)",
	// Containers and some distributions have the program, but deny namespaces.
	"unshare": "unshare --map-root-user true && unshare $(test $(id -u) = 0 || echo --map-root-user) --mount mount -t tmpfs tmpfs /proc",
}

// choose returns godog's filter for the scenarios that can run here, and names those that it skips.
func choose(t *testing.T, bin string, files []string) string {
	leftOut, wanted := unfit(t, bin), []string(nil)
	scenarios := tagged(t, files)
	for _, tag := range slices.Sorted(maps.Keys(scenarios)) {
		if tag == "@heavy" || strings.HasPrefix(tag, "@needs-") {
			wanted = append(wanted, tag)
		}
		why := whySkipped(tag)
		if why == "" {
			continue
		}
		leftOut = append(leftOut, "~"+tag)
		for _, name := range scenarios[tag] {
			fmt.Printf("SKIPPED %s (%s)\n", name, why)
		}
		if *extra {
			t.Errorf("no scenario may be skipped, but %s %s", tag, why)
		}
	}
	if !*extra {
		return strings.Join(leftOut, " && ")
	}
	if len(wanted) == 0 {
		t.Fatal("no scenario is marked @heavy or @needs-PROGRAM")
	}
	// A comma is godog's "or", and it has no brackets.
	for i, tag := range wanted {
		wanted[i] = strings.Join(append([]string{tag}, leftOut...), " && ")
	}
	return strings.Join(wanted, ",")
}

// whySkipped returns "" if the scenarios with this tag can run.
func whySkipped(tag string) string {
	program, needed := strings.CutPrefix(tag, "@needs-")
	switch {
	case tag == "@heavy" && !*extra:
		return "is heavy, and runs with -extra"
	case tag == "@root" && os.Geteuid() != 0:
		return "needs root"
	case needed && exec.Command("sh", "-c", cmp.Or(probes[program], `command -v "$0"`), program).Run() != nil:
		return "needs " + program
	}
	return ""
}

// unfit filters out the scenarios that make no sense with the race detector, or inside the sandbox.
func unfit(t *testing.T, bin string) (leftOut []string) {
	info, err := buildinfo.ReadFile(filepath.Join(bin, "shellhelper"))
	if err != nil {
		t.Fatal(err)
	}
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		leftOut = append(leftOut, "~@memory", "~@no-race")
	}
	if *confined {
		leftOut = append(leftOut, "~@no-sandbox")
	}
	return leftOut
}

// tagged returns the names of the scenarios that have each tag.
func tagged(t *testing.T, files []string) map[string][]string {
	features, err := godog.TestSuite{Options: &godog.Options{Paths: files}}.RetrieveFeatures()
	if err != nil {
		t.Fatal(err)
	}
	scenarios := map[string][]string{}
	for _, feature := range features {
		for _, scenario := range feature.Pickles {
			for _, tag := range scenario.Tags {
				scenarios[tag.Name] = append(scenarios[tag.Name], feature.Uri+": "+scenario.Name)
			}
		}
	}
	return scenarios
}
