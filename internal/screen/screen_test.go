package screen

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

const (
	hide, show   = "\x1b[?25l", "\x1b[?25h"
	enter, leave = "\x1b[?1049h", "\x1b[?1049l"
	home, wipe   = "\x1b[H", "\x1b[2J"
	reverse, off = "\x1b[7m", "\x1b[m"
)

// A bench is a terminal with the program's side and the reader's.
type bench struct {
	*Terminal
	lines   strings.Builder
	answers chan string
}

func newBench(t testing.TB, keys bool) *bench {
	b := &bench{answers: make(chan string, 100)}
	b.Terminal = New(Host{
		Lines:     func(data []byte) { b.lines.Write(data) },
		ReadsKeys: func() bool { return keys },
		Answer: func(data []byte) {
			select {
			case b.answers <- string(data):
			default:
			}
		},
	})
	t.Cleanup(b.Close)
	return b
}

// read returns a reply's text, without the sequences that only change a mode, and with its view.
func (b *bench) read() string {
	view := b.Take()
	defer b.lines.Reset()
	return strings.NewReplacer(hide, "", show, "").Replace(b.lines.String()) + map[View]string{NewScreen: "[new]", SameScreen: "[same]"}[view]
}

func numbered(from, to int, end string) (text string) {
	for i := from; i <= to; i++ {
		text += fmt.Sprint(i, end)
	}
	return text
}

func TestWhatIsRead(t *testing.T) {
	long := strings.Repeat("long\t", 100) + "\r\n"
	fruit := func(colours ...string) string {
		return fmt.Sprintf(enter+hide+"\x1b[%smapple\r\n\x1b[0;%smpear\r\n\x1b[0;%smplum", colours[0], colours[1], colours[2])
	}
	for name, c := range map[string]struct {
		keys  bool
		turns []string // what is printed, and what is then read, in turn
	}{
		"lines pass as they are": {true, []string{long + "\x1b[31mred\x1b[m\r>>> ", long + "\x1b[31mred\x1b[m\r>>> "}},
		"odd sequences pass too": {false, []string{"\x1b]0;a long title\a\x1b\x1b[1\n\x1b(B", "\x1b]0;a long title\a\x1b\x1b[1\n\x1b(B"}},
		"progress is lines":      {false, []string{hide + long + "1%\r\n\x1b[A2%", long + "1%\r\n\x1b[A2%", "\r\n" + show, "\r\n"}},
		"much progress is lines": {true, []string{hide + strings.Repeat("\r1%", 9000), strings.Repeat("\r1%", 9000)}},
		"the alternate screen": {true, []string{
			"before" + enter + "\x1b[2;3H日本\x1b[2;5H", "before\n\n  日▌本\n[new]",
			"\x1b[2;5H", "[same]",
			wipe + home + "a\x1b[s\x1b[9;9H\x1b[u", "a▌\n[new]",
			"gone" + leave + long, long,
		}},
		"an older alternate screen": {true, []string{"\x1b[?1;47hx", "\x1b[?1hx▌\n[new]", "\x1bcy", "y"}},
		"frames replace each other": {true, []string{
			hide + home + wipe + "one\r\n" + numbered(2, 39, "\r\n") + "40" + home + "two", "two\n" + numbered(2, 40, "\n") + "[new]",
			"\x1b[41;1H\r\n" + show + "$ ", "$ ",
		}},
		"a menu below other lines": {true, []string{
			numbered(1, 50, "\r\n") + hide + "> a\r\n  b\r\n", numbered(1, 50, "\r\n") + "> a\n  b\n[new]",
			"\x1b[2A  a\r\n> b\r\n", "  a\n> b\n[new]",
			"\x1b[2A\x1b[Jb it is\r\n" + show + long, "b it is\n" + long,
		}},
		"a menu that shows its cursor": {true, []string{
			"a\r\nb\r\n", "a\r\nb\r\n",
			"\x1b[2Aa\r\n" + reverse + "b" + off + "\r\n", "a\n«b»\n▌\n[new]",
			"done\r\n" + long, "done\n" + long,
		}},
		"a line editor that moves up": {true, []string{"a\r\nb", "a\r\nb", "\x1b[A\rc\r\nd\r\n$ ", "c\nd\n$ "}},
		"lines after clear":           {true, []string{home + wipe + "\x1b[3J" + long + "$ ", "\x1b[3J" + long + "$ "}},
		"only the last of many clears": {false, []string{
			wipe + home + "one\r\n" + wipe + home + "two\r\n", home + "two\r\n",
		}},
		"more than a screenful between clears": {false, []string{
			wipe + numbered(1, 50, "\r\n") + wipe + "x", numbered(1, 50, "\r\n") + "x",
		}},
		"lines that scroll under a drawing": {false, []string{
			"\x1b[2;1H" + numbered(1, 100, "\r\n"), "\n" + numbered(1, drawingSpan, "\n") + numbered(drawingSpan+1, 100, "\r\n"),
		}},
		"lines above a status row": {false, []string{
			"\x1b[1;39r" + strings.ReplaceAll(numbered(1, 100, "\r\n"), "\n", "\n\x1b7\x1b[40;1Hbusy\x1b8"),
			"\x1b[1;39r1\r\n\x1b7" + numbered(2, 100, "\n") + "▌\nbusy\n[new]",
		}},
		"reverse video":       {true, []string{fruit("0", "7", "0"), "apple\n«pear»\nplum\n[new]"}},
		"a wide highlight":    {true, []string{enter + hide + reverse + "日本   " + off + " x " + reverse + " ", "«日本   » x « »\n[new]"}},
		"a background":        {true, []string{"\x1b[44m" + enter + hide + "a\r\nb\r\n\x1b[41mc\x1b[44m\r\nd\r\ne", "\x1b[44ma\nb\n«c»\nd\ne\n[new]"}},
		"a colour of its own": {true, []string{fruit("32", "36", "32"), "apple\n«pear»\nplum\n[new]"}},
		"a frame's colour":    {true, []string{enter + hide + "a\r\n\x1b[36m│ b c *\x1b[m", "a\n│ «b c» *\n[new]"}},
		"white on black":      {true, []string{fruit("37;40", "7;37;40", "37;40"), "apple\n«pear»\nplum\n[new]"}},
		"a frame":             {true, []string{enter + hide + reverse + "┌─a─┐", "┌─«a»─┐\n[new]"}},
		"faint colours":       {true, []string{fruit("2;31", "0", "2;33"), "apple\npear\nplum\n[new]"}},
		"many colours":        {true, []string{fruit("31", "32", "33"), "apple\npear\nplum\n[new]"}},
		"an editor's colours": {true, []string{fruit("0", "36", "0") + show, "apple\npear\nplum▌\n[new]"}},
		"huge counts":         {true, []string{enter + hide + "\x1b[1;999r\x1b[999999999I\rx\x1b[999999999b\x1b[40;1H\n", "x\n[new]"}},
	} {
		for _, size := range []int{1, 4096} {
			t.Run(fmt.Sprintf("%s, by %d", name, size), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) { // Its clock stands still, so the emulator never has to rest.
					b := newBench(t, c.keys)
					for turn := range slices.Chunk(c.turns, 2) {
						for piece := range slices.Chunk([]byte(turn[0]), size) {
							b.Write(piece)
						}
						if got := b.read(); got != turn[1] {
							t.Errorf("after %.200q:\n got %.999q\nwant %.999q", turn[0], got, turn[1])
						}
					}
				})
			})
		}
	}
}

