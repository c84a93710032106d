// Package lines reads JSON-RPC messages, one a line, in bounded memory.
package lines

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"unicode/utf8"
)

const (
	// Max is the longest line that is taken, in bytes.
	Max = 8 << 20
	// TooLong says why a longer one is refused.
	TooLong = "The request is over 8 MiB. Split it over several calls."
	// idReach is how far into a bad line we look for its id.
	idReach = 4096
)

// Read returns the next line that is not blank, cut to one byte over Max. The last line needs no newline.
func Read(r *bufio.Reader) ([]byte, error) {
	var line []byte
	for {
		part, err := r.ReadSlice('\n')
		part = bytes.TrimSuffix(part, []byte("\n"))
		line = append(line, part[:min(len(part), Max+1-len(line))]...)
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) > Max || len(bytes.TrimSpace(line)) > 0:
			return line, nil
		case err != nil:
			return nil, err
		default:
			line = nil
		}
	}
}

// Echoable returns id if a response may carry it.
func Echoable(id json.RawMessage) json.RawMessage {
	if len(id) > 0 && bytes.ContainsAny(id[:1], `"-0123456789`) && utf8.Valid(id) {
		return id
	}
	return nil
}

// LeadingID finds the id near the start of a line that was cut or is broken, so that a client can match the refusal.
func LeadingID(line []byte) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(line[:min(len(line), idReach)]))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for {
		var value json.RawMessage
		key, err := decoder.Token()
		// A number that touches the cut may have lost digits.
		if err != nil || decoder.Decode(&value) != nil || decoder.InputOffset() == idReach {
			return nil
		}
		if key == "id" {
			return Echoable(value)
		}
	}
}
