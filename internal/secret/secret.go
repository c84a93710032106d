// Package secret keeps the values of variables that look like secrets out of our own words.
package secret

import (
	"slices"
	"strings"
)

// minLength leaves values such as "1" and "false" alone, which would match all over a text.
const minLength = 6

var (
	// parts mark a name wherever they stand in it.
	parts = []string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "APIKEY"}
	// lastWords mark a name only at its end, so that SSH_AUTH_SOCK and KEY_FILE stay readable.
	lastWords = []string{"KEY", "PASS", "PWD", "PAT", "AUTH", "DSN", "COOKIE"}
)

func looksSecret(name string) bool {
	name = strings.ToUpper(name)
	last := name[strings.LastIndexByte(name, '_')+1:]
	return name != "PWD" && slices.Contains(lastWords, last) ||
		slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
}

// Hide writes $NAME in place of each secret's value. env holds NAME=value entries.
func Hide(text string, env []string) string {
	var found [][2]string
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= minLength && looksSecret(name) && strings.Contains(text, value) {
			found = append(found, [2]string{value, "$" + name})
		}
	}
	// The longest goes first, since one secret may begin with another.
	slices.SortStableFunc(found, func(a, b [2]string) int { return len(b[0]) - len(a[0]) })
	var pairs []string
	for _, pair := range found {
		pairs = append(pairs, pair[:]...)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
