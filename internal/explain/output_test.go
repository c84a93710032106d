package explain

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"shellhelper/internal/digest"
	"shellhelper/internal/outcome"
)

// captured returns what is kept of ASCII output under a limit, with all of it saved.
func captured(output string, limit int) outcome.Stream {
	size := int64(len(output))
	if len(output) <= limit {
		return outcome.Stream{Head: output, Bytes: size, Copy: "/tmp/output-2", FileBytes: size}
	}
	s := outcome.Stream{
		Head: output[:limit/2], Tail: output[len(output)-limit/2:], Bytes: size, Dropped: size - int64(limit/2*2),
		File: "/tmp/output-1", FileBytes: size,
	}
	w := digest.New(limit)
	w.Add([]byte(output))
	s.Digest = w.Finish([]byte(s.Tail))
	return s
}

func passes(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, "test_error_%d PASSED\n", i)
	}
	return text.String()
}

// prose returns lines of which no two are alike.
func prose(from, to int) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r - '0' + 'a'
		}
		return r
	}, strings.NewReplacer("test_error_", "line ", " PASSED", "").Replace(passes(from, to)))
}

func outputs() []message {
	failing := prose(1, 499) + "test_total FAILED\n" + prose(501, 1000)
	saved := func(lines int64) outcome.Stream {
		s := captured(failing, 80)
		s.FileBytes, s.Digest.Saved, s.Digest.Unsearched = 8*lines, lines, 700
		return s
	}
	unsaved, lost, quoted := captured(failing, 80), captured(failing, 80), captured(prose(1, 99), 40)
	unsaved.File, unsaved.FileBytes, lost.File, lost.FileBytes, lost.FileLost, quoted.File = "", 0, "", 0, true, "/tmp/it's $HOME"
	noise, warning := strings.Repeat("\x01\x02\xff\x00", 500), strings.Repeat("warning: old api\n", 1500)
	show := func(situation string, code int, s outcome.Stream) message {
		return call(situation, exited(code, facts{Stdout: s}), defaults)
	}
	return []message{
		show("a failure in the middle", 1, captured(failing, 300)),
		show("a failure, with files off", 1, unsaved),
		show("a failure, with a full disk", 1, lost),
		show("a flood, of which a part is saved", 1, saved(400)),
		show("a flood, of which only the start is saved", 1, saved(1)),
		show("a failure that no line explains", 1, captured(prose(1, 1000), 80)),
		show("a log with an error", 0, captured(strings.Replace(failing, "test_total FAILED", "KeyError: 'a'", 1), 120)),
		show("source code that handles an error", 0, captured(strings.Replace(failing, "test_total FAILED", "except KeyError:", 1), 120)),
		show("an odd path", 0, quoted),
		call("an odd path, in PowerShell", exited(0, facts{Stdout: quoted, PowerShell: true}), defaults),
		show("a repeated line", 0, captured(warning, 32768)),
		show("a failure that fits", 1, captured(passes(1, 1000), 32768)),
		show("cut output that fits once it is folded", 1, captured(passes(1, 999)+"test_total FAILED\n"+passes(1001, 2000), 32768)),
		show("a long line", 0, captured(strings.Repeat("x", 5000)+"\nmain.js:total\n", 200)),
		call("a long line, in PowerShell", exited(0, facts{Stdout: captured(strings.Repeat("x", 5000), 60), PowerShell: true}), defaults),
		show("binary output", 0, outcome.Stream{Head: noise, Bytes: 2000}),
		show("binary output between lines of text", 1, captured("start\n\x00\x00\n"+noise+"\n\x00\x00\nerror: bad\n", 1000)),
		show("a little binary output", 0, captured(strings.Repeat("\x00", 50), 1000)),
		show("another encoding", 0, captured("name: \xd6\xd0\n", 1000)),
		show("white space", 0, captured("\n", 1000)),
	}
}

func TestOutputGolden(t *testing.T) {
	const path = "testdata/output.golden"
	got := render(func(Levers) []message { return outputs() })
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(path); got != string(want) {
		t.Errorf("%s differs: run go test ./internal/explain -update, and read the diff", path)
	}
}

func seeds() uint64 {
	if testing.Short() {
		return 40
	}
	return 300
}

func randomOutput(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(8) {
		size := 1 + r.IntN([]int{5, 200, 3000}[r.IntN(3)])
		text.WriteString([]string{
			passes(1, size), strings.Repeat("again\n", size), strings.Repeat("long ", size) + "\n", strings.Repeat("\xffa", size) + "\n",
			strings.Repeat("\x01\x00", size) + "\n", "\x1b[31merror:\x1b[0m " + strings.Repeat("a", size) + "\r\n", strings.Repeat("a\rb\r", size) + "\n",
			prose(size, 2*size), strings.Repeat("1\x01", size) + "\n",
		}[r.IntN(9)])
	}
	return text.String()
}

