//go:build linux

package features

import "unicode/utf8"

func init() { stepGroups = append(stepGroups, (*world).textSteps) }

// textSteps check the size of the latest answer's text.
func (w *world) textSteps() steps {
	return steps{
		"the text has at most COUNT characters": func(limit int) error {
			size := utf8.RuneCountInString(w.answer.text)
			return expect(size > 0 && size <= limit, "the text has %d characters", size)
		},
	}
}
