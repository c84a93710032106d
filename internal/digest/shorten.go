package digest

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A line of more than longLine bytes is clipped to its first clipStart and last clipEnd.
	longLine  = 1000
	clipStart = 400
	clipEnd   = 200

	// A run of one line is folded only if it has this many lines and bytes, which ordinary files do not.
	foldLines = 100
	foldBytes = 4000
)

// A partLine gathers a line that comes in pieces, and holds only the ends of a long one.
type partLine struct {
	start, end []byte
	size       int64
}

func (l *partLine) add(p []byte) {
	l.size += int64(len(p))
	l.start = append(l.start, p[:min(len(p), longLine-len(l.start))]...)
	l.end = append(l.end, p[max(0, len(p)-clipEnd):]...)
	l.end = slices.Delete(l.end, 0, max(0, len(l.end)-clipEnd))
}

// take empties l. The line is valid until the next add.
func (l *partLine) take() (line []byte, clipped bool) {
	line, clipped = l.start, l.size > longLine
	if clipped {
		start, end := line[:WholeRunes(line[:clipStart])], FromRuneStart(l.end)
		line = fmt.Appendf(start, "…[%d bytes clipped]…%s", l.size-int64(len(start)+len(end)), end)
	}
	l.start, l.end, l.size = l.start[:0], l.end[:0], 0
	return line, clipped
}

func isLongRun(lineSize int, count int64) bool {
	return count >= foldLines && count*int64(lineSize) >= foldBytes
}

const foldEnd = " in a row.]\n"

func folded(line string, count int64) string {
	return fmt.Sprintf("%s[The line above came %d times%s", line, count, foldEnd)
}

// TrimCount drops a fold's count from the start of text, where a cut has parted it from its line.
func TrimCount(text string) string {
	if end := strings.IndexByte(text, '\n') + 1; strings.HasSuffix(text[:end], foldEnd) {
		return text[end:]
	}
	return text
}

// Fold writes each long run of one line once, with its count. It leaves all else as it is.
func Fold(text string) string {
	if len(text) < foldBytes {
		return text
	}
	var short strings.Builder
	for text != "" {
		end := strings.IndexByte(text, '\n') + 1
		if end == 0 {
			break
		}
		line, count := text[:end], int64(1)
		for ; strings.HasPrefix(text[end:], line); end += len(line) {
			count++
		}
		if isLongRun(len(line), count) {
			short.WriteString(folded(line, count))
		} else {
			short.WriteString(text[:end])
		}
		text = text[end:]
	}
	short.WriteString(text)
	return short.String()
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