func TestADigestFitsAndListsItsRemarks(t *testing.T) {
	remark := regexp.MustCompile(`(?m)^\[(.*)\]$`)
	for seed := range seeds() {
		r := rand.New(rand.NewPCG(seed, 0))
		limit := []int{10, 3000, 32768, 32768, 100_000}[seed%5]
		o := exited(r.IntN(2), facts{Stdout: captured(randomOutput(r), limit), Stderr: captured(randomOutput(r), limit)})
		text, remarks := Text(o, []string{strings.Repeat("n", 1+r.IntN(3000))})
		if size := utf8.RuneCountInString(text); o.IsCut() && size > outcome.MaxText || !utf8.ValidString(text) {
			t.Errorf("seed %d gives %d characters", seed, size)
		}
		var want []string
		for _, match := range remark.FindAllStringSubmatch(text, -1) {
			if match[1] != "stderr" && !strings.HasSuffix(match[1], "in a row.") {
				want = append(want, match[1])
			}
		}
		if !slices.Equal(remarks, want) {
			t.Errorf("seed %d lists %.200q, and says %.200q", seed, remarks, want)
		}
	}
}

func TestEachLineIsShownWholeOrIsInARangeThatANoteGives(t *testing.T) {
	command, numbered := regexp.MustCompile(`^\[Lines (\d+)-(\d+) .* sed -n (\d+),(\d+)p `), regexp.MustCompile(`^(\d+): (.*\n)`)
	number := func(digits string) int { n, _ := strconv.Atoi(digits); return n }
	for seed := range seeds() {
		r, output := rand.New(rand.NewPCG(seed, 0)), ""
		for range 1 + r.IntN(8) {
			size := 1 + r.IntN(2000)
			output += []string{passes(1, size), prose(size, 2*size), "error: " + prose(size, size)}[r.IntN(3)]
		}
		text, _ := Text(exited(r.IntN(2), facts{Stdout: captured(output, []int{100, 3000, 32768}[seed%3])}), nil)
		lines, next := slices.Collect(strings.Lines(output)), 1
		for line := range strings.Lines(text) {
			at, left, shown := next, command.FindStringSubmatch(line), numbered.FindStringSubmatch(line)
			if shown != nil {
				at, line = number(shown[1]), shown[2]
			}
			switch {
			case left != nil && number(left[1]) == next && left[3] == left[1] && number(left[4]) <= number(left[2]):
				next = number(left[2]) + 1
			case strings.HasPrefix(line, "[The end"):
			case at > next || line != lines[at-1]:
				t.Fatalf("seed %d has %q for line %d in\n%s", seed, line, next, text)
			case at == next:
				next++
			}
		}
		if next != len(lines)+1 {
			t.Errorf("seed %d ends before line %d of %d", seed, next, len(lines))
		}
	}
}

func TestAFailureThatFitsLosesOnlyWhatIsFoldedAndSaved(t *testing.T) {
	unsaved := captured(passes(1, 1000), 32768)
	unsaved.Copy, unsaved.FileBytes = "", 0
	for _, s := range []outcome.Stream{
		unsaved, captured(prose(1, 9000)+strings.Repeat("x", 9000)+"\n", 1<<20), captured(strings.ReplaceAll(passes(1, 400), "P", "\x1b[1;32mP\x1b[0m"), 32768),
	} {
		if text, _ := Text(exited(1, facts{Stdout: s}), nil); text != Clean(s.Head) {
			t.Errorf("%d bytes give %.300q", s.Bytes, text)
		}
	}
}

func TestAStreamGetsTheRoomThatTheOtherLeaves(t *testing.T) {
	text, _ := Text(exited(1, facts{Stdout: captured(passes(1, 9000), 32768), Stderr: captured(prose(1, 900), 32768)}), nil)
	if !strings.HasSuffix(text, prose(1, 900)) {
		t.Errorf("got %s", text)
	}
}

func TestTheTextIsNeverBlank(t *testing.T) {
	for _, output := range []string{" \t\r\n", "\u00a0\u2028\u3000", "\ufeff\u200b", "\x1b[0m\n", "gone\r    \r", "\v\x1c"} {
		if text, _ := Text(exited(0, facts{Stdout: captured(output, 100)}), nil); strings.TrimFunc(text, isBlank) == "" {
			t.Errorf("%q gives %q", output, text)
		}
	}
}

func TestAPlainSuccessIsExactAndHasNoRemarks(t *testing.T) {
	for _, output := range []string{"", "hi\n", passes(1, 1000), strings.Repeat("x", 30_000) + "\n" + strings.Repeat("\n", 500)} {
		text, remarks := Text(exited(0, facts{Stdout: captured(output, 32768)}), nil)
		if output != "" && text != output || remarks != nil {
			t.Errorf("%.20q gives %.20q and %q", output, text, remarks)
		}
	}
}
