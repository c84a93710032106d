package digest

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"strings"
	"sync"
)

// A rank is how likely a line is to say what went wrong.
type rank int

const (
	plain   rank = iota
	warning      // "warning: unused variable"
	mention      // a word of trouble in a sentence: "could not connect, retry failed"
	repeat       // one of those below, after another of its shape
	logged       // a log level, which passing tests print too: "ERROR no route"
	failure      // a label: "error:", "KeyError:"
	verdict      // a test runner's word or mark: "FAILED", "not ok"
)

// words gives the rank of each word, in lower case, when it is a label or is in capitals. In a
// sentence, it is a mention at most.
var words = map[string]rank{
	"warn": warning, "warning": warning, "deprecated": warning,

	"cannot": mention, "denied": mention, "expected": mention, "invalid": mention, "missing": mention,
	"refused": mention, "unable": mention, "unexpected": mention, "want": mention, "found": mention,

	"aborted": failure, "critical": failure, "error": failure, "exception": failure,
	"fail": failure, "failed": failure, "failure": failure, "fatal": failure, "killed": failure,
	"panic": failure, "panicked": failure, "segmentation": failure, "traceback": failure, "undefined": failure,
}

var (
	// These mark a failure when they start a line.
	failureMarks = [][]byte{[]byte("E  "), []byte("not ok"), []byte("npm ERR!"), []byte("✗"), []byte("✕"), []byte("✖"), []byte("●")}
	// These words say that a test did not fail, whatever its name holds.
	passes = map[string]bool{"PASS": true, "PASS:": true, "PASSED": true, "SKIP:": true, "SKIPPED": true, "XFAIL": true, "RUN": true, "✓": true, "✔": true}
)

// stems has a bit for the first four letters of each of words.
var stems = func() (set [1 << 10]uint64) {
	for word := range words {
		bit := stem([]byte(word))
		set[bit/64] |= 1 << (bit % 64)
	}
	return set
}()

// stem hashes the first four bytes of p, whatever their case.
func stem(p []byte) uint16 {
	return uint16((binary.LittleEndian.Uint32(p) | 0x20202020) * 0x9e3779b1 >> 16)
}

// mayRank is a quick test that lets most plain lines skip rankLine.
func mayRank(line []byte) bool {
	for p := line; len(p) >= 4; p = p[1:] {
		if bit := stem(p); stems[bit/64]&(1<<(bit%64)) != 0 {
			return true
		}
	}
	return hasFailureMark(bytes.TrimLeft(line, " "))
}

func hasFailureMark(line []byte) bool {
	for _, mark := range failureMarks {
		if len(line) > 0 && line[0] == mark[0] && bytes.HasPrefix(line, mark) {
			return true
		}
	}
	return false
}

// visible returns a line without its colours and its line ending.
func visible(line []byte) []byte {
	for n := len(line); n > 0 && (line[n-1] == '\n' || line[n-1] == '\r'); n-- {
		line = line[:n-1]
	}
	var shown []byte
	for {
		before, after, found := bytes.Cut(line, []byte("\x1b["))
		if !found {
			if shown == nil {
				return line
			}
			return append(shown, line...)
		}
		if shown == nil {
			shown = make([]byte, 0, len(line))
		}
		shown, line = append(shown, before...), bytes.TrimLeft(after, "0123456789;:?")
		line = line[min(1, len(line)):]
	}
}

