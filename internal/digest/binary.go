package digest

import (
	"strings"
	"unicode/utf8"
)

// IsBinary reports whether most of output is in lines that are not text. A few stray bytes do not count.
func IsBinary(output string) bool {
	const fewBytes = 16
	noise := 0
	for line := range strings.Lines(output) {
		if IsNoise(line) {
			noise += len(line)
		}
	}
	return noise > max(fewBytes, len(output)/2)
}

// IsNoise reports whether over 4% of a line is control bytes that text does not use. Random bytes have 9%.
// What may part two fields does not count: a NUL after text, or a separator in a line that has text.
func IsNoise(line string) bool {
	odd, separators := 0, 0
	for i := range len(line) {
		switch c := line[i]; {
		case 1 <= c && c <= 3, 0x1c <= c && c <= 0x1f:
			separators++
		case c < ' ' && (c < '\a' || c > '\r') && c != '\x1b' && (c != 0 || i == 0 || line[i-1] < ' '):
			odd++
		}
	}
	if separators*5 > len(line)*4 || !utf8.ValidString(line) {
		odd += separators
	}
	return odd*25 > len(line)
}
