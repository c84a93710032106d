package secret

import (
	"encoding/binary"
	"path"
	"slices"
	"strings"
)

// LikelyNames are patterns of the names that look like secrets.
var LikelyNames = []string{
	"*TOKEN", "*TOKENS", "*TOKEN_*", "*SECRET*", "*PASSWORD*", "*PASSWD*", "*PASSPHRASE*", "*CREDENTIAL*", "*APIKEY*", "*API_KEY*",
	"*_KEY", "*_KEYS", "*_KEY_DATA", "*_PASS", "*_PWD", "*_PAT", "*_AUTH", "*AUTHORIZATION", "*_DSN", "*_COOKIE",
	"*WEBHOOK_URL",
}

// Rules say which names are those of secrets. Nil masks nothing.
type Rules struct {
	names, listed patterns
	// starts marks the three letters with which a name's pattern or a token's prefix can start.
	// It lets one quick pass find the few places in a text that are worth a closer look.
	starts [1 << 15]uint8
	// goesOn marks the second to fourth letters of a longer word, since the first three are common, as in "create".
	goesOn [1 << 15]bool
}

const (
	startsName = 1 << iota
	startsToken
	isWord   // they are all of a pattern's word
	endsName // they are that, and end the pattern
)

// NewRules takes patterns that match in any letter case. listed are those among them that the operator chose.
// It returns nil if there are no patterns.
func NewRules(names, listed []string) *Rules {
	if len(names) == 0 {
		return nil
	}
	r := &Rules{names: compile(names), listed: compile(listed)}
	for _, p := range r.names {
		if len(p.word) >= 3 {
			r.markName(p.word, strings.HasSuffix(p.glob, p.word))
		}
	}
	r.markName("BEARER", true)
	for _, form := range tokenForms {
		r.mark(form.prefix, startsToken)
	}
	return r
}

// hash gives the place in starts of the three bytes at the low end of word, whatever their letters' case.
func hash(word uint64) uint32 { return uint32(word) & 0xdfdfdf * 0x9e3779b1 >> 17 }

func firstThree(text []byte) uint64 {
	return uint64(text[0]) | uint64(text[1])<<8 | uint64(text[2])<<16
}

func (r *Rules) mark(word string, kind uint8) { r.starts[hash(firstThree([]byte(word)))] |= kind }

// markName takes the word of a pattern. With last, no letter follows it in a name.
func (r *Rules) markName(word string, last bool) {
	switch r.mark(word, startsName); {
	case len(word) > 3:
		r.goesOn[hash(firstThree([]byte(word[1:])))] = true
	case last:
		r.mark(word, endsName)
	default:
		r.mark(word, isWord)
	}
}

// mayBeName looks at the fourth byte of a text whose first three are of that kind.
func (r *Rules) mayBeName(kind uint8, text []byte) bool {
	return len(text) > 3 && (kind&isWord != 0 || kind&endsName != 0 && !letter.has(text[3]) || r.goesOn[hash(firstThree(text[1:]))])
}

// findByRules finds the secrets that need no variable to be known.
func (s *search) findByRules(r *Rules) {
	s.findPrivateKeys()
	s.findURLPasswords()
	nameFrom, tokenFrom := 0, 0 // Nothing before these needs another look, which keeps the time linear.
	for at := r.nextStart(s.text, 0); at+3 <= len(s.text); at = r.nextStart(s.text, at) {
		for end := min(at+startsInWord, len(s.text)-2); at < end; at++ {
			kind := r.starts[hash(firstThree(s.text[at:]))]
			if kind&startsToken != 0 && at >= tokenFrom {
				tokenFrom = s.findToken(at)
			}
			if kind&startsName != 0 && at >= nameFrom && r.mayBeName(kind, s.text[at:]) {
				nameFrom = s.findNamed(r, at)
			}
		}
	}
}

// startsInWord is how many runs of three bytes there are in eight.
const startsInWord = 6

// nextStart passes over text in which nothing starts, a machine word at a time. Most of masking's time is spent here.
func (r *Rules) nextStart(text []byte, at int) int {
	const letterBits = 0x4040404040404040
	for t := &r.starts; at+8 <= len(text); at += startsInWord {
		w := binary.LittleEndian.Uint64(text[at:])
		if w&letterBits != 0 && t[hash(w)]|t[hash(w>>8)]|t[hash(w>>16)]|t[hash(w>>24)]|t[hash(w>>32)]|t[hash(w>>40)] != 0 {
			break
		}
	}
	return at
}

// A pattern has the longest word that every name which it matches must hold. Looking for that first is
// many times quicker than path.Match, which counts since every variable of every call is tried.
type pattern struct{ glob, word string }

type patterns []pattern

func compile(globs []string) (all patterns) {
	for _, glob := range globs {
		p := pattern{glob: strings.ToUpper(glob)}
		certain, _, _ := strings.Cut(p.glob, "[")
		for word := range strings.FieldsFuncSeq(certain, func(r rune) bool { return r < 'A' || r > 'Z' }) {
			if len(word) > len(p.word) {
				p.word = word
			}
		}
		all = append(all, p)
	}
	return all
}

// match takes a name in upper case.
func (all patterns) match(name string) bool {
	return slices.ContainsFunc(all, func(p pattern) bool {
		if !strings.Contains(name, p.word) {
			return false
		}
		matched, _ := path.Match(p.glob, name)
		return matched
	})
}
