package validate

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

const (
	maxPattern = 1000
	maxWeight  = 10_000
)

// compileUntil returns nil and no problem for an empty text.
func compileUntil(until string) (*regexp.Regexp, problem) {
	if until == "" {
		return nil, problem{}
	}
	if utf8.RuneCountInString(until) > maxPattern {
		return nil, problem{"until", fmt.Sprintf(`"until" is over %d characters. Send a shorter one.`, maxPattern)}
	}
	until = "(?m)" + until
	parsed, err := syntax.Parse(until, syntax.Perl)
	if bad, isBad := errors.AsType[*syntax.Error](err); isBad {
		return nil, problem{"until", fmt.Sprintf(
			`"until" is not a regular expression in RE2 syntax (%s). RE2 has no lookaround or backreference. `+
				`To match the text itself, put a backslash before each of its symbols.`, bad.Code)}
	}
	if weight(parsed) > maxWeight {
		return nil, problem{"until", `"until" repeats too much. Use * or + in place of large counts in braces.`}
	}
	return regexp.MustCompile(until), problem{}
}

// weight estimates the size of a compiled pattern, in which each counted repeat is written out.
func weight(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += weight(sub)
	}
	if re.Op == syntax.OpRepeat {
		n *= max(1, re.Min, re.Max)
	}
	return n
}
