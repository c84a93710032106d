package secret

import (
	"regexp"
	"strings"
	"sync"
)

var (
	loads   = regexp.MustCompile(`(^|[\n;&|({]|\b(then|do|else))\s*\.\s|\bsource\s|\b(eval|export)\s.*[$\x60]`)
	prompts = regexp.MustCompile(`(?i)\b(pass(word|phrase|code)|token|secret|(api|access|private).key|pin)\b.*[:?>›»]\s*$`)
)

// MayLoad reports whether a command may give its shell a secret: it reads a script or makes variables from other text, or it names one.
func (r *Rules) MayLoad(command string) bool {
	if r == nil {
		return false
	}
	for word := range strings.FieldsFuncSeq(strings.ToUpper(command), func(c rune) bool { return c > 'z' || !inIdentifier.has(byte(c)) }) {
		if r.names.match(word) {
			return true
		}
	}
	return loads.MatchString(command)
}

// mayWrite reports whether a command redirects its output to a file, or runs a program that copies.
func mayWrite(command string) bool {
	return writes().MatchString(writesNothing().ReplaceAllString(command, " "))
}

var (
	writesNothing = lazily(`'[^']*'|"[^"]*"|>\s*(&[\d-]|/dev/(null|stdout|stderr)|\$null)`)
	writes        = lazily(`(?i)>|(^|[\s;&|(])(cp|mv|tee|dd|install|rsync|sponge|(set|add)-content|out-file|(copy|move)-item|tee-object)\s`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// AsksForSecret reports whether the unfinished last line of a program's output is a prompt for a password or the like.
func AsksForSecret(line []byte) bool { return prompts.Match(colours(line).remove(line)) }
