package digest

import (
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
func inPieces(output string, limit, step int) *outcome.Digest {
	w := New(limit)
	for piece := range slices.Chunk([]byte(output), step) {
		w.Add(piece)
	}
	return w.Finish(output[max(0, len(output)-limit/2):])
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
		best := inPieces(noise+string(run)+noise, 1000, 4096).Excerpts[:2]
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

func TestOnlyALongRunIsFolded(t *testing.T) {
	wide := strings.Repeat("x", 39) + "\n"
	for output, want := range map[string]string{
		"a\n" + strings.Repeat(wide, 100) + "b": "a\n" + wide + "[The line above came 100 times in a row.]\nb",
		strings.Repeat(wide+"\n", 200):          "",
		strings.Repeat("xx"+wide, 99):           "",
		strings.Repeat("0\n", 1999):             "",
	} {
		if want == "" {
			want = output
		}
		if got, d := Fold(output), Of(output); got != want || d.Head != want || d.Shortened != (want != output) {
			t.Errorf("%.50q gives %.200q, and in a digest %.200q", output, got, d.Head)
		}
	}
}

func TestALongLineIsClippedBetweenCharacters(t *testing.T) {
	want := strings.Repeat("語", 133) + "…[2403 bytes clipped]…" + strings.Repeat("語", 66) + "\nshort"
	if got := inPieces(strings.Repeat("語", 1000)+"\nshort", 2000, 7); got.Head != want || !got.Shortened {
		t.Errorf("got %+v", got)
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
	held := cap(w.head) + cap(w.tail)
	d := w.Finish("x\n" + end)
	if d.Unsearched < 1_000_000 || d.Size != int64(rounds*(len(piece)+1)+1+len(end)) || d.Tail != "x\n"+end || held > 20_000 {
		t.Errorf("held %d bytes, and got %+v", held, d)
	}
	if got := d.Excerpts[0].Line; got.Number != rounds*10_000+2 || got.Text != "error: late\n" {
		t.Errorf("got %+v", got)
	}
}

func FuzzDigest(f *testing.F) {
	for _, lines := range ranked {
		f.Add(strings.Join(lines, "\n"), uint16(150), uint16(100), uint8(7))
	}
	f.Add("error: é\r\n", uint16(600), uint16(5000), uint8(255))
	f.Add("fatal: 語 ", uint16(600), uint16(0), uint8(0))
	f.Fuzz(func(t *testing.T, text string, count, size uint16, step uint8) {
		output := text + strings.Repeat(text, min(int(count), 100_000/(1+len(text)))) + "\nFAILED\n" + text
		limit := 1 + int(size)
		d := inPieces(output, limit, 1+int(step))
		if whole := inPieces(output, limit, len(output)); !reflect.DeepEqual(d, whole) {
			t.Fatalf("in pieces %+v, and at once %+v", d, whole)
		}
		short := Of(output).Head
		if len(d.Head+d.Tail) > limit || d.Size != int64(len(short)) || !strings.HasPrefix(short, d.Head) || !strings.HasSuffix(short, d.Tail) ||
			d.Shortened == (short == output) || utf8.ValidString(output) && !utf8.ValidString(d.Head+" "+d.Tail) {
			t.Fatalf("%+v is not of %q", d, short)
		}
		if len(d.Excerpts) == 0 || len(d.Excerpts) > maxExcerpts {
			t.Fatalf("there are %d excerpts", len(d.Excerpts))
		}
		lines := strings.SplitAfter(output, "\n")
		for _, x := range d.Excerpts {
			for _, line := range append(x.Context, x.Line) {
				shown, _, _ := strings.Cut(line.Text, "\n")
				if source := lines[line.Number-1]; len(source) <= longLine && !strings.HasPrefix(string(visible([]byte(source))), strings.TrimSuffix(shown, "…")) {
					t.Fatalf("line %d is %q, not %q", line.Number, source, shown)
				}
			}
		}
	})
}