func TestPendingIsWhatTakeWouldAdd(t *testing.T) {
	for output, want := range map[string][2]string{
		enter + reverse + "ab\b": {"«a▌b»\n", "ab\n"},
		wipe + "held":            {"held", "held"},
		"\x1b[2;1H$":             {"\n$", "\n$"},
	} {
		b := newBench(t, true)
		b.Write([]byte(output))
		if marked, plain := b.Pending(); !b.HasPending() || [2]string{marked, plain} != want {
			t.Errorf("after %q: %q and %q", output, marked, plain)
		}
		b.Take()
		if marked, plain := b.Pending(); marked+plain != "" {
			t.Errorf("after %q was taken: %q and %q", output, marked, plain)
		}
	}
}

func TestTheLastScreenIsKeptOnce(t *testing.T) {
	for _, last := range []string{"", wipe + leave} {
		b := newBench(t, true)
		b.Write([]byte(enter + hide + "menu"))
		b.KeepScreen()
		b.Write([]byte(last))
		b.Close()
		if got := b.read(); got != "menu\n" {
			t.Errorf("after %q: %q", last, got)
		}
	}
}

func TestQueriesAreAnswered(t *testing.T) {
	for query, want := range map[string]string{
		"a\r\nbc\x1b[6n":                      "\x1b[2;3R",
		numbered(1, 9000, "\r\n") + "\x1b[6n": "\x1b[40;1R",
		"\x1b[c":                              "\x1b[?62;1;6;22c",
		"\x1b]11;?\x1b\\":                     "\x1b]11;rgb:0000/0000/0000\a",
	} {
		synctest.Test(t, func(t *testing.T) {
			b := newBench(t, true)
			b.emulator.rested = time.Now().Add(time.Second) // The answer must come without more output.
			for i := range len(query) {
				b.Write([]byte{query[i]})
			}
			if got := <-b.answers; got != want {
				t.Errorf("the answer to %.20q is %q", query, got)
			}
		})
	}
}

