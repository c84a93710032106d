package digest

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"shellhelper/internal/outcome"
)

// inPieces returns the digest of output that comes step bytes at a time.
func inPieces(output string, step int) *outcome.Digest {
	w := New(1000)
	for piece := range slices.Chunk([]byte(output), step) {
		w.Add(piece)
	}
	return w.Finish(nil)
}

// repeatNumbered writes format once for each number below count.
func repeatNumbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func textOf(x outcome.Excerpt) string {
	text := x.Line.Text
	for _, line := range x.Context {
		text += line.Text
	}
	return text
}

// bench/digest.py made these recordings.
func TestTheBestExcerptOfARealRunHoldsTheCause(t *testing.T) {
	noise := repeatNumbered("test_error_%[1]d PASSED\nwarning: %[1]d is old\nERROR request %[1]d failed\n", 500)
	for name, cause := range map[string]string{
		"pytest": "No module named 'missing_plugin'", "go-test": "total = 41, want 42", "cargo-build": "cannot assign twice",
		"cargo-test": "left: 41", "gcc": "before numeric constant", "maven": "expected:<42>", "tsc": "Cannot find module",
	} {
		run, err := os.ReadFile("testdata/" + name + ".txt")
		if err != nil {
			t.Fatal(err)
		}
		best := inPieces(noise+string(run)+noise, 4096).Excerpts[:2]
		if got := textOf(best[0]) + textOf(best[1]); !strings.Contains(got, cause) {
			t.Errorf("%s gives\n%s", name, got)
		}
	}
}

func TestManyLesserLinesCrowdOutNoError(t *testing.T) {
	var distinct strings.Builder
	for i := range 200 {
		fmt.Fprintf(&distinct, "ERROR %s\nwarning: %[1]s\n", strings.Repeat("a", 1+i))
	}
	for _, noise := range []string{distinct.String(), repeatNumbered("error: retry %d\n", 200)} {
		got := Of(noise + "error: the cause\n" + noise).Excerpts
		if len(got) > maxExcerpts || !strings.Contains(got[0].Line.Text+got[1].Line.Text, "the cause") {
			t.Errorf("after %.20q come %d excerpts: %.300v", noise, len(got), got)
		}
	}
}

func TestWarningsAreKeptOnlyWhereThereIsNoError(t *testing.T) {
	if got := Of("warning: old\n").Excerpts; len(got) != 1 {
		t.Errorf("alone, a warning gives %v", got)
	}
	if got := Of("warning: old\nerror: bad\n").Excerpts; len(got) != 1 || got[0].Line.Number != 2 {
		t.Errorf("with an error, it gives %v", got)
	}
}

func TestAStackTraceIsContextToItsEnd(t *testing.T) {
	trace := "Traceback (most recent call last):\n" + repeatNumbered("  frame %d\n", 20)
	got := textOf(Of(trace + "next\n").Excerpts[0])
	if got != trace {
		t.Errorf("got %q", got)
	}
}

// outline writes each line of a digest, and each fold as its count and example.
func outline(d *outcome.Digest) string {
	var text strings.Builder
	for _, line := range d.Lines {
		if line.Alike > 0 {
			fmt.Fprintf(&text, "%d like ", line.Alike)
		}
		text.WriteString(line.Text)
	}
	return text.String()
}

func TestAFoldHoldsWholeBlocksAndNoneOfAnotherKind(t *testing.T) {
	const block = "___ test_%[1]d ___\n\ndef test_%[1]d():\n    cart = [%[1]d]\n>   assert total(cart) == 1\nE   assert 2 == 1\n\na.py:%[1]d\n"
	blocks := func(numbers ...int) (text string) {
		for _, n := range numbers {
			text += fmt.Sprintf(block, n)
		}
		return text
	}
	const odd = "___ test_odd ___\n\ndef test_odd():\n    cart = [1]\n>   wait(cart)\n\na.py:1\n"
	want := blocks(0, 1, 2) + "96 like E   assert 2 == 1\n" + blocks(99) + odd + "49 like E   assert 2 == 1\n" + blocks(49)
	if got := outline(Of(repeatNumbered(block, 100) + odd + repeatNumbered(block, 50))); got != want {
		t.Errorf("got\n%s", got)
	}
	if short := repeatNumbered(block, 25); outline(Of(short)) != short {
		t.Error("a short run is folded")
	}
}

