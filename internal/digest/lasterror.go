package digest

import "bytes"

// LastError returns the last line of output that reports an error, or "". In a traceback, that is the one with the cause.
func LastError(output []byte) (last string) {
	for line := range bytes.Lines(output) {
		if line = visible(line); mayRank(line) && rankLine(line) >= logged && isReport(string(line)) {
			last = string(line)
		}
	}
	return last
}
