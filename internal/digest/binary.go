package digest

import "strings"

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
// A NUL after text does not count, since it may part two names.
func IsNoise(line string) bool {
	odd := 0
	for i := range len(line) {
		c := line[i]
		if c < ' ' && (c < '\a' || c > '\r') && c != '\x1b' && (c != 0 || i == 0 || line[i-1] < ' ') {
			odd++
		}
	}
	return odd*25 > len(line)
}
