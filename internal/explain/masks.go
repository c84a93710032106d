package explain

import (
	"fmt"
	"strings"
)

// WhatAMaskIs goes with the first reply that has a mask.
const WhatAMaskIs = "Each \"[redacted …]\" stands for a secret that is hidden from you. The real value is intact, and commands can use it. " +
	"Never write a mask to a file, with any tool: it would replace the secret."

// HoldsMask refuses a command or an input, which what names, that holds a mask.
func HoldsMask(what, mask string, namesVariable bool) string {
	advice := "Match"
	if namesVariable {
		advice = "Use the variable that it names, if that is set. Or match"
	}
	return fmt.Sprintf("Refused; nothing ran. The %s holds %s, which is a mask that you were shown, and not the real value. "+
		"A search for it would not find the secret, and writing it over the secret would destroy that. "+
		"%s the text next to it, or edit around that line and leave the value as it is.", what, mask, advice)
}

// CopiesMasks refuses a command or an input that names a saved file with masks, and may write to a file.
func CopiesMasks(what, file string) string {
	return fmt.Sprintf("Refused; nothing ran. The %s names %s, and seems to write to a file. That saved output has masks in place of secrets, "+
		"so a copy could destroy the real values. Print from it in a command that writes no file. "+
		"For a true copy, use the original file, or redirect the output of the command that made it.", what, file)
}

// CutMarker is the line that stands in stdout or stderr where bytes are left out. It starts a new line after head.
func CutMarker(head string, dropped int64) string {
	marker := fmt.Sprintf("[… %d bytes cut …]\n", dropped)
	if head != "" && !strings.HasSuffix(head, "\n") {
		return "\n" + marker
	}
	return marker
}
