package explain

import (
	"runtime"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var cleaned = map[string]string{
	"plain\ttext é\n\n":         "plain\ttext é\n\n",
	"a\xffb\x00c\x07\x7f\u0085": "a\ufffdb␀c",
	"1\x012\x1f3\f\x0f\n":       "1␁2␟3␌\n",
	"id,n\r01,100\r02,250\r":    "id,n␍\n01,100␍\n02,250",
	"version=1.2\r ok\r\n":      "version=1.2␍\n ok\n",
	"a\x00\x00\x00b\x00":        "a␀b␀",
	"dos\r\nlines\r\r\n":        "dos\nlines\n",

	"\x1b[1;31mred\x1b[m \x1b[01;31m\x1b[Kmatch\x1b[m\x1b[K":   "red match",
	"\x1b]0;title\x07\x1b]8;;http://x\x1b\\link\x1b]8;;\x1b\\": "link",
	"\x1b(B\x1b=\x1b[?25la\x1b[2 q":                            "a",
	"\x1b]never closed\nnext":                                  "\nnext",
	"cut \x1b[3":                                               "cut ",
	"cut \x1b":                                                 "cut ",

	"top\n\x1b[32m 10%\r 50%\r100%\x1b[0m\r\ndone": "top\n100%\ndone",
	"100%\r":                         "100%",
	"working\r\x1b[K\n":              "\n",
	"working\x1b[2K\x1b[1Gdone":      "done",
	"name\x1b[20Gsize":               "namesize",
	"wait é\b/\b-\bok":               "wait ok",
	"\b\bab\b\n":                     "ab\n",
	"ab\b\x1b[K":                     "a",
	"10%\x1b[1000D99%":               "99%",
	">>> a\x1b[5D>>> ab\x1b[6D\n\r1": ">>> ab\n1",
	"abc\x1b[3D\x1b[2CX":             "abX",
	"a 1\nb 1\n\x1b[2Aa 2\nb 2\n":    "a 2\nb 2\n",
	"a 1\nb 1\n\x1b[9Fa 2\x1b[9Eend": "a 2\nb 1\nend",
	"keep\na\nb\n\x1b[2A\x1b[Jdone":  "keep\ndone",
	"keep\nthis\x1b[H\x1b[2J too":    "keep\nthis too",
}

func TestClean(t *testing.T) {
	for output, want := range cleaned {
		if got := Clean(output); got != want {
			t.Errorf("%q gives %q, want %q", output, got, want)
		}
	}
}

func TestStrayCarriageReturnsAreToldFromRedraws(t *testing.T) {
	for output, want := range map[string]bool{
		"version=1.2\r ok\n":         true,
		"ok\na,b\r;\n":               true,
		"name\rbob\ralice\r":         true,
		"1\r2\r3\r":                  true,
		"a 1,2\ra 3,4\r":             true,
		"on 1/2/26\rto 3/4/26\r":     true,
		"tea\r50% off\rjam\rham\r":   true,
		"long line\r\nshort\r\n":     false,
		"\rcopying a\rcopying b\n":   false,
		"|\r/\r-\rok\n":              false,
		"⠋ Loading\r⠙ Loading\rok\n": false,
		"[1/2] a.c\r[2/2] b.c\r":     false,
		"Waiting...\rReady\n":        false,
		"step 9\rstep 10\n":          false,
		"fetching 50%\rdone\n":       false,
		"working\r\x1b[Kok\n":        false,
		"███ 3\r#### 4\n":            false,
		"working\r       \rok\n":     false,

		"rate=50%,name\r ok\n":          true,
		"bob,50%\r ok\n":                true,
		"a%20b.txt\r ok\n":              true,
		"some name\r 5%\n":              true,
		"[ 50%] Building\rdone\n":       false,
		" 45.5%|##  | 9/20\rdone\n":     false,
		"Receiving:  9% (1/11)\rdone\n": false,
		"Reading lists... 9%\rDone\n":   false,
	} {
		if got := strings.Contains(Clean(output), "␍"); got != want {
			t.Errorf("%q gives %v, want %v", output, got, want)
		}
	}
}

// cleanCheaply fails if Clean allocates more than a fixed amount for each byte.
func cleanCheaply(t *testing.T, output string) string {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	text := Clean(output)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20+200*uint64(len(output)) {
		t.Fatalf("%d bytes were allocated for %d bytes of %.40q", used, len(output), output)
	}
	return text
}

// At this size, work that grows with the square of the input would outlast go test's own time limit.
func TestCleanTakesFloods(t *testing.T) {
	const n = 1 << 20
	for output, want := range map[string]int{
		strings.Repeat("x", n) + strings.Repeat("\by", n): n,
		strings.Repeat("x\r", n):                          1,
		strings.Repeat("\r\n", n):                         n,
		strings.Repeat("\xff\x00", n):                     6 * n,
		strings.Repeat("\x00", n):                         3,
		"\x1b[" + strings.Repeat("9", n) + "Bx":           1,
		"\x1b]" + strings.Repeat("x", n):                  0,
	} {
		if got := len(cleanCheaply(t, output)); got != want {
			t.Errorf("%.20q leaves %d bytes, want %d", output, got, want)
		}
	}
}

func FuzzClean(f *testing.F) {
	for output := range cleaned {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		text, valid := cleanCheaply(t, output), strings.ToValidUTF8(output, "\ufffd")
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		if !utf8.ValidString(text) || strings.ContainsFunc(text, control) {
			t.Fatalf("%q gives %q", output, text)
		}
		if len(text) > 4*len(valid) || !strings.ContainsFunc(valid, control) && text != valid {
			t.Fatalf("%q became %q", output, text)
		}
		// Colour changes nothing, and only a move of the cursor reaches an earlier line.
		if got := Clean("\x1b[31m" + output); !strings.Contains(output, "\r") && got != text {
			t.Fatalf("%q gives %q, but in red %q", output, text, got)
		}
		if got := Clean("first\n" + output); !strings.ContainsAny(output, "AF") && got != "first\n"+text {
			t.Fatalf("%q gives %q, but after a line %q", output, text, got)
		}
	})
}
