package digest

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"shellhelper/internal/outcome"
)

const (
	// LongLine is the most that is kept of one line, two thirds of it from the start.
	LongLine = 6000
	// ShortClip takes its place where several lines are longer, so that they hide no others.
	ShortClip = 600
	// ClipMark follows the count of the bytes that are missing from a line.
	ClipMark = " bytes clipped]…"
)

// A partLine gathers a line that comes in pieces, and holds only the ends of a long one.
type partLine struct {
	start, end []byte
	size       int64
}

func (l *partLine) add(p []byte, limit int) {
	const endSize = LongLine / 3
	l.size += int64(len(p))
	l.start = append(l.start, p[:min(len(p), limit-len(l.start))]...)
	l.end = append(l.end, p[max(0, len(p)-endSize):]...)
	l.end = slices.Delete(l.end, 0, max(0, len(l.end)-endSize))
}

func (l *partLine) reset() { l.start, l.end, l.size = l.start[:0], l.end[:0], 0 }

// Clip returns a line's two ends in width bytes, with a mark between them, and the offsets of what is missing.
func Clip(line outcome.Line, width int) (text string, from, to int64) {
	size := int64(len(line.Text)) + line.Missing
	if width = min(width, len(line.Text)); size == int64(width) {
		return line.Text, 0, 0
	}
	start := []byte(line.Text[:width-width/3])
	start, end := start[:WholeRunes(start)], FromRuneStart([]byte(line.Text[len(line.Text)-width/3:]))
	from, to = int64(len(start)), size-int64(len(end))
	return fmt.Sprintf("%s…[%d%s%s", start, to-from, ClipMark, end), from, to
}

// WholeRunes returns the length of p without an unfinished character at its end.
func WholeRunes(p []byte) int {
	for i := len(p) - 1; i >= max(0, len(p)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(p[i]) && !utf8.FullRune(p[i:]) {
			return i
		}
	}
	return len(p)
}

// FromRuneStart returns p without the rest of a character that began before it.
func FromRuneStart(p []byte) []byte {
	for range utf8.UTFMax - 1 {
		if len(p) > 0 && !utf8.RuneStart(p[0]) {
			p = p[1:]
		}
	}
	return p
}
