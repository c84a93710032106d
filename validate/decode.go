package validate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const maxValues = 100_000

// decode takes an object or its JSON text. Its error completes "The arguments ...".
func decode(raw []byte, e examples) (arguments, error) {
	raw = bytes.TrimSpace(raw)
	var text string
	if bytes.HasPrefix(raw, []byte(`"`)) && json.Unmarshal(raw, &text) == nil {
		if _, err := scan(raw, e); err != nil {
			return nil, err
		}
		raw = bytes.TrimSpace([]byte(text))
	}
	if len(raw) == 0 {
		return arguments{}, nil
	}
	keys, err := scan(raw, e)
	if err != nil {
		return nil, err
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return nil, fmt.Errorf("are not valid JSON (%w)", err)
	}
	args, isObject := value.(map[string]any)
	switch {
	case decoder.InputOffset() < int64(len(raw)):
		return nil, errors.New("are not valid JSON (there is more after the first value)")
	case !isObject:
		return nil, fmt.Errorf("are %s, which is not an object", show(value))
	case keys > len(args):
		return nil, errors.New("have the same key twice")
	}
	return args, nil
}

// scan finds what encoding/json would silently change or spend much memory on, and counts the top-level keys.
func scan(raw []byte, e examples) (keys int, err error) {
	errEncoding := errors.New(`hold text that is not valid Unicode (to print a raw byte, use ` + e.printByte + ")")
	if !utf8.Valid(raw) {
		return 0, errEncoding
	}
	depth, values, inString := 0, 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			if first := escaped(raw[i:]); utf16.IsSurrogate(first) {
				i += len(`\uD800`)
				if utf16.DecodeRune(first, escaped(raw[i:])) == utf8.RuneError {
					return 0, errEncoding
				}
			}
			i++
		case inString:
		case c == '{' || c == '[':
			depth++
			values++
		case c == '}' || c == ']':
			depth--
		case c == ',':
			values++
		case c == ':' && depth == 1:
			keys++
		}
	}
	if values > maxValues {
		return 0, fmt.Errorf("hold over %d values", maxValues)
	}
	return keys, nil
}

// escaped returns the code of the \u escape that text starts with, or 0.
func escaped(text []byte) rune {
	if len(text) < len(`\uD800`) || !bytes.HasPrefix(text, []byte(`\u`)) {
		return 0
	}
	code, _ := strconv.ParseUint(string(text[2:6]), 16, 16)
	return rune(code)
}
