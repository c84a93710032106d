// Package quote writes text into a POSIX shell's command line.
package quote

import "strings"

// Word returns one word that stands for text, byte for byte. The text must hold no NUL.
func Word(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
