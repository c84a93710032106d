package output

import (
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"shellhelper/internal/outcome"
	"shellhelper/internal/scratch"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ignore([]byte) {}

func newStore(t *testing.T, perFile int64) *Store {
	t.Setenv("TMPDIR", t.TempDir())
	return NewStore(scratch.New(), perFile)
}

// A pipe is a command's output and the Stream that drains it.
type pipe struct {
	*Stream
	w     *os.File
	shown strings.Builder // guarded by the Stream's mu
}

func newPipe(t *testing.T, limit int, store *Store) *pipe {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(), w.Close() })
	p := &pipe{w: w}
	p.Stream = newStream(store, Options{Limit: limit}, ignore, func(data []byte) { p.shown.Write(data) }, nil)
	p.drain(r)
	return p
}

func (p *pipe) print(text string) *pipe {
	must(p.w.WriteString(text))
	p.Flush(false)
	return p
}

func (p *pipe) peekAll(offset int64, step int) (text string, next int64) {
	for chunk := make([]byte, step); ; {
		n, next := p.Peek(chunk, offset)
		if n == 0 {
			return text, next
		}
		text, offset = text+string(chunk[:n]), next
	}
}

// model is what Take should return for valid UTF-8, but for the file's name.
func model(text string, limit int, perFile int64) outcome.Stream {
	kept := outcome.Stream{Head: text, Bytes: int64(len(text))}
	if len(text) > limit {
		kept.Head = strings.ToValidUTF8(text[:limit/2], "")
		kept.Tail = strings.ToValidUTF8(text[len(text)-(limit-limit/2):], "")
		kept.Dropped, kept.FileBytes = int64(len(text)-len(kept.Head+kept.Tail)), min(kept.Bytes, perFile)
	}
	return kept
}

// ends leaves out the digest, which its own package tests.
func ends(kept outcome.Stream) outcome.Stream {
	kept.Digest = nil
	return kept
}

func randomText(r *rand.Rand, runes int) string {
	text := make([]rune, runes)
	for i := range text {
		text[i] = []rune{'\n', 'a', 'é', '語', '😀'}[r.IntN(5)] + r.Int32N(20)
	}
	return string(text)
}

func (p *pipe) printInPieces(r *rand.Rand, text string) {
	for most := 1 + r.IntN(len(text)+1); text != ""; {
		n := min(len(text), 1+r.IntN(most))
		p.print(text[:n])
		text = text[n:]
	}
}

func TestRandomOutputAgainstTheModel(t *testing.T) {
	for seed := range uint64(400) {
		t.Run("", func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			scale := []int{8, 100}[seed%2]
			if seed%40 == 0 {
				scale = 2 * chunkSize
			}
			limit, perFile := 1+r.IntN(scale), r.Int64N(3)*r.Int64N(int64(2*scale))
			p, all := newPipe(t, limit, newStore(t, perFile)), ""
			for range 3 {
				text := randomText(r, r.IntN(scale))
				p.printInPieces(r, text)
				checkPeek(t, p, text, int64(len(all)), int(perFile), 1+scale/(1+r.IntN(20)))
				all += text

				got, want := p.Take(), model(text, limit, perFile)
				if want.FileBytes > 0 {
					if want.File = got.File; string(must(os.ReadFile(got.File))) != text[:want.FileBytes] {
						t.Error("the file is not the start of the output")
					}
				}
				if (got.Digest != nil) != (want.Dropped > 0) {
					t.Errorf("%d bytes were dropped, and the digest is %v", want.Dropped, got.Digest)
				}
				if ends(got) != want {
					t.Fatalf("limit %d, file limit %d:\n got %.300v\nwant %.300v", limit, perFile, got, want)
				}
			}
			if p.shown.String() != all {
				t.Error("onData did not see all of the output")
			}
		})
	}
}

// checkPeek wants a start and an end of text, each at least as long as what is kept of it.
func checkPeek(t *testing.T, p *pipe, text string, taken int64, perFile, step int) {
	t.Helper()
	got, next := p.peekAll(taken/2, step)
	limit := p.buffer.limit
	start := min(len(text), max(limit/2, perFile))
	end := got[min(start, len(got)):]
	if next != taken+int64(len(text)) || !strings.HasPrefix(got, text[:start]) ||
		!strings.HasSuffix(text[start:], end) || len(end) < min(len(text)-start, limit-limit/2) {
		t.Fatalf("limit %d, file limit %d: Peek gives %.300q up to %d, of %.300q", limit, perFile, got, next, text)
	}
}

func TestRandomBytesAreCountedExactly(t *testing.T) {
	r, store := rand.New(rand.NewPCG(1, 0)), newStore(t, 0)
	for range 200 {
		data, limit := make([]byte, r.IntN(40)), 1+r.IntN(30)
		for i := range data {
			data[i] = "a\x00\x80\xbf\xc3\xe2\xf0\x9f\xff"[r.IntN(9)]
		}
		p, text := newPipe(t, limit, store), string(data)
		p.printInPieces(r, text)
		p.Flush(true)
		k := p.Take()
		size := len(k.Head + k.Tail)
		if !strings.HasPrefix(text, k.Head) || !strings.HasSuffix(text, k.Tail) || k.Bytes != int64(len(text)) ||
			k.Dropped != int64(len(text)-size) || (k.Dropped > 0) != (len(text) > limit) ||
			size > limit || k.Dropped > 0 && size < limit-2*(utf8.UTFMax-1) {
			t.Fatalf("%q within %d gives %#v", text, limit, k)
		}
	}
}

func TestHalfACharacterWaitsForTheRest(t *testing.T) {
	p := newPipe(t, 100, newStore(t, 0))
	first := p.print("a\xe2\x82").Take().Head
	second := p.print("\xac\xf0").Take().Head
	p.Flush(true)
	if last := p.print("late").Take().Head; first != "a" || second != "€" || last != "\xf0" {
		t.Errorf("got %q, %q and %q", first, second, last)
	}
}

func TestFloodIsDrainedInBoundedMemory(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	s := newStream(newStore(t, 5000), Options{Limit: 1000}, ignore, ignore, nil)
	s.drain(r)
	for range 100_000 { // far more than a pipe holds, so this ends only if the Stream reads unasked
		must(w.WriteString("0123456789"))
	}
	_ = w.Close()
	s.Flush(true)
	if room, k := cap(s.buffer.data), s.Take(); room > 4000 || k.Dropped != 999_000 || k.FileBytes != 5000 {
		t.Errorf("held %d bytes, and kept %+v", room, k)
	}
}

func TestAbsentOutputIsEmpty(t *testing.T) {
	s := newStream(newStore(t, 10), Options{Limit: 10}, nil, nil, nil)
	s.drain(nil)
	s.Flush(true)
	if k := s.Take(); k != (outcome.Stream{}) {
		t.Errorf("got %+v", k)
	}
}
