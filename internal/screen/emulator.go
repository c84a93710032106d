package screen

import (
	"bytes"
	"strings"
	"sync"
	"time"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

const (
	// maxQueued bounds the output that waits for the emulator, in bytes. Older output has scrolled
	// away, or is part of a flood.
	maxQueued = 128 << 10
	// step is how many bytes the emulator gets at a time. That bounds what one cell can hold.
	step = 1 << 10
	// The emulator may work for burst at a stretch, and beyond that for one part in restFactor of the time.
	// So no output can slow the reading of a terminal by much.
	burst      = 100 * time.Millisecond
	restFactor = 2
	// maxMode is above every mode that exists. The emulator remembers each that it is sent.
	maxMode = 9999
	// switchScreens is followed by h for the alternate screen, and by l for the main one.
	switchScreens = "\x1b[?1049"
)

// An emulator runs the library's terminal only when its screen is needed, and within a share of the time.
type emulator struct {
	answer func([]byte)
	lock   sync.Locker // its owner's, which guards the rest

	vt       *vt.Emulator  // nil until it is needed
	answered chan struct{} // closed when the goroutine that reads vt's answers has ended
	queued   []byte
	asked    bool      // a query is among what is queued
	rested   time.Time // when the work so far has been made up for
	retry    *time.Timer
	// top is the first row of the main screen that belongs to the drawing. It counts from the first
	// row that has scrolled away and has not been taken.
	top int
}

func (e *emulator) start() {
	term, answered := vt.NewEmulator(Columns, Rows), make(chan struct{})
	e.vt, e.answered, e.top = term, answered, 0
	go func() { // The library's Write blocks until its answer is read.
		defer close(answered)
		buffer := make([]byte, maxSequence)
		for n, err := term.Read(buffer); err == nil; n, err = term.Read(buffer) {
			e.answer(buffer[:n])
		}
	}()
	term.SetCallbacks(vt.Callbacks{CursorPosition: func(_, to uv.Position) {
		if !term.IsAltScreen() {
			e.top = min(e.top, term.ScrollbackLen()+to.Y)
		}
	}})
	// The library loops as often as a count says, and trusts a margin to lie on the screen.
	for _, final := range "@IPXZbs" {
		term.RegisterCsiHandler(int(final), limitTo(Columns))
	}
	term.RegisterCsiHandler('r', limitTo(Rows))
	for _, command := range []int{'h', 'l', ansi.Command('?', 0, 'h'), ansi.Command('?', 0, 'l')} {
		term.RegisterCsiHandler(command, limitTo(maxMode))
	}
	// The library keeps a wiped screen as rows that have scrolled away, unless it is wiped in this way.
	term.RegisterCsiHandler('J', func(parameters ansi.Params) bool {
		if kind, _, _ := parameters.Param(0, 0); kind == 2 {
			parameters[0] = 3
		}
		return false
	})
	term.RegisterOscHandler(8, func([]byte) bool { return true }) // Each cell would keep its link, of any length.
}

func (e *emulator) stop() {
	_ = e.vt.Close()
	<-e.answered
}

// limitTo returns a handler that lowers large parameters, and leaves the rest to the library's own.
func limitTo(limit int) vt.CsiHandler {
	return func(parameters ansi.Params) bool {
		for i, p := range parameters {
			if p.Param(0) > limit {
				parameters[i] = ansi.Param(limit)
			}
		}
		return false
	}
}

func (e *emulator) close() {
	if e.retry != nil {
		e.retry.Stop()
	}
	if e.vt != nil {
		e.stop()
	}
	e.vt, e.queued, e.asked = nil, nil, false
}

func (e *emulator) queue(data []byte) {
	if e.queued = append(e.queued, data...); len(e.queued) > maxQueued {
		e.dropAllBut(maxQueued / 2)
	}
}

// dropAllBut forgets the older part of what is queued, up to the start of a line or a sequence.
// It keeps the last switch between the main screen and the alternate one.
func (e *emulator) dropAllBut(size int) {
	if len(e.queued) <= size {
		return
	}
	cut := len(e.queued) - size
	cut += max(0, bytes.IndexAny(e.queued[cut:], "\r\x1b"))
	kept := e.queued[:0]
	if i := bytes.LastIndex(e.queued[:cut], []byte(switchScreens)); i >= 0 && i+len(switchScreens) < cut {
		kept = append(kept, e.queued[i:i+len(switchScreens)+1]...)
	}
	e.queued = append(kept, e.queued[cut:]...)
}

// keepUp works through the queue as far as its share of the time allows, and reports whether that was all.
func (e *emulator) keepUp() bool {
	e.work(func() bool { return !e.rested.After(time.Now()) })
	if len(e.queued) == 0 {
		return true
	}
	if e.asked && e.retry == nil { // The program may print nothing more until it has its answer.
		e.retry = time.AfterFunc(time.Until(e.rested), func() {
			e.lock.Lock()
			defer e.lock.Unlock()
			if e.retry = nil; e.asked {
				e.keepUp()
			}
		})
	}
	return false
}

// catchUp works through the queue now. If that takes long, it skips to the end.
func (e *emulator) catchUp() {
	began := time.Now()
	e.work(func() bool { return time.Since(began) < burst })
	e.dropAllBut(maxHeld)
	e.work(func() bool { return true })
}

func (e *emulator) work(mayGoOn func() bool) {
	if e.vt == nil {
		e.start()
	}
	rest := e.queued
	for len(rest) > 0 && mayGoOn() {
		n := min(len(rest), step)
		e.timed(func() { e.write(rest[:n]) })
		rest = rest[n:]
	}
	if len(rest) < len(e.queued) {
		e.queued = append(e.queued[:0], rest...)
	}
	e.asked = e.asked && len(rest) > 0
}

// timed counts work against the emulator's share of the time.
func (e *emulator) timed(work func()) {
	began := time.Now()
	work()
	if earliest := began.Add(-restFactor * burst); e.rested.Before(earliest) {
		e.rested = earliest
	}
	e.rested = e.rested.Add(restFactor * time.Since(began))
}

// write survives a panic in the library, at the cost of what was on the screen.
func (e *emulator) write(data []byte) {
	defer func() {
		if recover() != nil {
			e.stop()
			e.start()
		}
	}()
	_, _ = e.vt.Write(data)
}

// startRegion lets a drawing begin on the cursor's row.
func (e *emulator) startRegion() {
	e.dropAllBut(maxHeld)
	if !e.keepUp() && !e.asked {
		e.dropAllBut(0) // These are lines, and must not be taken for the drawing.
	}
	e.vt.ClearScrollback()
	e.top = e.vt.CursorPosition().Y
}

func (e *emulator) extendRegionToTop() { e.top = 0 }

// takeScrolled returns the drawing's rows that have scrolled away, and forgets all such rows.
func (e *emulator) takeScrolled() string {
	if e.vt == nil {
		return ""
	}
	var text strings.Builder
	scrolled := e.vt.Scrollback()
	e.timed(func() {
		for y := e.top; y < scrolled.Len(); y++ {
			text.WriteString(rowText(scrolled.Line(y), nil, noCursor) + "\n")
		}
	})
	e.top = max(0, e.top-scrolled.Len())
	scrolled.Clear()
	return text.String()
}

// rows returns the screen from row top on.
func (e *emulator) rows(top int) (rows []uv.Line) {
	for y := top; y < Rows; y++ {
		row := make(uv.Line, Columns)
		for x := range row {
			row[x] = *e.vt.CellAt(x, y)
		}
		rows = append(rows, row)
	}
	return rows
}

// isBelowText reports whether the cursor starts a row, with nothing on it or under it.
func (e *emulator) isBelowText() (below bool) {
	cursor := e.vt.CursorPosition()
	e.timed(func() { below = cursor.X == 0 && lastFilled(e.rows(cursor.Y)) < 0 })
	return below
}

func (e *emulator) picture(whole, withCursor bool) (p picture) {
	top, cursor := 0, e.vt.CursorPosition()
	if !whole {
		top = max(0, e.top-e.vt.ScrollbackLen())
	}
	if cursor.Y -= top; !withCursor {
		cursor.Y = noCursor
	}
	e.timed(func() { p = render(e.rows(top), cursor) })
	return p
}
