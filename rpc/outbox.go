package rpc

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"sync"
	"unicode/utf8"
)

// textPiece is how many bytes of text are encoded at a time. As JSON they can be six times as many.
const textPiece = 32 << 10

// A part of a line is JSON, or the content of a string that has yet to be encoded. It has one of its fields.
type part struct {
	json []byte
	text string
	data []byte // goes as base64
}

// writeTo leaves it to w to remember an error.
func (p part) writeTo(w *bufio.Writer) {
	_, _ = w.Write(p.json)
	if len(p.data) > 0 {
		encoder := base64.NewEncoder(base64.StdEncoding, w)
		_, _ = encoder.Write(p.data)
		_ = encoder.Close()
	}
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	for text := (&pieces{rest: p.text}); text.rest != ""; quoted.Reset() {
		_ = encoder.Encode(text)
		_, _ = w.Write(quoted.Bytes()[1 : quoted.Len()-len("\"\n")])
	}
}

// pieces give a text to an encoder, with one U+FFFD for each run of bad bytes. They leave no garbage, which would
// double the memory that a long text takes.
type pieces struct {
	rest     string
	piece    []byte
	afterBad bool
}

// MarshalText returns the next piece.
func (p *pieces) MarshalText() ([]byte, error) {
	for p.piece = p.piece[:0]; p.rest != "" && len(p.piece) < textPiece; {
		r, n := utf8.DecodeRuneInString(p.rest)
		bad := r == utf8.RuneError && n == 1
		if !bad || !p.afterBad {
			p.piece = utf8.AppendRune(p.piece, r)
		}
		p.rest, p.afterBad = p.rest[n:], bad
	}
	return p.piece, nil
}

func size(line []part) (n int) {
	for _, p := range line {
		n += len(p.json) + len(p.text) + len(p.data)
	}
	return n
}

// An outbox writes lines in order from a goroutine of its own, so that nothing else waits on the host.
type outbox struct {
	mu      sync.Mutex // guards the rest
	changed sync.Cond
	queue   [][]part
	backlog int // bytes not yet written
	closed  bool
}

// newOutbox calls broken if a write fails.
func newOutbox(w io.Writer, broken func()) *outbox {
	o := &outbox{}
	o.changed.L = &o.mu
	go func() {
		buffer := bufio.NewWriterSize(w, 64<<10)
		for line := o.next(0); line != nil; line = o.next(size(line)) {
			for _, p := range line {
				p.writeTo(buffer)
			}
			if _ = buffer.WriteByte('\n'); buffer.Flush() != nil {
				o.close()
				broken()
			}
		}
	}()
	return o
}

// next waits for a line, and returns nil once the outbox is closed.
func (o *outbox) next(written int) []part {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.backlog -= written
	o.changed.Broadcast()
	for len(o.queue) == 0 && !o.closed {
		o.changed.Wait()
	}
	if o.closed {
		return nil
	}
	line := o.queue[0]
	o.queue[0], o.queue = nil, o.queue[1:]
	return line
}

func (o *outbox) add(line []part) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.queue = append(o.queue, line)
	o.backlog += size(line)
	o.changed.Broadcast()
}

func (o *outbox) over(size int) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog > size
}

// drainTo waits until at most size bytes are unwritten, or the outbox is closed.
func (o *outbox) drainTo(size int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog > size && !o.closed {
		o.changed.Wait()
	}
}

func (o *outbox) close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.closed = true
	o.changed.Broadcast()
}
