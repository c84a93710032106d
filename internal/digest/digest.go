// Package digest reads output as it comes, in bounded memory and time, and keeps what is worth showing
// when not all of it can be: its start, its end, and the lines that seem to say what went wrong. It is pure.
package digest

import (
	"bytes"
	"slices"
	"strings"

	"shellhelper/internal/outcome"
)

// Work is counted in units of about a nanosecond. Past maxWork, a Writer only counts lines, so that it
// does not slow a flood.
const (
	maxWork     = 80_000_000
	workPerLine = 30
	// These are for each byte of a line that is kept, and of one that is ranked word by word.
	workPerByte       = 1
	workPerRankedByte = 10
	// The middle of a long line is only searched for its end.
	bytesPerWork = 4
)

// A Writer makes the digest of one stream.
type Writer struct {
	limit int
	work  int

	line     partLine // the line that has not ended yet
	repeated []byte   // the last whole line, held back until its run ends
	repeats  int64

	lines      int64  // of the stream, that are in the short form or were passed over
	size       int64  // of the short form
	head, tail []byte // of the short form; the two may overlap
	shortened  bool
	excerpts   excerpts

	skippedBytes, skippedLines int64 // since the work ran out
}

// New returns a Writer that keeps limit bytes of the short form, half from each end.
func New(limit int) *Writer {
	w := &Writer{limit: limit}
	// Buffers that grew step by step would leave several times their size as garbage.
	w.head, w.tail = make([]byte, 0, limit/2), make([]byte, 0, w.tailSize()+w.tailSize()/4)
	return w
}

// Of returns the digest of output that is all at hand.
func Of(output string) *outcome.Digest {
	w := New(2 * len(output)) // The head alone then holds all of it.
	w.read([]byte(output))
	return w.Finish("")
}

// Add takes the next piece of the stream, and does not keep p.
func (w *Writer) Add(p []byte) {
	if w.work < maxWork {
		w.read(p)
		return
	}
	w.skippedBytes += int64(len(p))
	w.skippedLines += int64(bytes.Count(p, []byte("\n")))
}

func (w *Writer) read(p []byte) {
	for len(p) > 0 {
		end := bytes.IndexByte(p, '\n') + 1
		switch {
		case end == 0:
			w.work += len(p) / bytesPerWork
			w.line.add(p)
			return
		case w.line.size == 0 && end <= longLine: // Most lines need no copy.
			w.addLine(p[:end])
		default:
			w.work += end / bytesPerWork
			w.line.add(p[:end])
			w.endLine()
		}
		p = p[end:]
	}
}

func (w *Writer) endLine() {
	switch line, clipped := w.line.take(); {
	case clipped: // It is never folded, since two such lines may differ in what was clipped.
		w.endRun()
		w.shortened = true
		w.keep(line, line, 1)
	case len(line) > 0:
		w.addLine(line)
	}
}

func (w *Writer) addLine(line []byte) {
	w.work += workPerLine
	if !bytes.Equal(line, w.repeated) {
		w.endRun()
		w.repeated = append(w.repeated, line...)
	}
	w.repeats++
}

func (w *Writer) endRun() {
	if isLongRun(len(w.repeated), w.repeats) {
		w.shortened = true
		w.keep(w.repeated, []byte(folded(string(w.repeated), w.repeats)), w.repeats)
	} else {
		for range w.repeats {
			w.keep(w.repeated, w.repeated, 1)
		}
	}
	w.repeated, w.repeats = w.repeated[:0], 0
}

// tailSize is the least that the tail must hold, which includes the lines before an excerpt.
func (w *Writer) tailSize() int { return max(w.limit-w.limit/2, linesBefore*2*longLine) }

// keep adds text to the short form, where it stands for count copies of line.
func (w *Writer) keep(line, text []byte, count int64) {
	if room := w.limit/2 - len(w.head); room > 0 && int64(len(w.head)) == w.size {
		w.head = append(w.head, text[:min(room, len(text))]...)
	}
	// Moving the tail only now and then keeps the cost linear.
	if needed := w.tailSize(); len(w.tail)+len(text) > needed+needed/4 {
		w.tail = slices.Delete(w.tail, 0, len(w.tail)-needed)
	}
	w.tail = append(w.tail, text...)

	w.work += workPerByte * len(line)
	r, shape := plain, uint32(0)
	if mayRank(line) {
		w.work += workPerLine + workPerRankedByte*len(line)
		r, shape = rankLine(visible(line))
	}
	w.excerpts.see(place{number: w.lines + 1, offset: w.size, size: len(text)}, r, shape, w.tail)
	w.lines += count
	w.size += int64(len(text))
}

// Finish returns the digest. It needs the last bytes of the stream, in case it passed over them.
func (w *Writer) Finish(end string) *outcome.Digest {
	d := &outcome.Digest{Limit: w.limit}
	end = end[int64(len(end))-min(int64(len(end)), w.skippedBytes):]
	if w.skippedBytes > int64(len(end)) {
		d.Unsearched = w.skipTo(end)
	}
	w.read([]byte(end))
	w.endLine()
	w.endRun()

	d.Size, d.Shortened, d.Excerpts = w.size, w.shortened, w.excerpts.best()
	rest := w.size - int64(len(w.head))
	tail := w.tail[int64(len(w.tail))-min(rest, int64(len(w.tail)), int64(w.limit-w.limit/2)):]
	if rest == int64(len(tail)) {
		d.Head = string(w.head) + string(tail)
	} else {
		d.Head, d.Tail = string(w.head[:WholeRunes(w.head)]), string(FromRuneStart(tail))
	}
	return d
}

// skipTo leaves a gap in the short form up to end, and returns the number of the gap's first line.
func (w *Writer) skipTo(end string) int64 {
	unended := min(w.line.size, 1) // Its newline is among those that were passed over.
	w.endLine()
	w.endRun()
	w.lines -= unended
	first := w.lines + 1
	w.lines += w.skippedLines - int64(strings.Count(end, "\n"))
	w.size += w.skippedBytes - int64(len(end))
	w.tail = w.tail[:0]
	w.excerpts.interrupt()
	return first
}
