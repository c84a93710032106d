// Package screen tells the lines that a program prints on a terminal from the screens that it draws.
// Lines pass through unchanged, and what is drawn becomes rows of text. docs/terminals.md gives the rules.
package screen

import (
	"bytes"
	"strings"
	"sync"
)

// The terminal's size.
const (
	Columns = 120
	Rows    = 40
)

const (
	// maxHeld bounds, in bytes, the output that waits to be known as lines or as a drawing.
	maxHeld = 16 << 10
	// drawingSpan is how many newlines after its last move a drawing is taken to be over.
	drawingSpan = 2 * Rows
)

// A state says what becomes of output on the main screen.
type state int

const (
	printing state = iota // it is lines
	hiding                // it is held, since the cursor was hidden: a menu or a progress line may follow
	cleared               // it is held, since the screen was cleared: the next frame may replace it
	drawing               // only the emulator gets it
)

// A Host connects a Terminal to its program and its reader. No function may block, keep its
// argument, or call the Terminal.
type Host struct {
	Lines     func([]byte) // takes what is to be read as lines
	Answer    func([]byte) // takes the answer to a query, and may be called from any goroutine
	ReadsKeys func() bool  // reports whether the program takes input key by key
}

// A View says how the text that Take handed over ends.
type View int

// The views.
const (
	LinesOnly  View = iota
	NewScreen       // it ends with the screen
	SameScreen      // the screen is as it was last handed over, and is left out
)

// A Terminal takes one command's output. Any goroutine may use it. The caller must Close it.
type Terminal struct {
	host Host

	mu       sync.Mutex // guards the rest
	emulator emulator
	partial  []byte // the start of a control sequence, kept until it is whole
	state    state
	held     []byte
	// linesLeft is how many more newlines end the state, unless that is printing.
	linesLeft int
	midLine   bool    // the lines so far do not end in a newline
	shown     picture // what the reader last got of the present drawing
	closed    bool

	alternate, cursorHidden, applicationKeys bool
	atHome                                   bool // the last output moved the cursor to the top left corner
}

// New starts no emulator until a program needs one.
func New(host Host) *Terminal {
	t := &Terminal{host: host}
	t.emulator.answer, t.emulator.lock = host.Answer, &t.mu
	return t
}

// Write takes in output.
func (t *Terminal) Write(data []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.partial) > 0 {
		data, t.partial = append(t.partial, data...), nil
	}
	for len(data) > 0 && !t.closed {
		n := bytes.IndexByte(data, escape)
		if n < 0 {
			n = len(data)
		}
		if n > 0 {
			n = t.text(data[:n])
		} else if n = sequenceLength(data); n > 0 {
			t.control(data[:n])
		} else {
			t.partial = bytes.Clone(data)
			break
		}
		data = data[n:]
	}
	if t.draws() || t.emulator.asked {
		t.emulator.keepUp()
		t.passScrolled()
	}
}

func (t *Terminal) draws() bool { return t.alternate || t.state == drawing }

// text takes in output that holds no control sequence, and returns how much of it.
func (t *Terminal) text(data []byte) int {
	t.atHome = false
	if t.alternate || t.state == printing {
		t.pass(data)
		return len(data)
	}
	line, _, ends := bytes.Cut(data, []byte("\n"))
	if !ends {
		t.pass(data)
		return len(data)
	}
	t.pass(data[:len(line)+1])
	switch t.linesLeft--; {
	case t.linesLeft > 0:
	case t.state == drawing:
		t.endDrawingIfBelow()
	default:
		t.release()
	}
	return len(line) + 1
}

// pass sends output where the state says.
func (t *Terminal) pass(data []byte) {
	t.emulator.queue(data)
	switch {
	case t.draws():
	case t.state == printing:
		t.print(data)
	default:
		if t.held = append(t.held, data...); len(t.held) > maxHeld {
			t.release()
		}
	}
}

func (t *Terminal) print(data []byte) {
	if len(data) > 0 {
		t.host.Lines(data)
		if data[0] != escape || bytes.IndexByte(data, '\n') >= 0 {
			t.midLine = data[len(data)-1] != '\n' && (t.midLine || data[len(data)-1] != '\r')
		}
	}
}

