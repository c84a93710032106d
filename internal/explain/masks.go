package explain

import (
	"fmt"
	"strings"
)

// WhatAMaskIs goes with the first reply that has a mask.
const WhatAMaskIs = "Each \"[redacted …]\" stands for a secret that is hidden from you. The real value is intact, and commands can use it. " +
	"Never write a mask to a file, with any tool: it would replace the secret."

// HoldsMask refuses a command or an input, which what names, that holds a mask.
func HoldsMask(what, mask string) string {
	return fmt.Sprintf("Refused; nothing ran. The %s holds %s, which is a mask and not the real value. Written to a file, it would destroy the secret. "+
		"Use the variable that holds the value, or edit around that line and leave it as it is.", what, mask)
}

// CutMarker is the line that stands in stdout or stderr where bytes are left out. It starts a new line after head.
func CutMarker(head string, dropped int64) string {
	marker := fmt.Sprintf("[… %d bytes cut …]\n", dropped)
	if head != "" && !strings.HasSuffix(head, "\n") {
		return "\n" + marker
	}
	return marker
}
