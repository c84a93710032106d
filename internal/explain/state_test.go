package explain

import (
	"os"
	"testing"

	"shellhelper/internal/outcome"
)

func TestStateGolden(t *testing.T) {
	got := render(func(Levers) []message {
		return []message{
			note("a job's changes apply late", StateKeptLate("/app")),
			note("another command has started first", StateOvertaken("/app")),
			note("a job is stopped", StateNotKept(outcome.Outcome{Cause: outcome.Timeout, Late: true}, "/app")),
			{"a shell cannot save its state", NotStartedCannotSave("mksh")},
		}
	})
	const path = "testdata/state.golden"
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); got != string(want) {
		t.Errorf("%s differs: run go test ./internal/explain -update, and read the diff", path)
	}
}