// printRows puts rows of the screen among the lines.
func (t *Terminal) printRows(rows string) {
	if rows != "" && t.midLine {
		rows = "\n" + rows
	}
	t.print([]byte(rows))
}

// printUnseen prints the rows at the top of a drawing, less what the reader got of them as a screen.
func (t *Terminal) printUnseen(rows string) {
	if rest, seen := strings.CutPrefix(t.shown.plain, rows); seen {
		t.shown.plain = rest
		return
	}
	t.printRows(strings.TrimPrefix(rows, t.shown.plain))
	t.shown = picture{}
}

// passScrolled keeps the rows that a drawing has pushed off the top of the screen.
func (t *Terminal) passScrolled() {
	switch t.state {
	case drawing:
		t.printUnseen(t.emulator.takeScrolled())
	case printing:
		t.emulator.takeScrolled()
	}
}

// hold keeps back what follows, for at most a screenful.
func (t *Terminal) hold(why state) {
	t.state, t.held, t.linesLeft = why, t.held[:0], Rows
}

// release takes what was held for lines.
func (t *Terminal) release() {
	if t.state == hiding || t.state == cleared {
		t.print(t.held)
		t.state, t.held = printing, t.held[:0]
	}
}

// draw takes what was held, and what follows, for a drawing.
func (t *Terminal) draw() {
	if t.state == printing {
		t.emulator.startRegion()
	}
	t.state, t.held, t.linesLeft = drawing, t.held[:0], drawingSpan
}

// endDrawingIfBelow goes back to lines if the cursor has left the drawing for a new line below it.
func (t *Terminal) endDrawingIfBelow() {
	if t.emulator.keepUp() && t.emulator.isBelowText() {
		t.endDrawing(t.picture())
	}
}

// endDrawing turns the drawing's last state into lines.
func (t *Terminal) endDrawing(last picture) {
	t.passScrolled()
	t.printUnseen(last.plain)
	t.state, t.shown = printing, picture{}
}

func (t *Terminal) picture() picture {
	return t.emulator.picture(t.alternate, !t.cursorHidden)
}

// look decides, from how things stand now, whether there is a screen to show.
func (t *Terminal) look() (now picture, isScreen bool) {
	if t.closed || !t.draws() && (t.state == printing || !t.host.ReadsKeys()) {
		return now, false
	}
	t.emulator.catchUp()
	t.passScrolled()
	now = t.picture()
	return now, t.alternate || !now.endsAtCursor || now.highlights
}

// Take hands all that is left to Host.Lines, with the screen last if there is a new one.
func (t *Terminal) Take() View {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer func() { t.midLine = false }() // The next reply starts on a line of its own.
	now, isScreen := t.look()
	if !isScreen {
		if t.state == drawing {
			t.endDrawing(now)
		}
		t.release()
		return LinesOnly
	}
	if !t.alternate {
		t.draw()
		t.passScrolled()
		if !t.cursorHidden { // Unless the program moves the cursor again, what it prints next is lines.
			t.linesLeft = 0
		}
	}
	if now == t.shown {
		return SameScreen
	}
	t.printRows(now.marked)
	t.shown = now
	return NewScreen
}

// Pending returns what Take would add to the lines, both with the marks of a screen and without.
func (t *Terminal) Pending() (marked, plain string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch now, isScreen := t.look(); {
	case isScreen && now == t.shown:
		return "", ""
	case isScreen:
		return now.marked, now.plain
	case t.state == drawing:
		return now.plain, now.plain
	}
	return string(t.held), string(t.held)
}

// HasPending reports, at no cost, whether Pending may return anything.
func (t *Terminal) HasPending() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.alternate || t.state != printing
}

// KeepScreen puts the screen among the lines, for a program that is about to be ended and may wipe it.
func (t *Terminal) KeepScreen() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keepScreen()
}

func (t *Terminal) keepScreen() {
	if !t.draws() {
		return
	}
	now, _ := t.look()
	t.printUnseen(now.plain)
	t.shown = now
}

// Close turns what is left into lines, and frees the emulator.
func (t *Terminal) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keepScreen()
	t.release()
	t.emulator.close()
	t.closed, t.alternate, t.state, t.held = true, false, printing, nil
}
