package script

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A declaration is one variable, alias or option, as a shell lists it.
type declaration struct {
	text              string // all of it
	flags             string // as in `declare -rx`
	name, value       string
	hasValue, isArray bool
}

// declarations reads such a list. The parser in parse.go cannot, because it refuses bytes that are
// not UTF-8, which a variable may hold.
func declarations(list string) iter.Seq[declaration] {
	return func(yield func(declaration) bool) {
		for list != "" {
			line, rest := unquoteLine(list)
			d := declaration{text: strings.TrimSuffix(list[:len(list)-len(rest)], "\n")}
			line, d.value, d.hasValue = strings.Cut(line, "=")
			words := strings.Split(line, " ")
			if d.name, d.isArray = words[len(words)-1], strings.HasPrefix(d.text, line+"=("); len(words) > 2 {
				d.flags = words[1]
			}
			if list = rest; d.name != "" && !yield(d) {
				return
			}
		}
	}
}

func (s Shell) addVariables(to Definitions, list string) {
	for d := range declarations(list) {
		def := Definition{Exported: strings.Contains(d.flags, "x") || strings.HasPrefix(d.text, "export ")}
		if def.IsText = d.hasValue && !d.isArray && !strings.ContainsAny(d.flags, "aA"); def.IsText {
			def.Value, _, _ = strings.Cut(d.value, "\x00") // Zsh's can hold more than a program gets.
		}
		switch {
		case !isName(d.name):
			continue
		case isShellsOwn(d.name):
		case s.list == posixList: // Without command, a variable that this shell keeps read-only would end it.
			def.command = `\command eval ` + Quote(d.text)
		default:
			def.command = d.text
		}
		to[Item{Variable, d.name}] = def
	}
}

// addEnvironment takes exported variables as NAME=value.
func (d Definitions) addEnvironment(entries ...string) {
	for _, entry := range entries {
		if name, value, _ := strings.Cut(entry, "="); name != "" {
			d[Item{Variable, name}] = Definition{Exported: true, IsText: true, Value: value}
		}
	}
}

// addFunctions cuts the list of all functions where each of names begins. They are in the same order.
func (s Shell) addFunctions(to Definitions, names, list string) {
	list = "\n" + strings.TrimSuffix(list, "\n")
	for _, d := range slices.Backward(slices.Collect(declarations(names))) {
		if at := strings.LastIndex(list, "\n"+d.name+s.opening); at >= 0 {
			def := Definition{Exported: strings.Contains(d.flags, "x"), command: list[at+1:]}
			if list = list[:at]; def.Exported { // Not every bash lists that.
				def.command += "\n" + `\builtin export -f ` + Quote(d.name)
			}
			to[Item{Function, d.name}] = def
		}
	}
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
