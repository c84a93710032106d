// Package secret finds secrets in text, and puts masks in their place. docs/secrets.md has the rules.
package secret

import (
	"cmp"
	"slices"
)

const (
	maskStart    = "[redacted "
	variableMask = maskStart + "$" // Its name and a bracket follow.
	secretMask   = maskStart + "secret]"
	passwordMask = maskStart + "password]"
	tokenMask    = maskStart + "token]"
	keyMask      = maskStart + "private key]"
)

// A Set says what is masked. It never changes once it is made, but for what its ledger remembers. The zero value masks nothing.
type Set struct {
	values []value // of variables
	rules  *Rules  // nil if only the values are masked
	ledger *Ledger // may be nil
}

// IsEmpty reports whether the set masks nothing.
func (set Set) IsEmpty() bool { return set.rules == nil && len(set.values) == 0 }

// With returns a set that masks all that either does.
func (set Set) With(other Set) Set {
	return Set{slices.Concat(set.values, other.Beyond(set).values), cmp.Or(set.rules, other.rules), cmp.Or(set.ledger, other.ledger)}
}

// Beyond returns a set that masks only the variables' values that known lacks.
func (set Set) Beyond(known Set) Set {
	return Set{ledger: set.ledger, values: slices.DeleteFunc(slices.Clone(set.values), func(v value) bool { return hasValue(known.values, v.text) })}
}

// ValuesOnly returns a set that masks the values of variables and nothing else.
func (set Set) ValuesOnly() Set { return set.Beyond(Set{}) }

// Noting returns a set that tells ledger of each mask that it makes, and masks what ledger remembers.
func (set Set) Noting(ledger *Ledger) Set {
	set.ledger = ledger
	return set
}

// known returns the values of variables, and then those that the rules have found before.
func (set Set) known() []value {
	if set.rules == nil {
		return set.values
	}
	return append(slices.Clip(set.values), set.ledger.remembered()...)
}

// Mask is for a text that is whole. It also masks the secrets among more variables, such as those of the process that text is about.
func (set Set) Mask(text string, variables ...string) string {
	return set.With(set.rules.Find(Entries(variables))).MaskShown(text, false)
}

// MaskShown is Mask for a text that may show a screen, where the end of a row, the cursor or a highlight
// can lie within a variable's value.
func (set Set) MaskShown(text string, screen bool) string {
	if set.IsEmpty() {
		return text
	}
	data := []byte(text)
	s := set.search(data)
	if screen {
		s.spans = merged(append(s.spans, Set{values: set.known()}.searchWithout(data, screenMarks(data)).spans...))
	}
	if len(s.spans) == 0 {
		return text
	}
	return string(set.replace(data, s.spans, 0, len(data)))
}

// A span is a stretch of a text, with the mask that takes its place.
type span struct {
	from, to int
	mask     string
}

// A search holds what has been found in one text.
type search struct {
	text  []byte
	spans []span
	// These two are for a text that may go on. They are its length where they do not apply.
	open    int // from here to the end stands what may yet become a secret, or grow as one
	openKey int // here starts a private key that has not ended
}

// search returns its spans in order, and apart from each other. Colours hide nothing from it.
func (set Set) search(text []byte) search { return set.searchWithout(text, colours(text)) }

// searchWithout reads text as if gaps were not in it.
func (set Set) searchWithout(text []byte, gaps gaps) search {
	s := search{text: gaps.remove(text)}
	s.open, s.openKey = len(s.text), len(s.text)
	s.findValues(set.known()) // These come first, so that a mask names its variable if it can.
	if set.rules != nil {
		s.findByRules(set.rules)
	}
	s.spans = merged(s.spans)
	gaps.restore(&s)
	return s
}

func (s *search) add(from, to int, mask string) { s.spans = append(s.spans, span{from, to, mask}) }

// mayGoOn notes a stretch that more text could make a secret, or a longer one.
func (s *search) mayGoOn(from, to int) {
	if to == len(s.text) {
		s.open = min(s.open, from)
	}
}

// merged sorts spans, and joins those that overlap under the mask of the first.
func merged(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.from-b.from, b.to-a.to) })
	apart := spans[:0]
	for _, next := range spans {
		if last := len(apart) - 1; last >= 0 && next.from < apart[last].to {
			apart[last].to = max(apart[last].to, next.to)
		} else {
			apart = append(apart, next)
		}
	}
	return apart
}

// replace returns text[from:to] with masks in place of spans. It may share memory with text.
func (set Set) replace(text []byte, spans []span, from, to int) []byte {
	var masked []byte
	for _, s := range spans {
		if s.to <= from || s.from >= to {
			continue
		}
		if masked == nil {
			masked = make([]byte, 0, to-from+len(s.mask))
		}
		masked = append(append(masked, text[from:max(from, s.from)]...), s.mask...)
		set.ledger.note(s.mask)
		hidden := text[max(from, s.from):min(s.to, to)]
		for _, colour := range colours(hidden) { // What follows keeps its colour.
			masked = append(masked, hidden[colour.from:colour.to]...)
		}
		from = min(s.to, to)
	}
	if masked == nil {
		return text[from:to]
	}
	return append(masked, text[from:to]...)
}
