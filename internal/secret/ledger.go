package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// A Ledger knows which masks a session has been given. Text that only looks like a mask, as in a manual,
// is not among them. The zero value is empty, and it is safe for concurrent use.
type Ledger struct {
	mu    sync.Mutex
	given map[string]bool // has each mask that was made, and is true once a reply has held it
	told  map[bool]bool   // by forProgram
}

func (l *Ledger) note(mask string) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.given == nil {
		l.given, l.told = map[string]bool{}, map[bool]bool{}
	}
	if _, known := l.given[mask]; !known {
		l.given[mask] = false
	}
}

// Give records the masks in the texts of a reply. It reports whether they are the first for this kind of
// caller, since a model may never see what a program was told.
func (l *Ledger) Give(forProgram bool, texts ...string) (first bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for mask := range l.given {
		if slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, mask) }) {
			first = first || !l.told[forProgram]
			l.given[mask], l.told[forProgram] = true, true
		}
	}
	return first
}

// Given returns a mask that text holds and that the session was given, or "".
func (l *Ledger) Given(text string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, mask := range slices.Sorted(maps.Keys(l.given)) {
		if l.given[mask] && strings.Contains(text, mask) {
			return mask
		}
	}
	return ""
}
