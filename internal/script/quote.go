package script

import (
	"strings"
	"unicode"
)

// A Language is a family of shells. Its values are those of schema.Options.Language.
type Language string

// The languages.
const (
	POSIX      Language = ""
	PowerShell Language = "powershell"
	// LegacyPowerShell is any before 7.3, which hands arguments to a program without escaping them.
	LegacyPowerShell Language = "legacy-powershell"
)

// Quote returns one word of a POSIX shell that stands for text, byte for byte. The text must hold no NUL.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// PowerShell takes each of these for a plain quote.
const singleQuotes, doubleQuotes = "'‘’‚‛", `"“”„`

// Quote returns one word that stands for text.
func (l Language) Quote(text string) string {
	if l == POSIX {
		return Quote(text)
	}
	for _, quote := range strings.Split(singleQuotes, "") {
		text = strings.ReplaceAll(text, quote, quote+quote)
	}
	return "'" + text + "'"
}

// Call returns the start of a command that runs the program at path.
func (l Language) Call(path string) string {
	if l == POSIX {
		return Quote(path)
	}
	return "& " + l.Quote(path)
}

// Garbles reports whether the shell would change word on its way to a program, however it is quoted.
func (l Language) Garbles(word string) bool {
	unescaped := word == "" || strings.Contains(word, `"`) || strings.HasSuffix(word, `\`) && strings.ContainsFunc(word, unicode.IsSpace)
	return l != POSIX && word == "--%" || l == LegacyPowerShell && unescaped
}
