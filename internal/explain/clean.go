package explain

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// escape matches an ECMA-48 control sequence, a control string, or a short escape.
var escape = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\x1b(?:\[([0-?]*)[ -/]*([@-~]|$)|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?`)
})

// Clean returns output as a terminal would have left it: valid UTF-8 with no control character but
// newline and tab, and only the last state of a line that was redrawn.
func Clean(output string) string {
	output = strings.ToValidUTF8(output, "\uFFFD")
	if strings.IndexFunc(output, isControl) < 0 {
		return output
	}
	s := screen{lines: [][]byte{nil}}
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

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

// A screen tracks just enough of a terminal to tell a redraw from new text.
type screen struct {
	lines  [][]byte
	row    int
	redraw bool // the cursor went back, so the next text replaces the line
}

func (s *screen) print(text string) {
	if s.redraw {
		s.lines[s.row], s.redraw = s.lines[s.row][:0], false
	}
	s.lines[s.row] = append(s.lines[s.row], text...)
}

// control acts on the control character or sequence that text starts with, and returns its length.
func (s *screen) control(text string) int {
	r, size := utf8.DecodeRuneInString(text)
	switch r {
	case '\n':
		if s.row == len(s.lines)-1 {
			s.lines = append(s.lines, nil)
		}
		s.moveTo(s.row + 1)
	case '\r':
		s.redraw = true
	case '\b':
		_, last := utf8.DecodeLastRune(s.lines[s.row])
		s.lines[s.row] = s.lines[s.row][:len(s.lines[s.row])-last]
	case '\x1b':
		match := escape().FindStringSubmatch(text)
		s.sequence(match[1], match[2])
		return len(match[0])
	}
	return size
}

func (s *screen) sequence(parameter, final string) {
	n, _ := strconv.ParseUint(parameter, 10, 16)
	switch steps := max(1, int(n)); final {
	case "A", "F":
		s.moveTo(s.row - steps)
	case "B", "E":
		s.moveTo(s.row + steps)
	case "G":
		s.redraw = s.redraw || steps == 1
	case "K":
		if n > 0 || s.redraw {
			s.lines[s.row] = nil
		}
	case "J":
		if n == 0 {
			s.lines = s.lines[:s.row+1]
		}
	}
}

func (s *screen) moveTo(row int) {
	s.row, s.redraw = max(0, min(row, len(s.lines)-1)), true
}