func TestErrorsThatComeSeldomAreNotFolded(t *testing.T) {
	output := strings.Repeat(repeatNumbered("test_%d passes\n", 500)+"--- FAIL: TestTotal\n", 10)
	if got := outline(Of(output)); strings.Count(got, "\n--- FAIL") != 7 || !strings.Contains(got, "\n3 like --- FAIL") {
		t.Errorf("got\n%s", got)
	}
}

func TestANumberThatSeldomDiffersIsNotFolded(t *testing.T) {
	// requests has a clock and counters, which make no kind.
	requests := func(status func(i int) int) string {
		var log strings.Builder
		for i := range 3000 {
			fmt.Fprintf(&log, "10:%02d:%02d GET /p/%d %d in %d ms\n", i/600, i/10%60, i, status(i), 1+i%90)
		}
		return outline(Of(log.String()))
	}
	got := requests(func(i int) int {
		if i%50 == 49 {
			return 404
		}
		return cmp.Or(map[int]int{1520: 503}[i], 200)
	})
	if !strings.Contains(got, "/p/1520 503") || !strings.Contains(got, "/p/49 404") || strings.Count(got, " like ") > 5 {
		t.Errorf("got\n%s", got)
	}
	if got := requests(func(int) int { return 200 }); strings.Count(got, " like ") != 1 {
		t.Errorf("with one status, it gives\n%s", got)
	}
	if got := requests(func(i int) int { return max(2000, i) }); strings.Count(got, "\n") > 30 {
		t.Errorf("a number that starts to count gives\n%s", got)
	}
}

func shapeOfText(line string) uint64 {
	shape, _ := shapeOf(visible([]byte(line)), nil)
	return shape
}

func TestLinesAreAlikeIfOnlyNamesAndNumbersDiffer(t *testing.T) {
	for lines, want := range map[[2]string]bool{
		{"see a.- b", "see c.- b"}:                true,
		{"9", "10"}:                               true,
		{"____ test_a ____", "__ test_longer __"}: true,
		{"a.c:1: unused ‘n’", "src/b.c:22: unused ‘total’"}:      true,
		{`got "bob", want -1`, `got "alice", want 2.5`}:          true,
		{"--- FAIL: TestLoad (1s)", "--- FAIL: TestSave (0.1s)"}: true,
		{"in loadUser at 0xfa", "in saveAll at 0x1"}:             true,
		{"a.py::test_a[bob] ok", "a.py::test_a[eve] ok"}:         true,
		{"job 1f0c-abcd-77 ran.", "job 9a1b-0c0c-ee ran."}:       true,

		{"test_a PASSED", "test_a FAILED"}:                 false,
		{"it failed.", "it passed."}:                       false,
		{"0 failed", "2 failed"}:                           false,
		{"KeyError: 'a'", "ValueError: 'a'"}:               false,
		{"net.ReadTimeout: a", "net.ConnectTimeout: a"}:    false,
		{"code: ERR_CLOSED", "code: ERR_DENIED"}:           false,
		{"pod is OutOfMemory", "pod is NotReady"}:          false,
		{`raise E("no disk")`, `raise E("no user")`}:       false,
		{"level = 'info' x", "level = 'error' x"}:          false,
		{`{"status": "ok"}`, `{"status": "timeout"}`}:      false,
		{"src/explain/output.go", "src/explain/choose.go"}: false,
		{"состояние: готово", "состояние: ошибка"}:         false,
	} {
		if got := shapeOfText(lines[0]) == shapeOfText(lines[1]); got != want {
			t.Errorf("%q gives %v", lines, got)
		}
	}
}

