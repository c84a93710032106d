package explain

import (
	"bytes"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape matches an ECMA-48 control sequence, a control string, or a short escape.
var escape = lazy(`^\x1b(?:\[([0-?]*)[ -/]*([@-~]|$)|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?`)

// Clean returns output as a terminal would have left it: valid UTF-8 with no control character but
// newline and tab, and only the last state of a line that was redrawn.
func Clean(output string) string {
	output = strings.ToValidUTF8(output, "\uFFFD")
	if strings.IndexFunc(output, isControl) < 0 {
		return output
	}
	s := lineTracker{lines: [][]byte{nil}}
	for output != "" {
		switch plain := strings.IndexFunc(output, func(r rune) bool { return r == '\n' || isControl(r) }); {
		case plain < 0:
			s.print(output)
			output = ""
		case plain > 0:
			s.print(output[:plain])
			output = output[plain:]
		default:
			output = output[s.control(output):]
		}
	}
	return string(bytes.Join(s.lines, []byte("\n")))
}

// progress matches a percentage that stands as a word of its own, unlike that of "rate=50%,name".
var progress = lazy(`(?:^|[\s\[(|])\d+(?:[.,]\d+)? ?%(?:$|[\s\])|]|\.\.|[,:] )`)

// hidesText reports whether Clean drops text before a carriage return that is no redraw, as when a
// field of a CRLF file is printed in mid-line. A redraw covers what it replaces, uses escape codes, or
// replaces a percentage of progress.
func hidesText(output string) bool {
	for line := range strings.Lines(output) {
		if strings.Contains(line, "\x1b") {
			continue
		}
		shown := ""
		for piece := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '\r' || r == '\n' }) {
			if utf8.RuneCountInString(piece) < utf8.RuneCountInString(shown) && !progress().MatchString(shown) {
				return true
			}
			shown = strings.TrimRight(piece, " ")
		}
	}
	return false
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// wholeLine is further back than any line is long.
const wholeLine = 1 << 30

// A lineTracker imitates just enough of a terminal to tell a redraw from new text.
type lineTracker struct {
	lines [][]byte
	row   int
	back  int // how many characters the cursor went back; the next text replaces them
}

func (s *lineTracker) print(text string) {
	line := s.lines[s.row]
	for ; s.back > 0 && len(line) > 0; s.back-- {
		_, last := utf8.DecodeLastRune(line)
		line = line[:len(line)-last]
	}
	s.lines[s.row], s.back = append(line, text...), 0
}

func (s *lineTracker) moveBack(steps int) { s.back = max(0, min(s.back+steps, wholeLine)) }

// control acts on the control character or sequence that text starts with, and returns its length.
func (s *lineTracker) control(text string) int {
	r, size := utf8.DecodeRuneInString(text)
	switch r {
	case '\n':
		if s.row == len(s.lines)-1 {
			s.lines = append(s.lines, nil)
		}
		s.moveTo(s.row + 1)
	case '\r':
		s.back = wholeLine
	case 0: // it may be all that parts two names
		s.print("␀")
		return len(text) - len(strings.TrimLeft(text, "\x00"))
	case '\b':
		s.moveBack(1)
	case '\x1b':
		match := escape().FindStringSubmatch(text)
		s.sequence(match[1], match[2])
		return len(match[0])
	}
	return size
}

func (s *lineTracker) sequence(parameter, final string) {
	n, _ := strconv.ParseUint(parameter, 10, 16)
	switch steps := max(1, int(n)); final {
	case "A", "F":
		s.moveTo(s.row - steps)
	case "B", "E":
		s.moveTo(s.row + steps)
	case "C":
		s.moveBack(-steps)
	case "D":
		s.moveBack(steps)
	case "G":
		if steps == 1 {
			s.back = wholeLine
		}
	case "K":
		if n > 0 {
			s.back = wholeLine
		}
		s.print("")
	case "J":
		if n == 0 {
			s.lines = s.lines[:s.row+1]
			s.print("")
		}
	}
}

func (s *lineTracker) moveTo(row int) {
	s.row, s.back = max(0, min(row, len(s.lines)-1)), wholeLine
}
