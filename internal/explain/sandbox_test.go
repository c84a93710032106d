package explain

import (
	"os"
	"testing"

	"shellhelper/internal/outcome"
)

func denials(l Levers) (all []message) {
	l.Writable = []string{"/home/me/app", "/tmp"}
	for _, d := range []struct {
		situation string
		kind      outcome.DenialKind
	}{
		{"the sandbox denied a change of mode", outcome.FixedMode},
		{"a file is newer than the command", outcome.LatePath},
		{"the sandbox denied a rename", outcome.SharedFolder},
		{"the sandbox may explain a failure", outcome.Unclear},
	} {
		all = append(all, call(d.situation, exited(1, facts{Denial: outcome.Denial{Kind: d.kind, Path: "/home/me/x"}}), l))
	}
	return all
}

func TestSandboxGolden(t *testing.T) {
	const path = "testdata/sandbox.golden"
	got := render(denials, approver)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); got != string(want) {
		t.Errorf("%s differs: run go test ./internal/explain -update, and read the diff", path)
	}
}
