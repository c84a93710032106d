package secret

import (
	"bytes"
	"slices"
)

const (
	// harmless is the length of a part of a value that gives nothing away, such as "sk-".
	harmless = 3
	// lookBack is enough of a line to hold a name, its colours and what parts it from its value.
	lookBack = 512
	// maxTaught is how many values one stream adds to a ledger, so that a log full of tokens does not push out all others.
	maxTaught = maxRemembered / 4
)

// A Filter masks a stream that comes in pieces. It holds back an end that may be part of a secret.
// What its methods return may share memory with their argument, and is good until the next call.
type Filter struct {
	set      Set
	text     []byte // the end of what has been let out, and then what is held
	shown    int    // how much of text has been let out
	inMask   bool   // what has been let out ends in a mask
	afterCut bool   // text starts where a part of the stream is missing
	joined   []byte // room for text and a new piece
	taught   int    // how many values it has added to the ledger
}

// NewFilter returns a Filter at the start of a stream.
func NewFilter(set Set) *Filter { return &Filter{set: set} }

// Learn masks more from now on.
func (f *Filter) Learn(more Set) { f.set = f.set.With(more) }

// Write returns what can be shown now.
func (f *Filter) Write(piece []byte) []byte {
	if f.set.IsEmpty() {
		return piece
	}
	if len(f.text) > 0 {
		f.joined = append(append(f.joined[:0], f.text...), piece...)
		piece = f.joined
	}
	s := f.search(piece, false)
	near := max(0, len(piece)-f.reach())
	end := min(s.open, near+f.set.unfinished(piece[near:]).from)
	for _, found := range s.spans {
		if found.from < end && end < found.to {
			end = found.from
		}
	}
	if len(piece)-end > max(maxValue, f.reach()) {
		end = len(piece)
	}
	return f.let(piece, s, end)
}

// Holds reports whether anything is held back.
func (f *Filter) Holds() bool { return f.shown < len(f.text) }

// Pause is for a stream that has gone quiet, as at a prompt. It lets out what is held, unless that starts a variable's value.
func (f *Filter) Pause() []byte {
	f.joined = nil
	end := len(f.text)
	if start := f.set.unfinished(f.text); start.to-start.from > harmless {
		end = start.from
	}
	return f.let(f.text, f.search(f.text, false), end)
}

// Cut returns what is held, where the stream ends or a part of it is missing. A value that is cut there is masked on both sides.
func (f *Filter) Cut() []byte {
	s := f.search(f.text, true)
	if start := f.set.unfinished(f.text); start.to-start.from >= minLength {
		s.spans = merged(append(s.spans, start))
	}
	masked := f.let(f.text, s, len(f.text))
	*f = Filter{set: f.set, afterCut: true, taught: f.taught}
	return masked
}

// search has the ledger remember the secrets that are new and whole. With last, text does not go on.
func (f *Filter) search(text []byte, last bool) search {
	s, before := f.set.search(text), f.taught
	for _, found := range s.spans {
		if f.taught < maxTaught && found.from >= f.shown && (last || found.to <= s.open) && f.set.ledger.remember(text[found.from:found.to], found.mask) {
			f.taught++
		}
	}
	if f.taught > before { // They may stand in this text without their names too.
		s = f.set.search(text)
	}
	if f.afterCut {
		if rest := f.set.remainder(text); rest.to > harmless {
			s.spans = merged(append(s.spans, rest))
		}
	}
	return s
}

// reach is how far back from a text's end a variable's value can start, with colours in it.
func (f *Filter) reach() (longest int) {
	for _, v := range f.set.known() {
		longest = max(longest, len(v.text))
	}
	return longest + lookBack
}

// let returns text, masked, from where it has been shown up to end. It keeps the rest, and what is needed to judge that.
func (f *Filter) let(text []byte, s search, end int) []byte {
	from := f.shown
	if end = max(end, from); f.inMask { // A secret that goes on gets no second mask.
		if i := slices.IndexFunc(s.spans, func(found span) bool { return found.from < from && from < found.to }); i >= 0 {
			from = min(s.spans[i].to, end)
		}
	}
	var masked []byte
	if from < end {
		masked = f.set.replace(text, s.spans, from, end)
	}
	if end > f.shown {
		f.inMask = slices.ContainsFunc(s.spans, func(found span) bool { return found.from < end && end <= found.to })
	}
	keep := min(s.openKey, max(0, min(end, max(s.open, end-maxValue))-lookBack))
	f.text, f.shown, f.afterCut = bytes.Clone(text[keep:]), end-keep, f.afterCut && keep == 0
	return masked
}
