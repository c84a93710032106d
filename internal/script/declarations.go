package script

import (
	"iter"
	"strconv"
	"strings"
)

// A declaration is one variable or alias, as a shell lists it.
type declaration struct {
	text              string // all of it, with its newline
	flags             string // as in `declare -rx`
	name, value       string
	hasValue, isArray bool
}

// declarations reads such a list. The parser in parse.go cannot, because it refuses bytes that are
// not UTF-8, which a variable may hold.
func declarations(list string) iter.Seq[declaration] {
	return func(yield func(declaration) bool) {
		for list != "" {
			d, rest := nextDeclaration(list)
			if d.text, list = list[:len(list)-len(rest)], rest; d.name != "" && !yield(d) {
				return
			}
		}
	}
}

// variables leaves out the loader's own, and names that a variable cannot have.
func variables(list string) iter.Seq[declaration] {
	return func(yield func(declaration) bool) {
		for d := range declarations(list) {
			if isName(d.name) && !isLoaders(d.name) && !yield(d) {
				return
			}
		}
	}
}

// nextDeclaration reads `NAME=WORD`, which a builtin's name and flags may precede. The word is optional.
func nextDeclaration(text string) (d declaration, rest string) {
	end := strings.IndexAny(text, "=\n")
	if end < 0 {
		return d, ""
	}
	words := strings.Split(text[:end], " ")
	if d.name = words[len(words)-1]; len(words) > 2 {
		d.flags = words[1]
	}
	if d.hasValue = text[end] == '='; !d.hasValue {
		return d, text[end+1:]
	}
	d.isArray = strings.HasPrefix(text[end+1:], "(")
	d.value, rest = unquoteLine(text[end+1:])
	return d, rest
}

func isName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	})
}

// unquoteLine removes the quoting from text, up to the first newline that is not quoted.
func unquoteLine(text string) (value, rest string) {
	var out []byte
	quote := byte(0) // the kind of quotes that are open, with $ for $'...'
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote == 0 && c == '\n':
			return string(out), text[i+1:]
		case quote == 0 && strings.HasPrefix(text[i:], "$'"):
			quote = '$'
			i++
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case c == quote && c != '$', c == '\'' && quote == '$':
			quote = 0
		case c != '\\' || quote == '\'' || i+1 == len(text):
			out = append(out, c)
		case quote == '$':
			b, size := unescape(text[i:])
			out = append(out, b)
			i += size - 1
		default:
			i++
			out = append(out, text[i])
		}
	}
	return string(out), ""
}

// unescape returns the byte that an escape inside $'...' stands for, and the escape's length.
func unescape(text string) (byte, int) {
	if text[1] == 'E' {
		return '\x1b', 2
	}
	if value, multibyte, rest, err := strconv.UnquoteChar(text, '\''); err == nil && !multibyte {
		return byte(value), len(text) - len(rest)
	}
	return text[1], 2
}
