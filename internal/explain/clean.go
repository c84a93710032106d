package explain

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// escape matches an ECMA-48 control sequence, a control string, or a short escape.
var escape = lazy(`^\x1b(?:\[([0-?]*)[ -/]*([@-~]|$)|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])?`)

// Clean returns output as a terminal would have left it: valid UTF-8 with no control character but
// newline and tab, and only the last state of a line that was redrawn. What may part two fields or rows gets a sign.
func Clean(output string) string {
	output = strings.ToValidUTF8(output, "\uFFFD")
	if strings.IndexFunc(output, isControl) < 0 {
		return output
	}
	s := lineTracker{lines: [][]byte{nil}}
	for line := range strings.Lines(output) {
		if rows := strings.TrimRight(line, "\r\n"); strings.Contains(rows, "\r") && !isRedrawn(rows) {
			line = strings.ReplaceAll(rows, "\r", "␍\n") + line[len(rows):]
		}
		s.write(line)
	}
	return string(bytes.Join(s.lines, []byte("\n")))
}

var (
	// progress matches a piece of a bar, and a percentage or a count that stands as a word of its own.
	progress = lazy(`(?:^|[\s\[(|])\d+(?:(?:[.,]\d+)? ?%|/\d+)(?:$|[\s\])|]|\.\.|[,:] )|[█━]|##|=>|\.\.\.`)
	// fields matches what parts the fields of a row.
	fields = lazy(`[\t;]|,\S`)
)

// isRedrawn tells a line that is drawn again and again from rows that end in carriage returns, and from a field
// of a CRLF file in mid-line. It starts with one or uses escape codes, or most of its states look like progress.
func isRedrawn(line string) bool {
	if line[0] == '\r' || strings.Contains(line, "\x1b") {
		return true
	}
	const enough = 50 // The first states say as much as all would.
	states := strings.SplitN(line, "\r", enough+1)
	states = slices.DeleteFunc(states[:min(len(states), enough)], func(state string) bool { return state == "" })
	votes := 0
	for i, next := range states[1:] {
		state := states[i]
		counts := lettersOf(state) == lettersOf(next) && !fields().MatchString(state) &&
			(lettersOf(state) != "" || !strings.ContainsFunc(state, unicode.IsDigit))
		if counts || strings.TrimSpace(state) == "" || strings.TrimSpace(next) == "" || progress().MatchString(state) {
			votes++
		}
	}
	return len(states) > 1 && 2*votes >= len(states)-1
}

func lettersOf(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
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

func (s *lineTracker) write(text string) {
	for text != "" {
		switch plain := strings.IndexFunc(text, func(r rune) bool { return r == '\n' || isControl(r) }); {
		case plain < 0:
			s.print(text)
			return
		case plain > 0:
			s.print(text[:plain])
			text = text[plain:]
		default:
			text = text[s.control(text):]
		}
	}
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
	case '\a', '\x0e', '\x0f': // A bell or a change of character set parts nothing.
	default:
		if r < ' ' {
			s.print(string('␀' + r))
		}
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
