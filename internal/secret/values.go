package secret

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

const (
	// minLength leaves values such as "1" and "false" alone, which would match all over a text.
	minLength = 6
	// maxParts bounds the lines and items of one value that are looked for, since each costs a pass over the text.
	maxParts = 128
	// quickNeedle is a length up to which bytes.Index takes its quickest way.
	quickNeedle = 31
)

// A value is what a variable holds, or a line or an item of that.
type value struct {
	text []byte
	mask string
}

// Find returns a set that masks the secrets among variables, which are NAME=value entries, and those that the rules find.
func (r *Rules) Find(variables []string) Set {
	if r == nil {
		return Set{}
	}
	return Set{rules: r, values: r.values(variables, func(name string) string { return "[redacted $" + name + "]" })}
}

var likelyRules = sync.OnceValue(func() *Rules { return NewRules(LikelyNames, nil) })

// Hide writes $NAME in a process's command line in place of each variable's value that looks like a secret.
func Hide(line string, variables []string) string {
	return Set{values: likelyRules().values(variables, func(name string) string { return "$" + name })}.Mask(line)
}

func (r *Rules) values(variables []string, mask func(name string) string) (found []value) {
	for _, entry := range variables {
		name, whole, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(name)
		if whole = strings.TrimSpace(whole); len(whole) < minLength || !r.names.match(upper) {
			continue
		}
		texts := secretParts(whole)
		if r.listed.match(upper) || len(texts) > 0 && !strings.Contains(whole, "\n") || isSecretValue(whole) {
			texts = append(texts, whole, strings.ReplaceAll(whole, "\n", "\r\n")) // A terminal makes the second.
		}
		for _, text := range texts {
			if !slices.ContainsFunc(found, func(known value) bool { return string(known.text) == text }) {
				found = append(found, value{[]byte(text), mask(name)})
			}
		}
	}
	return found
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

// byCommonness lists the bytes that output is mostly made of, the commonest first.
const byCommonness = " etarionslcd0u\npm.f_1h/g,2-b=y()v:xw\"3k4856ETSAIRC97NOPLDMF"

// rarest returns the place in text of the byte that output is least likely to hold. bytes.Index is
// many times quicker if its needle starts with such a byte.
func rarest(text []byte) (at int) {
	best := 0
	for i, c := range text[:len(text)-harmless] {
		rank := strings.IndexByte(byCommonness, c)
		if rank < 0 {
			return i
		}
		if rank > best {
			at, best = i, rank
		}
	}
	return at
}

func (s *search) findValue(v value) {
	offset := rarest(v.text)
	needle := v.text[offset:min(len(v.text), offset+quickNeedle)]
	for at := 0; at+offset < len(s.text); {
		next := bytes.Index(s.text[at+offset:], needle)
		if next < 0 {
			return
		}
		if at += next; bytes.HasPrefix(s.text[at:], v.text) {
			s.add(at, at+len(v.text), v.mask)
			at += len(v.text)
		} else {
			at++
		}
	}
}

// unfinished returns the longest end of text that is the start of a value. It is empty if there is none.
func (set Set) unfinished(text []byte) span {
	gaps := colours(text)
	s := search{text: gaps.remove(text)}
	s.open = len(s.text)
	mask := ""
	for _, v := range set.values {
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
	for _, v := range set.values {
		for n := min(len(v.text)-1, len(text)); n > found.to; n-- {
			if bytes.HasSuffix(v.text, text[:n]) {
				found = span{0, n, v.mask}
			}
		}
	}
	return found
}
