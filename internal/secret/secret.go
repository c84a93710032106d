// Package secret keeps the values of variables out of text.
package secret

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// minLength leaves values such as "1" and "false" alone, which would match all over a text.
const minLength = 6

// LikelyNames are patterns of the names that look like secrets.
var LikelyNames = []string{
	"*TOKEN", "*TOKEN_*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*", "*APIKEY*",
	"*_KEY", "*_PASS", "*_PWD", "*_PAT", "*_AUTH", "*_DSN", "*_COOKIE",
}

type secret struct{ value, mask []byte }

// A Set is the values that are to be masked, the longest first. The zero value masks nothing.
type Set []secret

// Find returns the values in env, which holds NAME=value entries, whose names match a pattern in any letter case.
func Find(patterns, env []string) Set {
	return find(patterns, env, func(name string) string { return "[redacted $" + name + "]" })
}

// Hide writes $NAME in a command line in place of the value of each variable that looks like a secret.
func Hide(line string, env []string) string {
	return find(LikelyNames, env, func(name string) string { return "$" + name }).Mask(line)
}

func find(patterns, env []string, mask func(name string) string) (set Set) {
	if len(patterns) == 0 {
		return nil
	}
	matches := matcher(patterns)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if value = strings.TrimSpace(value); len(value) < minLength || !matches(name) {
			continue
		}
		for _, form := range []string{value, strings.ReplaceAll(value, "\n", "\r\n")} { // A terminal makes the second.
			set = append(set, secret{[]byte(form), []byte(mask(name))})
		}
	}
	return Set(nil).With(set)
}

// matcher runs on every variable of every call. So it first looks for a word that each pattern needs,
// which is many times quicker than path.Match.
func matcher(patterns []string) func(name string) bool {
	upper, words := make([]string, len(patterns)), make([]string, len(patterns))
	for i, pattern := range patterns {
		upper[i] = strings.ToUpper(pattern)
		if word := strings.Trim(upper[i], "*"); !strings.ContainsAny(word, `*?[\`) {
			words[i] = word
		}
	}
	return func(name string) bool {
		name = strings.ToUpper(name)
		for i, word := range words {
			if !strings.Contains(name, word) {
				continue
			}
			if matched, _ := path.Match(upper[i], name); matched {
				return true
			}
		}
		return false
	}
}

// With returns a set that masks the values of both.
func (set Set) With(other Set) Set {
	both := slices.Clone(set)
	for _, s := range other {
		if !slices.ContainsFunc(both, func(known secret) bool { return bytes.Equal(known.value, s.value) }) {
			both = append(both, s)
		}
	}
	slices.SortStableFunc(both, func(a, b secret) int { return len(b.value) - len(a.value) })
	return both
}

// Mask is for a text that is whole.
func (set Set) Mask(text string) string {
	if len(set) == 0 {
		return text
	}
	masked, _ := set.mask([]byte(text), len(text))
	return string(masked)
}

// mask replaces the values that begin before end. It returns the result up to where it got, and the rest of data.
func (set Set) mask(data []byte, end int) (masked, rest []byte) {
	next := make([]int, len(set)) // where each value is next found, or len(data)
	for i := range next {
		next[i] = -1
	}
	for at := 0; ; {
		first := 0
		for i, s := range set {
			if next[i] < at {
				if next[i] = at + bytes.Index(data[at:], s.value); next[i] < at {
					next[i] = len(data)
				}
			}
			if next[i] < next[first] {
				first = i
			}
		}
		if next[first] >= end {
			if end = max(at, end); at == 0 {
				return data[:end], data[end:]
			}
			return append(masked, data[at:end]...), data[end:]
		}
		masked = append(append(masked, data[at:next[first]]...), set[first].mask...)
		at = next[first] + len(set[first].value)
	}
}
