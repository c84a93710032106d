package explain

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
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
	s.Digest = w.Finish(s.Tail)
	return s
}

func passes(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, "test_error_%d PASSED\n", i)
	}
	return text.String()
}

func outputs() []message {
	failing := passes(1, 499) + "test_total FAILED\n" + passes(501, 1000)
	unsaved, flood := captured(failing, 120), captured(failing, 120)
	unsaved.File, unsaved.FileBytes = "", 0
	flood.FileBytes, flood.Digest.Unsearched = 4096, 700
	noise, warning := strings.Repeat("\x01\x02\xff\x00", 500), strings.Repeat("warning: old api\n", 1500)
	show := func(situation string, code int, s outcome.Stream) message {
		return call(situation, exited(code, facts{Stdout: s}), defaults)
	}
	return []message{
		show("a failure in the middle", 1, captured(failing, 600)),
		show("a failure, with files off", 1, unsaved),
		show("a failure in a flood", 1, flood),
		show("a failure that no line explains", 1, captured(passes(1, 1000), 200)),
		show("a failure, where no line fits", 1, captured(strings.Repeat("0123456789", 90), 60)),
		show("a repeated line", 0, captured(warning, 32768)),
		show("a repeated line that fits once it is folded", 1, captured(warning+"error: bad\n", 600)),
		show("a repeated line, and a cut", 0, captured(warning+passes(1, 100), 160)),
		show("a cut just after a repeated line", 1, captured(passes(1, 100)+warning+passes(1, 1), 84)),
		show("a long line", 0, captured(strings.Repeat("x", 5000)+"\nmain.js:total\n", 1000)),
		show("binary output", 0, outcome.Stream{Head: noise, Bytes: 2000}),
		show("binary output between lines of text", 1, captured("start\n"+noise+"\nerror: bad\n", 1000)),
		show("zeros", 0, captured(strings.Repeat("\x00", 5000), 1000)),
		show("another encoding", 0, captured("name: \xd6\xd0\n", 1000)),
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

func randomOutput(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(8) {
		size := 1 + r.IntN([]int{5, 200, 3000}[r.IntN(3)])
		text.WriteString([]string{
			passes(1, size), strings.Repeat("again\n", size), strings.Repeat("long ", size) + "\n", strings.Repeat("\xffa", size) + "\n",
			strings.Repeat("\x01\x00", size) + "\n", "\x1b[31merror:\x1b[0m " + strings.Repeat("a", size) + "\r\n", "hidden\rx\n",
		}[r.IntN(7)])
	}
	return text.String()
}

func TestADigestFitsAndListsItsRemarks(t *testing.T) {
	remark := regexp.MustCompile(`(?m)^\[(.*)\]$`)
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		limit := []int{10, 3000, 32768, 32768, 100_000}[seed%5]
		o := exited(1, facts{Stdout: captured(randomOutput(r), limit), Stderr: captured(randomOutput(r), limit)})
		text, remarks := Text(o, []string{strings.Repeat("n", 1+r.IntN(3000))})
		if size := utf8.RuneCountInString(text); o.NeedsDigest() && size > digestLimit || !utf8.ValidString(text) {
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

func TestAPlainSuccessIsExactAndHasNoRemarks(t *testing.T) {
	for _, output := range []string{"", "hi\n", strings.Repeat("x", 30_000) + "\n" + strings.Repeat("\n", 500)} {
		text, remarks := Text(exited(0, facts{Stdout: captured(output, 32768)}), nil)
		if output != "" && text != output || remarks != nil {
			t.Errorf("%.20q gives %.20q and %q", output, text, remarks)
		}
	}
}
