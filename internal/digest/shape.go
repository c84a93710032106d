package digest

import "bytes"

// A token is a run of these classes of byte.
const (
	lower = 1 << iota
	upper
	digit
	joiner // it makes a name of the words that it joins
	dash
)

var classes = func() (table [256]uint8) {
	for class, members := range map[uint8]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789", joiner: `_./\`, dash: "-",
	} {
		for _, c := range members {
			table[c] = class
		}
	}
	return table
}()

const prime = 0x100000001b3 // The hashes are FNV-1a.

// shapeOf hashes a visible line without its names and numbers, and without the length of its padding.
// It appends a hash of each whole number to numbers, but for the minutes and seconds of a time.
func shapeOf(line []byte, numbers []uint64) (uint64, []uint64) {
	// In a bare list or in JSON, the names are all that a line says.
	keepNames := bytes.IndexByte(line, ' ') < 0 || line[0] == '{'
	hash := uint64(prime)
	for i := 0; i < len(line); {
		if c := line[i]; classes[c]&(lower|upper|digit) == 0 {
			if c != ' ' && (i == 0 || line[i-1] != c) && (c != '-' || i+1 == len(line) || classes[line[i+1]] != digit) {
				hash = (hash ^ uint64(c)) * prime
			}
			i++
			continue
		}
		start, word, seen := i, hash, uint8(0)
		for ; i < len(line); i++ {
			class := classes[line[i]]
			if class == 0 || class >= joiner && (i+1 == len(line) || classes[line[i+1]] == 0 || line[i+1] == '.') {
				break
			}
			word, seen = (word^uint64(line[i]))*prime, seen|class
		}
		if seen == digit && len(numbers) < maxNumbers && (start < 2 || line[start-1] != ':' || classes[line[start-2]] != digit) {
			numbers = append(numbers, word)
		}
		// A zero stays, since "0 failed" is no failure.
		zero := line[start] == '0' && i == start+1 && (start == 0 || line[start-1] == ' ') && i < len(line) && (line[i] == ' ' || line[i] == ',')
		if !zero && (seen&digit != 0 || !keepNames && isName(line, start, i, seen)) {
			word = hash
		}
		hash = (word ^ ' ') * prime
	}
	return hash, numbers
}

// isName tells whether a token with no digit is a name: a path, a word in quotes, or the likes of load_user and loadUser.
// A type or a constant, such as io.ReadTimeout or ERR_CLOSED, says what happened, and so does a word of trouble.
func isName(line []byte, start, end int, seen uint8) bool {
	token := line[start:end]
	if seen&(upper|joiner) != 0 {
		last := token[bytes.LastIndexByte(token, '.')+1:]
		if len(last) == 0 || classes[last[0]] != upper || seen&lower != 0 && bytes.ContainsAny(last, `_/\`) || len(last) > 4 && string(last[:4]) == "Test" {
			return true
		}
	}
	if start == 0 || end == len(line) || line[start-1] == ' ' {
		return false
	}
	before, after := line[start-1], line[end]
	quoted := before == after && (before == '\'' || before == '"' || before == '`') || bytes.HasSuffix(line[:start], []byte("‘")) ||
		before == '[' && start > 1 && classes[line[start-2]] != 0
	return quoted && rankWord(token) == plain
}
