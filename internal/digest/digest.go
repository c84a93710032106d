// Package digest reads output as it comes, in bounded memory and time, and keeps what is worth showing
// when not all of it can be: its start, its end, and the lines that seem to say what went wrong. It is pure.
package digest

import (
	"bytes"
	"math"

	"shellhelper/internal/outcome"
)

// Work is counted in units of about a nanosecond. Past maxWork, a Writer only counts lines, so that it
// does not slow a flood.
const (
	maxWork         = 80_000_000
	workPerLine     = 40
	workPerKeptLine = 200
	// These are for each byte of any line, and of one that is ranked word by word.
	workPerByte       = 2
	workPerRankedByte = 10
	// The middle of a long line is only searched for its end.
	bytesPerWork = 4
)

// endSize is how much is kept of each end. It is more than the text holds, since colours take room here.
const endSize = 16 << 10

// A Writer makes the digest of one stream.
type Writer struct {
	digest            outcome.Digest // its Lines are the head
	endSize, longLine int
	work              int

	line               partLine // the line that has not ended yet
	kinds              map[uint64]*kind
	numbers            [maxNumbers]uint64 // room for those of one line
	run                run
	contextEnd         int64 // the last line that is not folded, since it follows a new error
	tail               []outcome.Line
	headSize, tailSize int
	excerpts           excerpts

	skippedBytes, skippedLines int64 // since the work ran out
}

// New returns a Writer for a stream that is over the operator's limit.
func New(limit int) *Writer {
	return &Writer{digest: outcome.Digest{Limit: limit}, endSize: endSize, longLine: LongLine, kinds: map[uint64]*kind{}}
}

// Of returns the digest of output that is all at hand. It holds every line that is not folded, whole.
func Of(output string) *outcome.Digest {
	w := New(math.MaxInt)
	w.endSize, w.longLine = math.MaxInt, math.MaxInt
	w.read([]byte(output))
	return w.Finish(nil)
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

// Skip passes over p and all that follows it, and only counts their lines.
func (w *Writer) Skip(p []byte) {
	w.work = maxWork
	w.Add(p)
}

func (w *Writer) read(p []byte) {
	for len(p) > 0 {
		end := bytes.IndexByte(p, '\n') + 1
		switch {
		case end == 0:
			w.work += len(p) / bytesPerWork
			w.line.add(p, w.longLine)
			return
		case w.line.size == 0 && end <= w.longLine: // Most lines need no copy.
			w.addLine(p[:end], int64(end))
		default:
			w.work += end / bytesPerWork
			w.line.add(p[:end], w.longLine)
			w.endLine()
		}
		p = p[end:]
	}
}

func (w *Writer) endLine() {
	text := w.line.start
	if w.line.size > int64(len(text)) {
		width := LongLine
		if w.digest.Clipped++; w.digest.Clipped > 1 {
			width = ShortClip
		}
		end := w.line.end[max(0, len(w.line.end)-width/3):]
		text = append(text[:2*len(end)], end...)
	}
	if w.line.size > 0 {
		w.addLine(text, w.line.size)
	}
	w.line.reset()
}

// keep adds the next line or fold to the head, or else to the tail.
func (w *Writer) keep(line outcome.Line, k *kind) {
	w.work += workPerKeptLine
	w.excerpts.see(line, k)
	if w.headSize < w.endSize {
		w.digest.Lines, w.headSize = append(w.digest.Lines, line), w.headSize+weight(line)
		return
	}
	w.tail, w.tailSize = append(w.tail, line), w.tailSize+weight(line)
	for w.tailSize-weight(w.tail[0]) >= w.endSize {
		w.tailSize -= weight(w.tail[0])
		w.tail[0], w.tail = outcome.Line{}, w.tail[1:]
	}
}

// weight counts a little more than the text, which bounds how many short lines are kept.
func weight(line outcome.Line) int { return len(line.Text) + 8 }

// Finish returns the digest. It needs the last bytes of the stream, in case it passed over them.
func (w *Writer) Finish(end []byte) *outcome.Digest {
	end = end[int64(len(end))-min(int64(len(end)), w.skippedBytes, endSize):]
	if w.skippedBytes > int64(len(end)) {
		end = w.skipTo(end)
	}
	w.read(end)
	w.endLine()
	w.endRun()
	d := w.digest
	d.Lines, d.Excerpts = append(d.Lines, w.tail...), w.excerpts.best()
	return &d
}

// skipTo leaves out what was passed over before end, and returns what is to be read of end.
func (w *Writer) skipTo(end []byte) []byte {
	w.endRun()
	w.digest.Unsearched = w.digest.Count + 1
	lines := w.skippedLines - int64(bytes.Count(end, []byte("\n")))
	if lines == 0 && len(w.line.start) == LongLine { // It was all in the middle of one long line.
		w.line.size, w.line.end = w.line.size+w.skippedBytes-int64(len(end)), nil
		return end
	}
	w.line.reset()
	w.digest.Count += lines + 1
	_, end, _ = bytes.Cut(end, []byte("\n")) // The start of its first line is missing.
	return end
}
