package secret

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"
)

// A gap is a stretch of a text that a reader does not see, and that may lie within a secret or its name.
type gap struct {
	from, to int
	removed  int // bytes in this gap and those before it
}

type gaps []gap

func (all gaps) with(from, to int) gaps {
	return append(all, gap{from, to, all.removedBy(len(all)) + to - from})
}

// removedBy counts the bytes in the first n gaps.
func (all gaps) removedBy(n int) int {
	if n == 0 {
		return 0
	}
	return all[n-1].removed
}

// maxColour is longer than any sequence that sets colours.
const maxColour = 64

// colours finds the sequences that set colours, and the one that grep adds to each. One that the text
// ends within counts too. Other sequences move the cursor, so they do part what stands around them.
func colours(text []byte) (found gaps) {
	for at := 0; ; {
		next := bytes.IndexByte(text[at:], '\x1b')
		if next < 0 {
			return found
		}
		from := at + next
		if at = from + 1; at < len(text) && text[at] != '[' {
			continue
		}
		at = skip(text[:min(len(text), from+maxColour)], at, inColour)
		if at == len(text) {
			return found.with(from, at)
		}
		if text[at] == 'm' || text[at] == 'K' {
			found = found.with(from, at+1)
		}
	}
}

// screenMarks finds the ends of a screen's rows, its cursor and its highlights.
func screenMarks(text []byte) (found gaps) {
	for at, r := range string(text) {
		if strings.ContainsRune("\n▌«»", r) {
			found = found.with(at, at+utf8.RuneLen(r))
		}
	}
	return found
}

func (all gaps) remove(text []byte) []byte {
	if len(all) == 0 {
		return text
	}
	bare, at := make([]byte, 0, len(text)), 0
	for _, g := range all {
		bare, at = append(bare, text[at:g.from]...), g.to
	}
	return append(bare, text[at:]...)
}

// restore turns the places in a search into those of the text that has its gaps.
func (all gaps) restore(s *search) {
	place := func(bare int) int {
		return bare + all.removedBy(sort.Search(len(all), func(i int) bool { return all[i].to-all[i].removed > bare }))
	}
	for i, found := range s.spans {
		s.spans[i].from, s.spans[i].to = place(found.from), place(found.to-1)+1
	}
	s.open, s.openKey = place(s.open), place(s.openKey)
}
