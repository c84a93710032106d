package secret

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

const (
	// A Ledger remembers the latest maxRemembered values, of at most maxRememberedSize bytes each.
	maxRemembered, maxRememberedSize = 256, 512
	// maxFiles is as many files as saved output takes.
	maxFiles = 1000
)

// A Ledger knows which masks a session has been given, and what they hide. Text that only looks like a mask,
// as in a manual, is not among them. The zero value is empty, and it is safe for concurrent use.
type Ledger struct {
	mu     sync.Mutex
	given  map[string]bool // has each mask that was made, and is true once a reply has held it
	told   map[bool]bool   // by forProgram
	values []value         // It is only appended to, so a copy may be read without the lock.
	files  []string        // of saved output that holds masks
}

// remember reports whether it has added a secret that the rules found. A token needs none of this, since it is known by its form.
func (l *Ledger) remember(text []byte, mask string) bool {
	if l == nil || len(text) > maxRememberedSize || mask == tokenMask || NamesVariable(mask) {
		return false
	}
	text = colours(text).remove(text)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !isUnmistakable(string(text)) || hasValue(l.values, text) {
		return false
	}
	l.values = append(l.values[max(0, len(l.values)+1-maxRemembered):], value{bytes.Clone(text), mask})
	return true
}

func (l *Ledger) remembered() []value {
	if l == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.values
}

// NamesVariable reports whether mask stands for the value of a variable.
func NamesVariable(mask string) bool { return strings.HasPrefix(mask, variableMask) }

// HasMask reports whether text holds a mask that was made for the set's ledger.
func (set Set) HasMask(text []byte) bool {
	l := set.ledger
	if l == nil || !bytes.Contains(text, []byte(maskStart)) {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for mask := range l.given {
		if bytes.Contains(text, []byte(mask)) {
			return true
		}
	}
	return false
}

// GiveFile records a file of saved output that holds masks.
func (l *Ledger) GiveFile(path string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.files = append(l.files[max(0, len(l.files)+1-maxFiles):], path)
}

// CopiedFile returns such a file if command names it, and may write to a file. Otherwise it returns "".
func (l *Ledger) CopiedFile(command string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, path := range l.files {
		if strings.Contains(command, filepath.Base(path)) && mayWrite(command) {
			return path
		}
	}
	return ""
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
