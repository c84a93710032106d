package screen

import "strings"

// maxPauses bounds how often the typing of one input pauses after an Escape.
const maxPauses = 20

// An InputMode says how the program takes input at this moment.
type InputMode struct {
	Keys    bool // key by key, and not line by line
	Signals bool // Ctrl-C sends a signal, as it does under a line editor
}

// Keys returns what a keyboard would send for input, in pieces. Each but the last ends in an Escape
// key, after which the typist must pause, or the program would take what follows for part of it.
func (t *Terminal) Keys(input string, mode InputMode) (pieces []string) {
	t.mu.Lock()
	application, draws := t.applicationKeys, t.draws()
	t.mu.Unlock()
	input = strings.ReplaceAll(input, "\r\n", "\n")
	switch {
	case !mode.Keys: // Here a newline ends the line, whatever the terminal does with a carriage return.
		return []string{input}
	case mode.Signals && !draws:
		// A line editor takes either. The later lines may be for a program that it starts, which needs newlines.
		input = strings.Replace(input, "\n", "\r", 1)
	default:
		input = strings.ReplaceAll(input, "\n", "\r")
	}
	keys, start := []byte(input), 0
	for i := 0; i < len(keys)-1; i++ {
		switch next := keys[i+1:]; {
		case keys[i] != escape:
		case startsKey(next, "[O", "ABCDHF") && application:
			next[0] = 'O'
		case startsKey(next, "[O", "ABCDHF"):
			next[0] = '['
		case next[0] != '[' && !startsKey(next, "O", "PQRS") && len(pieces) < maxPauses:
			pieces, start = append(pieces, string(keys[start:i+1])), i+1
		}
	}
	return append(pieces, string(keys[start:]))
}

func startsKey(keys []byte, first, second string) bool {
	return len(keys) >= 2 && strings.IndexByte(first, keys[0]) >= 0 && strings.IndexByte(second, keys[1]) >= 0
}