func TestALongLineIsClippedBetweenCharacters(t *testing.T) {
	long := strings.Repeat("語", 3000) + "\n"
	d := inPieces(long+long+"short", 7)
	for i, want := range []string{
		strings.Repeat("語", 1333) + "…[3003 bytes clipped]…" + strings.Repeat("語", 666) + "\n",
		strings.Repeat("語", 133) + "…[8403 bytes clipped]…" + strings.Repeat("語", 66) + "\n", "short",
	} {
		if got, _, _ := Clip(d.Lines[i], LongLine); got != want {
			t.Errorf("line %d is %q", i+1, got)
		}
	}
}

func TestAFloodIsPassedOverButItsEndIsSearched(t *testing.T) {
	const rounds = 1000
	piece, end := repeatNumbered("%d\n", 10_000), "error: late\n"+repeatNumbered("%d\n", 50)
	w := New(1000)
	for range rounds {
		w.Add([]byte(piece[:3])) // The work runs out in mid-line.
		w.Add([]byte(piece[3:] + "x"))
	}
	w.Add([]byte("\n" + end))
	d := w.Finish([]byte("x\n" + end))
	if d.Unsearched < 1_000_000 || d.Count != rounds*10_000+52 || !strings.HasSuffix(outline(d), "\n"+end) {
		t.Errorf("from line %d of %d on, nothing was searched", d.Unsearched, d.Count)
	}
	if got := d.Excerpts[0].Line; got.Number != rounds*10_000+2 || got.Text != "error: late\n" {
		t.Errorf("got %+v", got)
	}
}

func TestAFloodOfOneLineKeepsItsEndsAndItsSize(t *testing.T) {
	w, piece := New(1000), []byte(strings.Repeat("x", 1<<20))
	w.Add(piece)
	w.Skip(piece)
	w.Add([]byte("end\n"))
	d := w.Finish([]byte("xxend\n"))
	if got, _, _ := Clip(d.Lines[0], LongLine); d.Count != 1 || got != "xxxxxxxxxxxx…[2097138 bytes clipped]…xxend\n" {
		t.Errorf("%d lines start with %.100q", d.Count, got)
	}
}

func FuzzDigest(f *testing.F) {
	for _, lines := range ranked {
		f.Add(strings.Join(lines, "\n"), uint16(150), uint8(7))
	}
	f.Add("error: é\r\n", uint16(600), uint8(255))
	f.Add("fatal: 語 ", uint16(600), uint8(0))
	f.Fuzz(func(t *testing.T, text string, count uint16, step uint8) {
		output := text + strings.Repeat(text, min(int(count), 100_000/(1+len(text)))) + "\nFAILED\n" + text
		d := inPieces(output, 1+int(step))
		if whole := inPieces(output, len(output)); !reflect.DeepEqual(d, whole) {
			t.Fatalf("in pieces %+v, and at once %+v", d, whole)
		}
		lines := slices.Collect(strings.Lines(output))
		if d.Count != int64(len(lines)) || d.Lines[len(d.Lines)-1].Last != d.Count || len(d.Excerpts) == 0 || len(d.Excerpts) > maxExcerpts {
			t.Fatalf("%+v is not of %d lines", d, len(lines))
		}
		next, seen := int64(1), map[uint64]bool{}
		for _, line := range Of(output).Lines {
			for _, source := range lines[next-1 : line.Last] {
				shape := shapeOfText(source)
				if line.Number != next || line.Alike == 0 && line.Text != source || line.Alike > 0 && !seen[shape] {
					t.Fatalf("%+v stands for line %d, %q", line, next, source)
				}
				seen[shape] = true
			}
			next = line.Last + 1
		}
		for _, line := range d.Lines {
			if shown, _, _ := Clip(line, LongLine); utf8.ValidString(output) && !utf8.ValidString(shown) {
				t.Fatalf("line %d is %q", line.Number, shown)
			}
		}
		for _, x := range d.Excerpts {
			for _, line := range append(x.Context, x.Line) {
				shown := strings.TrimSuffix(strings.TrimSuffix(line.Text, "\n"), "…")
				if source := lines[line.Number-1]; len(source) <= LongLine && !strings.HasPrefix(string(visible([]byte(source))), shown) {
					t.Fatalf("line %d is %q, not %q", line.Number, source, shown)
				}
			}
		}
	})
}
