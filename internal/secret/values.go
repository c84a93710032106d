package secret

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"strings"
)

const (
	// minLength leaves values such as "1" and "false" alone, which would match all over a text.
	minLength = 6
	// maxParts bounds the lines and items of one value that are looked for.
	maxParts = 128
)

// A value is what a variable holds, a line or an item of that, or a secret that a Ledger remembers.
type value struct {
	text []byte
	mask string
}

func hasValue(values []value, text []byte) bool {
	return slices.ContainsFunc(values, func(v value) bool { return bytes.Equal(v.text, text) })
}

// Entries gives the names and values of NAME=value entries.
func Entries(list []string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, entry := range list {
			if name, value, _ := strings.Cut(entry, "="); !yield(name, value) {
				return
			}
		}
	}
}

// Find returns a set that masks the secrets among variables, and those that the rules find.
func (r *Rules) Find(variables iter.Seq2[string, string]) Set {
	if r == nil {
		return Set{}
	}
	type variable struct{ name, upper, whole string }
	var found []variable
	for name, whole := range variables {
		upper := strings.ToUpper(name)
		if whole = strings.TrimSpace(whole); len(whole) >= minLength && r.names.match(upper) && !r.describesSecret(upper, whole) {
			found = append(found, variable{name, upper, whole})
		}
	}
	slices.SortFunc(found, func(a, b variable) int { return strings.Compare(a.name, b.name) }) // A value with two names always gets the same mask.
	set := Set{rules: r}
	for _, v := range found {
		name, upper, whole := v.name, v.upper, v.whole
		texts := secretParts(whole)
		if r.listed.match(upper) || len(texts) > 0 && !strings.Contains(whole, "\n") || isSecretValue(whole) {
			texts = append(texts, whole, strings.ReplaceAll(whole, "\n", "\r\n")) // A terminal makes the second.
		}
		for _, text := range texts {
			if !hasValue(set.values, []byte(text)) {
				set.values = append(set.values, value{[]byte(text), variableMask + name + "]"})
			}
		}
	}
	return set
}

// secretParts returns the lines of a value, or the items of a list, that are secrets by themselves.
func secretParts(whole string) (parts []string) {
	separator := ","
	if strings.Contains(whole, "\n") {
		separator = "\n"
	}
	for part := range strings.SplitSeq(whole, separator) {
		// The frame of a private key and the fields of a JSON file are the same for everyone.
		part = strings.TrimSpace(part)
		if len(parts) < maxParts && isSecretValue(part) && !strings.HasPrefix(part, "-----") && part[0] != '"' {
			parts = append(parts, part)
		}
	}
	return parts
}

// findValues takes one pass, however many values there are. It reads four bytes at each stride, which is
// so short that it meets one of the first such probes of any value.
func (s *search) findValues(values []value) {
	const probeSize, maxStride, bits = 4, 8, 12
	if len(values) == 0 {
		return
	}
	stride := maxStride
	for _, v := range values {
		stride = min(stride, len(v.text)-probeSize+1)
	}
	slot := func(text []byte) uint32 { return binary.LittleEndian.Uint32(text) * 0x9e3779b1 >> (32 - bits) }
	// The probes of one slot form a chain, in the order of their values and then of where those would start. 0 ends it.
	type probe struct{ value, offset, next int32 }
	var first [1 << bits]int32
	probes, ends := make([]probe, 1, 1+stride*len(values)), make([]int, len(values))
	for i, v := range slices.Backward(values) {
		for offset := range stride {
			chain := &first[slot(v.text[offset:])]
			probes = append(probes, probe{int32(i), int32(offset), *chain})
			*chain = int32(len(probes) - 1)
		}
	}
	for at, text := 0, s.text; at+probeSize <= len(text); at += stride {
		for n := first[slot(text[at:at+probeSize])]; n > 0; n = probes[n].next {
			i, from := probes[n].value, at-int(probes[n].offset)
			if from >= ends[i] && bytes.HasPrefix(text[from:], values[i].text) {
				ends[i] = from + len(values[i].text)
				s.add(from, ends[i], values[i].mask)
			}
		}
	}
}

// unfinished returns the longest end of text that is the start of a value. It is empty if there is none.
func (set Set) unfinished(text []byte) span {
	gaps := colours(text)
	s := search{text: gaps.remove(text)}
	s.open = len(s.text)
	mask := ""
	for _, v := range set.known() {
		for at := max(0, len(s.text)-len(v.text)+1); at < s.open; at++ {
			if s.text[at] == v.text[0] && bytes.HasPrefix(v.text, s.text[at:]) {
				s.open, mask = at, v.mask
			}
		}
	}
	gaps.restore(&s)
	return span{s.open, len(text), mask}
}

// remainder returns the longest start of text that is the end of a value. It is empty if there is none.
func (set Set) remainder(text []byte) (found span) {
	for _, v := range set.known() {
		for n := min(len(v.text)-1, len(text)); n > found.to; n-- {
			if bytes.HasSuffix(v.text, text[:n]) {
				found = span{0, n, v.mask}
			}
		}
	}
	return found
}
