package secret

import (
	"bytes"
	"regexp"
	"strings"
)

// screenMarks are what a screen's text can have within a value: the end of a row, the cursor and highlights.
const screenMarks = "\n▌«»"

// MaskShown is for text as the model will read it. Taking colours out of it may have joined a
// value's parts. On a screen, a value may also be broken by a row's end or a mark.
func (set Set) MaskShown(text string, screen bool) string {
	text = set.Mask(text)
	if !screen || len(set) == 0 {
		return text
	}
	bare := []byte(withoutMarks(text))
	for _, s := range set {
		value := withoutMarks(string(s.value))
		if len(value) < minLength || !bytes.Contains(bare, []byte(value)) {
			continue
		}
		var letters []string
		for _, letter := range value {
			letters = append(letters, regexp.QuoteMeta(string(letter)))
		}
		broken := regexp.MustCompile(strings.Join(letters, "["+screenMarks+"]*"))
		text = broken.ReplaceAllLiteralString(text, string(s.mask))
	}
	return text
}

func withoutMarks(text string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(screenMarks, r) {
			return -1
		}
		return r
	}, text)
}
