package secret

import (
	"bytes"
	"slices"
)

// harmless is the length of a start of a value that gives nothing away, such as "sk-".
const harmless = 3

// A Filter masks a stream that comes in pieces. It holds back an end that may be the start of a value.
type Filter struct {
	set   Set
	held  []byte
	shown int // how many bytes of held have been let out already
}

// NewFilter returns nil for an empty set.
func NewFilter(set Set) *Filter {
	if len(set) == 0 {
		return nil
	}
	return &Filter{set: set}
}

// Write returns what can be shown now, which may share memory with piece.
func (f *Filter) Write(piece []byte) []byte {
	data := piece
	if len(f.held) > 0 {
		data = slices.Concat(f.held, piece)
	}
	start, _ := f.set.unfinished(data)
	return f.let(data, start)
}

func (f *Filter) let(data []byte, end int) []byte {
	masked, rest := f.set.mask(data, end)
	// What was shown early is not shown again, unless a mask has taken its place.
	skip := 0
	for skip < min(f.shown, len(masked)) && masked[skip] == data[skip] {
		skip++
	}
	f.held, f.shown = bytes.Clone(rest), max(0, f.shown-(len(data)-len(rest)))
	return masked[skip:]
}

// Peek lets out what is held, if that is harmless. Otherwise a prompt could lack its last letter.
func (f *Filter) Peek() []byte {
	if len(f.held) > harmless {
		return nil
	}
	early := f.held[f.shown:]
	f.shown = len(f.held)
	return early
}

// Close returns what is held. A stream that was cut off within a value ends in that value's mask.
func (f *Filter) Close() []byte {
	masked := f.let(f.held, len(f.held))
	if start, s := f.set.unfinished(masked); len(masked)-start >= minLength {
		return append(masked[:start:start], s.mask...)
	}
	return masked
}

// unfinished returns the first place from which the rest of data is the start of a value, or len(data).
func (set Set) unfinished(data []byte) (start int, of secret) {
	start = len(data)
	for _, s := range set {
		for at := max(0, len(data)-len(s.value)+1); at < start; at++ {
			if bytes.HasPrefix(s.value, data[at:]) {
				start, of = at, s
			}
		}
	}
	return start, of
}
