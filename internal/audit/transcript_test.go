//go:build unix

package audit

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"shellhelper/internal/outcome"
)

func TestTranscriptFormat(t *testing.T) {
	var tr Transcript
	dir := filepath.Join(t.TempDir(), "new", "[folder]")
	tr.Add(Entry{2, "shell", "a >b", "budget", "é\n"})
	first := must(tr.Save(dir, "s-1", outcome.Cancelled))
	tr.Add(Entry{1, "shell_job", "list", "exited", ""})
	const want = `{"calls":2,"cause":"budget","omitted_calls":0,"session":"s-1","version":1}
{"call":1,"tool":"shell_job","action":"list","cause":"exited","text":""}
{"call":2,"tool":"shell","action":"a >b","cause":"budget","text":"é\n"}
`
	if path := must(tr.Save(dir, "s-1", outcome.Budget)); path != first || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("%s is not the one copy", path)
	}
	if got := string(must(os.ReadFile(first))); got != want || must(os.Stat(dir)).Mode().Perm() != 0o700 {
		t.Errorf("got %s", got)
	}
}

func TestRandomTranscriptsKeepTheirBounds(t *testing.T) {
	r, dir := rand.New(rand.NewPCG(1, 0)), t.TempDir()
	for range 30 {
		most := []int{100, 5000, 20_000}[r.IntN(3)]
		text := func() string { // some of these grow sixfold in JSON
			return "first" + strings.Repeat([]string{"x", "語", "\x01", `"`, "\xff"}[r.IntN(5)], r.IntN(most)) + "last"
		}
		var tr Transcript
		calls := 8 + r.IntN(40)
		for _, i := range r.Perm(calls) { // calls end in any order
			tr.Add(Entry{Call: i + 1, Tool: "shell", Action: text(), Cause: "exited", Text: text()})
		}
		path := must(tr.Save(dir, "s", outcome.Budget))
		records := read(t, path)
		var kept []int
		for _, e := range records[1:] {
			kept = append(kept, int(e["call"].(float64)))
			for _, text := range []string{e["action"].(string), e["text"].(string)} {
				if !strings.HasPrefix(text, "first") || !strings.HasSuffix(text, "last") {
					t.Fatalf("an end is missing from %q", text)
				}
			}
		}
		data := string(must(os.ReadFile(path)))
		if len(data) > 64_000 || slices.ContainsFunc(strings.SplitAfter(data, "\n"), func(l string) bool { return len(l) > 7000 }) {
			t.Fatalf("%d bytes, or a line over 7000", len(data))
		}
		ends := slices.Concat(kept[:2], kept[len(kept)-6:])
		if !slices.IsSorted(kept) || !slices.Equal(ends, []int{1, 2, calls - 5, calls - 4, calls - 3, calls - 2, calls - 1, calls}) ||
			records[0]["omitted_calls"] != float64(calls-len(kept)) || len(kept) < calls && len(data) < 56_000 {
			t.Fatalf("%d bytes hold the calls %v under %v", len(data), kept, records[0])
		}
	}
}

func TestShortenCutsBetweenCharacters(t *testing.T) {
	for text, want := range map[string]string{"abcdef": "abcdef", "abcdefg": "abc […] efg", "ééééé": "é […] é"} {
		if got := Shorten(text, 6); got != want {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestFolderKeepsTheNewestHundred(t *testing.T) {
	dir := t.TempDir()
	var oldest Transcript
	saved := []string{must(oldest.Save(dir, "s-000", outcome.Budget))}
	foreign := filepath.Join(dir, "transcript-0-of-mine.jsonl")
	_ = must(os.Create(foreign)).Close()
	for i := range 104 {
		saved = append(saved, must(new(Transcript).Save(dir, fmt.Sprintf("s-%03d", i+1), outcome.Budget)))
	}
	if got := must(filepath.Glob(dir + "/*")); !slices.Equal(got, slices.Concat([]string{foreign}, saved[5:])) {
		t.Errorf("left: %v", got)
	}
	again := must(oldest.Save(dir, "s-000", outcome.Budget))
	if got := must(filepath.Glob(dir + "/*")); !slices.Equal(got, slices.Concat([]string{foreign, again}, saved[6:])) {
		t.Errorf("after the oldest was saved again, %d are left, from %v", len(got), got[:2])
	}
}

func TestFailedSaveLeavesNoDraft(t *testing.T) {
	var tr Transcript
	dir := t.TempDir()
	path := must(tr.Save(dir, "s", outcome.Budget))
	if _, err := new(Transcript).Save(path, "s", outcome.Budget); err == nil {
		t.Error("saved into a file as if it were a folder")
	}
	_, _ = os.Remove(path), os.Mkdir(path, 0o700)
	if _, err := tr.Save(dir, "s", outcome.Budget); err == nil || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("got %v, and the files %v", err, must(os.ReadDir(dir)))
	}
}
