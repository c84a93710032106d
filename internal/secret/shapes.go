package secret

import "strings"

// A class is a set of bytes.
type class [256]bool

func classOf(members string) *class {
	var c class
	for i := range len(members) {
		c[members[i]] = true
	}
	return &c
}

// allBut returns the class of all bytes but others and the control characters.
func allBut(others string) *class {
	var c class
	for b := int(' '); b < len(c); b++ {
		c[b] = strings.IndexByte(others, byte(b)) < 0
	}
	return &c
}

func (c *class) has(b byte) bool { return c[b] }

func (c *class) count(text string) (n int) {
	for i := range len(text) {
		if c[text[i]] {
			n++
		}
	}
	return n
}

func (c *class) hasAll(text string) bool { return c.count(text) == len(text) }

// skip returns the first place from at on whose byte is not in c.
func skip(text []byte, at int, c *class) int {
	for at < len(text) && c[text[at]] {
		at++
	}
	return at
}

const (
	upperCase     = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	lowerCase     = "abcdefghijklmnopqrstuvwxyz"
	decimal       = "0123456789"
	alphanumerics = upperCase + lowerCase + decimal
)

var (
	upper        = classOf(upperCase)
	lower        = classOf(lowerCase)
	letter       = classOf(upperCase + lowerCase)
	digit        = classOf(decimal)
	alphanumeric = classOf(alphanumerics)
	blank        = classOf(" \t")
	inColour     = classOf(decimal + "[;:")
	inNumber     = classOf(decimal + ".,_-")
	inWords      = classOf(upperCase + lowerCase + "_-., ")
	inIdentifier = classOf(alphanumerics + "_")
	inName       = classOf(alphanumerics + "_-.")
	inPath       = classOf(alphanumerics + "_-./")
	inSlug       = classOf(lowerCase + decimal + "_-./:")
	inGenerated  = classOf(alphanumerics + "!@#$%^&*()-_=+?~")
	inBase64     = classOf(alphanumerics + "+/=")
	inToken      = classOf(alphanumerics + "+/=_-.~:%|,")
)

// A word of this many letters, or a number of this many digits, is no longer ordinary.
const (
	longWord   = 12
	longNumber = 8
)

// isSecretValue reports whether what a variable with a secret's name holds could not be ordinary text.
func isSecretValue(text string) bool {
	switch {
	case len(text) < minLength:
		return false
	case inNumber.hasAll(text):
		return digit.count(text) >= longNumber
	case inWords.hasAll(text) && letter.count(text) < longWord:
		return isRandom(text)
	}
	return !isPath(text)
}

// isPath also holds for a file's name, a dotted name in code and an address that has no secret in it.
func isPath(text string) bool {
	if _, address, isURL := strings.Cut(text, "://"); isURL {
		return !strings.Contains(address, "@") && !hasRandomPart(address)
	}
	for _, root := range []string{"/", "~/", "./", "../", `\\`, `:\`, ":/"} {
		if strings.HasPrefix(text, root) || root[0] == ':' && strings.HasPrefix(text[1:], root) {
			return !inBase64.hasAll(text) || !isRandom(text) || upper.count(text) < len(text)/5 // A key may start with a slash.
		}
	}
	last := text[strings.LastIndexAny(text, "./")+1:]
	return len(last) < len(text) && last != "" && inWords.hasAll(strings.TrimRight(last, decimal)) && !digit.has(last[0]) && inPath.hasAll(text) && !hasRandomPart(text)
}

func hasRandomPart(text string) bool {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return r > 'z' || !alphanumeric.has(byte(r)) }) {
		if len(part) >= longNumber && isRandom(part) {
			return true
		}
	}
	return false
}

// isRandom reports whether text changes between letters and digits, or to upper case, more often than names do.
func isRandom(text string) bool {
	if isCamelCase(text) {
		return false
	}
	changes := countChanges(text)
	return changes >= 3 && changes*6 >= min(len(text), 36) || changes >= 2 && len(text) >= 10 && upper.count(text)*3 >= len(text) && lower.count(text) > 1
}

func countChanges(text string) (changes int) {
	for i := 1; i < len(text); i++ {
		a, b := text[i-1], text[i]
		if lower.has(a) && upper.has(b) || letter.has(a) && digit.has(b) || digit.has(a) && letter.has(b) {
			changes++
		}
	}
	return changes
}

// isGenerated reports whether text is a long jumble of letters, digits and signs, such as Django makes.
// By chance, a part of one may look like code or a placeholder.
func isGenerated(text string) bool {
	return len(text) >= 20 && inGenerated.hasAll(text) && strings.ContainsAny(text, "!@#%^&*") && digit.count(text) >= 2 && countChanges(text) >= 4
}

// isUnmistakable reports whether a secret could not be ordinary text even where no name stands with it, as shop-db-2024 could.
func isUnmistakable(text string) bool {
	if inSlug.hasAll(text) && !alphanumeric.hasAll(text) {
		return hasRandomPart(text)
	}
	return len(text) >= longNumber && isRandom(text) || len(text) >= longWord && digit.count(text) > 0 && letter.count(text) > 0
}

// isCamelCase reports whether text is only letters, with few of them in upper case.
func isCamelCase(text string) bool { return letter.hasAll(text) && upper.count(text)*4 <= len(text) }

// isToken reports whether text is long, and mixes letters with digits or has no words in it.
func isToken(text string) bool {
	return len(text) >= longWord && inToken.hasAll(text) && !isPath(text) &&
		(letter.count(text) > 0 && digit.count(text) > 0 || len(text) >= 16 && isRandom(text))
}

// isPlaceholder reports whether text only says where a secret goes, as in a template or a manual.
func isPlaceholder(text string) bool {
	for _, mark := range []string{"${", "$(", "{{", "%(", "%s", "...", "…", "***", "[redacted"} {
		if strings.Contains(text, mark) {
			return true
		}
	}
	first, last := text[0], text[len(text)-1]
	switch {
	case first == '$':
		return inName.hasAll(strings.TrimPrefix(text[1:], "env:"))
	case first == '<' && strings.Contains(text, ">"), first == '%' && last == '%', strings.Contains(text, "{") && last == '}':
		return true
	}
	return inWords.hasAll(text) && strings.Contains(strings.ToLower(text), "your")
}
