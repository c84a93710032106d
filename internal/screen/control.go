package screen

import (
	"bytes"
	"strings"
)

const (
	escape = 0x1b
	// These bound the sequences that Write must see whole, in bytes. Longer ones pass as text.
	maxSequence    = 64
	maxColourQuery = len("\x1b]10;?\x1b\\")
)

// sequenceLength returns the length of the sequence that data starts with, or 0 if that is not whole yet.
func sequenceLength(data []byte) int {
	if len(data) < 2 {
		return 0
	}
	switch data[1] {
	case '[':
		for i := 2; i < maxSequence; i++ {
			switch {
			case i == len(data):
				return 0
			case data[i] >= '@' && data[i] <= '~':
				return i + 1
			case data[i] < ' ' || data[i] > '~':
				return i
			}
		}
	case ']':
		if end := bytes.IndexAny(data[:min(len(data), maxColourQuery)], "\a\\\n"); end >= 0 {
			return end + 1
		} else if len(data) < maxColourQuery {
			return 0
		}
	case escape, '\n':
		return 1
	}
	return 2
}

// control acts on one sequence.
func (t *Terminal) control(sequence []byte) {
	wasAtHome := t.atHome
	t.atHome = false
	var parameters string
	var final byte
	if len(sequence) > 2 && sequence[1] == '[' {
		parameters, final = string(sequence[2:len(sequence)-1]), sequence[len(sequence)-1]
	}
	switch {
	case final == 'n' || final == 'c' || final == 'p' || bytes.Contains(sequence, []byte(";?")):
		t.emulator.asked = true
	case final == 'u' && parameters == "": // The emulator knows only this other way to restore the cursor.
		sequence = []byte("\x1b8")
	case (final == 'h' || final == 'l') && strings.HasPrefix(parameters, "?"):
		for mode := range strings.SplitSeq(parameters[1:], ";") {
			t.setMode(mode, final == 'h')
		}
		return
	case string(sequence) == "\x1bc":
		t.setAlternate(false)
		t.cursorHidden, t.applicationKeys = false, false
		t.clear(sequence)
		return
	case t.alternate:
	case final == 'J' && (parameters == "2" || wasAtHome && parameters != "1"):
		t.clear(sequence)
		return
	case final == 'H' || final == 'f' || final == 'd':
		t.atHome = strings.Trim(parameters, "0;") == "" || parameters == "1;1" || parameters == "1"
		if !t.atHome || t.state != cleared || len(t.held) > maxSequence || !onlySequences(t.held) {
			t.draw()
		}
	case final == 'A' || final == 'F' || string(sequence) == "\x1bM":
		// A display of progress moves up too, but it reads no keys, and lines show it well enough.
		if t.state == drawing || t.host.ReadsKeys() {
			t.draw()
		}
	}
	t.pass(sequence)
}

// onlySequences reports whether data holds no text.
func onlySequences(data []byte) bool {
	for len(data) > 0 && data[0] == escape {
		data = data[max(1, sequenceLength(data)):]
	}
	return len(data) == 0
}

// clear wipes the main screen. With the cursor in sight, as after the command clear, lines may follow.
func (t *Terminal) clear(sequence []byte) {
	if t.state == hiding {
		t.release()
	}
	t.draw()
	t.emulator.keepUp()
	t.passScrolled()
	t.emulator.queue(sequence)
	t.emulator.extendRegionToTop()
	if !t.cursorHidden {
		t.hold(cleared)
		t.shown = picture{}
	}
}

func (t *Terminal) setMode(mode string, on bool) {
	switch mode {
	case "47", "1047", "1049":
		t.setAlternate(on)
		return
	case "1":
		t.applicationKeys = on
	case "25":
		t.setCursorHidden(!on)
	}
	t.pass([]byte("\x1b[?" + mode + modeFinal(on)))
}

func modeFinal(on bool) string {
	if on {
		return "h"
	}
	return "l"
}

func (t *Terminal) setAlternate(on bool) {
	if on == t.alternate {
		return
	}
	t.release()
	t.alternate, t.shown = on, picture{}
	t.emulator.queue([]byte(switchScreens + modeFinal(on)))
}

func (t *Terminal) setCursorHidden(hidden bool) {
	if hidden == t.cursorHidden {
		return
	}
	switch t.cursorHidden = hidden; {
	case t.alternate:
	case hidden && t.state == printing:
		t.emulator.startRegion()
		t.hold(hiding)
	case !hidden && t.state == hiding:
		t.release()
	case !hidden && t.state == drawing:
		t.linesLeft = 0
		t.endDrawingIfBelow()
	}
}
