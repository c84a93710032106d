package explain

import (
	"os"
	"testing"

	"shellhelper/internal/outcome"
)

// effects holds each note on what a command changed.
func effects(l Levers) []message {
	type (
		summary = outcome.Summary
		groups  = []outcome.Group
	)
	one, many := groups{{Path: "notes.txt"}}, groups{{Path: "src/", Files: 40}, {Path: ".git/"}, {Path: "a\nb"}, {Files: 7}}
	some := func(s summary) *outcome.Changes { return &outcome.Changes{ID: new("a1b2c3"), Count: 1, Summary: s} }
	none := func(unwatched ...string) *outcome.Changes {
		return &outcome.Changes{Summary: summary{Unwatched: unwatched}}
	}
	silent := func(c *outcome.Changes) outcome.Outcome {
		return outcome.Outcome{Cause: outcome.Exited, ExitCode: new(0), Changes: c}
	}
	loud := func(c *outcome.Changes) outcome.Outcome {
		o := silent(c)
		o.Stdout = outcome.Stream{Head: "output\n", Bytes: 7}
		return o
	}
	stopped := func(c *outcome.Changes) outcome.Outcome {
		return outcome.Outcome{Cause: outcome.Cancelled, Duration: 3, Changes: c}
	}
	reply := func(situation string, o outcome.Outcome) message {
		text, _ := Text(o, WithChanges(o, Call(o, l)))
		return message{situation, text}
	}
	all := []message{
		reply("nothing changed, and it printed something", loud(none())),
		reply("nothing changed, and it was silent", silent(none())),
		reply("the same, with folders that are not looked at", silent(none(".venv", "node_modules"))),
		reply("the same, with more of them", silent(none(".venv", "node_modules", "target"))),
		reply("only git's files changed", silent(&outcome.Changes{ID: new("a1b2c3")})),
		reply("git's files changed, and were not saved", loud(&outcome.Changes{ID: new("a1b2c3"), Summary: summary{Lost: groups{{Path: ".git/"}}}})),
		reply("one file", loud(some(summary{Modified: one, CanRestore: true}))),
		reply("a file was emptied", loud(some(summary{Emptied: one, CanRestore: true}))),
		reply("a branch was deleted", loud(&outcome.Changes{ID: new("a1b2c3"), Summary: summary{CanRestore: true}})),
		reply("a deletion and a commit", loud(some(summary{Deleted: one, Refs: []string{"main"}, CanRestore: true}))),
		reply("a file and a commit", loud(some(summary{Modified: one, Refs: []string{"HEAD", "main"}, CanRestore: true}))),
		reply("many files", silent(some(summary{Created: one, Deleted: many, CanRestore: true}))),
		reply("not all were saved", loud(some(summary{Deleted: many, Lost: one, Rebuilt: groups{{Path: ".venv/"}}, CanRestore: true}))),
		reply("with max_undo = 0", loud(some(summary{Deleted: one, Lost: one, NoCopies: true}))),
		reply("beside another command", loud(some(summary{Created: one, Shared: true}))),
		reply("stopped after a change", stopped(some(summary{Created: one}))),
		reply("stopped before any change", stopped(none())),
		{"a job has ended", Notes(JobChanges([]outcome.Outcome{
			{Job: "job-1", Changes: none()}, {Job: "job-2", Changes: some(summary{Deleted: one, Job: true, CanRestore: true})},
		}))},
	}
	for why := outcome.InHome; why <= outcome.StillLooking; why++ {
		all = append(all, reply("the changes are not known", loud(&outcome.Changes{Unknown: why})))
	}
	return all
}

func TestGoldenChanges(t *testing.T) {
	const path = "testdata/changes.golden"
	got := render(effects)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); got != string(want) {
		t.Errorf("%s differs: run go test ./internal/explain -update, and read the diff", path)
	}
}