// rankLine ranks a visible line.
func rankLine(line []byte) (r rank) {
	line = bytes.TrimSpace(line[bytes.LastIndexByte(line, '\r')+1:])
	if bytes.HasPrefix(line, []byte("ok ")) || bytes.HasSuffix(line, []byte(".. ok")) {
		return plain
	}
	if _, level, found := bytes.Cut(line, []byte("level")); found && len(level) > 0 && (level[0] == '=' || level[0] == '"') {
		if level = bytes.TrimLeft(level, `"=: `); rankWord(level[:letters(level)]) == failure {
			return logged
		}
	}
	// A verdict that starts the line decides it. Otherwise a pass takes back all that came before it.
	decided := hasFailureMark(line)
	if decided {
		r = verdict
	}
	var previous []byte
	for rest, first := line, true; len(rest) > 0; {
		var field []byte
		field, rest, _ = bytes.Cut(rest, []byte(" "))
		rest = bytes.TrimLeft(rest, " ")
		switch ranked := rankField(field, rest); {
		case decided, string(previous) == "0", bytes.HasPrefix(rest, []byte("0,")): // "0 failed" and "failed: 0," are good news.
		case passes[string(field)]:
			r, decided = plain, first
		case ranked == warning:
			// What follows the label of a warning is only its message.
			if r < logged {
				r, decided = warning, true
			}
		default:
			r, decided = max(r, ranked), first && ranked >= failure
		}
		previous, first = field, first && len(bytes.Trim(field, "=-")) == 0
	}
	return r
}

// rankField ranks what stands between two spaces. A name, a path, a number or a quotation is plain.
func rankField(field, rest []byte) rank {
	field = bytes.TrimLeft(field, "[(")
	n := letters(field)
	word, after := field[:n], field[n:]
	if name := bytes.TrimSuffix(field, []byte(":")); isErrorType(name) && (len(name) < len(field) || len(rest) == 0 && bytes.IndexByte(name, '.') > 0) {
		return failure
	}
	// A code may come between a label and its colon: "error[E0382]:" and "error TS2322:".
	label := bytes.HasSuffix(after, []byte(":")) && (len(after) == 1 || after[0] == '[') || len(after) == 0 && startsWithCode(rest)
	if n == 0 || !label && len(bytes.TrimLeft(after, "]),.;:!")) > 0 {
		return plain
	}
	r, capitals := rankWord(word), word[n-1] <= 'Z'
	switch {
	case string(word) == "ERROR":
		return logged
	case capitals && r == failure:
		return verdict
	case label || capitals || r == plain:
		return r
	case r == warning:
		return plain
	case string(word) == "panicked", string(word) == "Traceback", string(word) == "Segmentation", bytes.HasPrefix(rest, []byte("reference")):
		return r // These need no colon.
	}
	return mention
}

// letters returns how many letters text starts with.
func letters(text []byte) (n int) {
	for n < len(text) && 'a' <= text[n]|0x20 && text[n]|0x20 <= 'z' {
		n++
	}
	return n
}

func rankWord(word []byte) rank {
	var lower [16]byte
	n := copy(lower[:], word)
	for i := range n {
		lower[i] |= 0x20
	}
	return words[string(lower[:n])]
}

// isReport tells a visible line that reports an error from source code that handles one. Such code is
// indented, is a comment or a declaration, or ends as a statement does.
func isReport(line string) bool {
	if start := strings.TrimLeft(line, " \t"); hasFailureMark([]byte(start)) || strings.HasPrefix(start, "--- FAIL") {
		return true
	}
	return !code().MatchString(line)
}

var code = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(\s|def |//|/\*|\*\s|#\D|["'\x60]|(\w+ )?[\w.]+ += )|([,;(\\]|\) \{|^\w+ [\w.]+:|^\w+:)\s*$`)
})

// isErrorType matches the likes of KeyError and java.io.IOException.
func isErrorType(name []byte) bool {
	return (bytes.HasSuffix(name, []byte("Error")) || bytes.HasSuffix(name, []byte("Exception"))) && !bytes.ContainsAny(name, "/:_\"'`")
}

// startsWithCode matches the likes of "TS2322:" and "C2065:".
func startsWithCode(text []byte) bool {
	i := 0
	for i < len(text) && 'A' <= text[i] && text[i] <= 'Z' {
		i++
	}
	letters := i
	for i < len(text) && '0' <= text[i] && text[i] <= '9' {
		i++
	}
	return letters > 0 && i > letters && i < len(text) && text[i] == ':'
}