func TestAFloodIsSkippedInBoundedMemory(t *testing.T) {
	b := newBench(t, true)
	b.emulator.rested = time.Now().Add(time.Hour)
	b.Write([]byte("line\r\n" + hide + show + enter + hide))
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for range 2000 {
		b.Write([]byte(strings.Repeat("frame ", 1000) + home))
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	b.Write([]byte(wipe + "last"))
	if got := b.read(); got != "line\r\nlast\n[new]" || !b.emulator.vt.IsAltScreen() || after.HeapAlloc > before.HeapAlloc+1<<20 {
		t.Errorf("%.99q, and the heap went from %d to %d bytes", got, before.HeapAlloc, after.HeapAlloc)
	}
}

func TestAPanicInTheLibraryCostsOnlyTheScreen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // It also fails if a goroutine is left.
		b := newBench(t, true)
		b.Write([]byte(enter + "old"))
		b.emulator.vt.RegisterEscHandler('Q', func() bool { panic("a bug") })
		b.Write([]byte("\x1bQ"))
		b.Write([]byte("new"))
		if got := b.read(); got != "new▌\n[new]" {
			t.Errorf("%q", got)
		}
	})
}

func TestKeys(t *testing.T) {
	raw, editor := InputMode{Keys: true}, InputMode{Keys: true, Signals: true}
	for _, c := range []struct {
		output string
		mode   InputMode
		input  string
		want   string // with | for a pause
	}{
		{"", InputMode{}, "a\r\nb\n\x1bc", "a\nb\n\x1bc"},
		{"", raw, "a\r\nb\n", "a\rb\r"},
		{"", editor, "a\nb\n", "a\rb\n"},
		{enter, editor, "a\nb\n", "a\rb\r"},
		{"", raw, "\x1b[A\x1bOB", "\x1b[A\x1b[B"},
		{"\x1b[?1h", raw, "\x1b[A\x1bOB\x1b[3~\x1bOP", "\x1bOA\x1bOB\x1b[3~\x1bOP"},
		{"\x1b[?1h\x1b[?1l", raw, "\x1bOH", "\x1b[H"},
		{"", raw, "a\x1bOb\x1b\x1b:wq\n\x1b", "a\x1b|Ob\x1b|\x1b|:wq\r\x1b"},
		{"", raw, strings.Repeat("\x1bx", maxPauses+2), strings.Repeat("\x1b|x", maxPauses) + "\x1bx\x1bx"},
	} {
		b := newBench(t, true)
		b.Write([]byte(c.output))
		if got := strings.Join(b.Keys(c.input, c.mode), "|"); got != c.want {
			t.Errorf("%q in %+v after %q is sent as %q", c.input, c.mode, c.output, got)
		}
	}
}

// FuzzScreen takes a zero byte for a read.
func FuzzScreen(f *testing.F) {
	f.Add(enter+hide+"a\x1b[5;9H日本"+reverse+"b\x00\x1b[6n"+leave+"c", true)
	f.Add(hide+"> a\r\n  b\r\n\x00\x1b[2A\x1b[J\x1b[41mc\r\n"+show+"\x1b]11;?\a", true)
	f.Add(home+wipe+"a\x1b[2;9r\x1b[?69h\x1b[3;7s\x1b[9L\x1b[4b\x1bM\x00\x1bc", false)
	f.Fuzz(func(t *testing.T, output string, keys bool) {
		b := newBench(t, keys)
		for piece := range strings.SplitSeq(output, "\x00") {
			b.Write([]byte(piece))
			marked, _ := b.Pending()
			if view := b.Take(); view == NewScreen && (!strings.HasSuffix(b.lines.String(), marked) || strings.Count(marked, "\n") > Rows) {
				t.Fatalf("%q was pending, and %q was taken", marked, b.lines.String())
			}
			if b.Take() == NewScreen {
				t.Fatal("the same screen was taken twice")
			}
		}
		b.Close()
		if want := strings.ReplaceAll(output, "\x00", ""); !strings.Contains(output, "\x1b") && b.lines.String() != want {
			t.Fatalf("plain output became %q", b.lines.String())
		}
	})
}
