package script

import "strings"

// Quote returns one word that stands for text, byte for byte. The text must hold no NUL.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
