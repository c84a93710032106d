//go:build linux

package features

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/cucumber/godog"
)

// A reply is an answer of either kind. For an error, result is its data and text its message.
type reply struct {
	code   int
	text   string
	result map[string]any
}

var codes = map[string]int{
	"succeeds": 0, "is refused": -32602, "cannot start": -32002, "is stopped": -32001, "is cancelled": -32800,
}

func init() { stepGroups = append(stepGroups, (*world).replySteps) }

// replySteps check the answer to the latest call, and wait for it if need be.
func (w *world) replySteps() steps {
	return steps{
		"the call (succeeds|is refused|cannot start|is stopped|is cancelled)": w.endsAs,
		"the call fails with the code COUNT":                                  w.hasCode,
		"the result has CODE":                                                 w.resultHas,
		"the result has:":                                                     func(text *godog.DocString) error { return w.resultHas(text.Content) },
		"the text (says|does not say) CODE":                                   w.says,
		"the text is plain": func() error {
			control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
			return expect(!strings.ContainsFunc(w.answer.text, control), "the text is %q", w.answer.text)
		},
		"the first tool is under COUNT characters of JSON": func(limit int) error {
			size := len(encode(w.answer.result["tools"].([]any)[0]))
			return expect(size < limit, "it has %d", size)
		},
		"the result lists at most COUNT (processes|jobs)": func(limit int, field string) error {
			listed := len(w.answer.result[field].([]any))
			return expect(listed <= limit, "it lists %d", listed)
		},
		"the CODE in the text is remembered as NAME": func(pattern, name string) error {
			found := regexp.MustCompile(pattern).FindStringSubmatch(w.answer.text)
			if found == nil {
				return fmt.Errorf("the text is %q", w.answer.text)
			}
			w.values[name] = found[len(found)-1]
			return nil
		},
	}
}

// await makes the fields of the answer known as {{field}}.
func (w *world) await() error {
	if w.answer != nil {
		return nil
	}
	m, err := w.helper.take(func(m message) bool { return string(m.ID) == w.id })
	if err != nil {
		return fmt.Errorf("no answer with the id %s: %w; the helper logged %q", w.id, err, w.log())
	}
	w.answer = &reply{result: m.Result}
	if m.Error != nil {
		w.answer = &reply{code: m.Error.Code, text: m.Error.Message, result: m.Error.Data}
	} else if text, isTool := m.Result["text"].(string); isTool {
		w.answer.text = text
	} else {
		w.answer.text = encode(m.Result)
	}
	for field, value := range w.answer.result {
		w.values[field] = fmt.Sprint(value)
	}
	return nil
}

func (w *world) endsAs(how string) error { return w.hasCode(codes[how]) }

func (w *world) hasCode(code int) error {
	if err := w.await(); err != nil {
		return err
	}
	return expect(w.answer.code == code, "the code is %d, with the text %.2000q", w.answer.code, w.answer.text)
}

func (w *world) resultHas(pattern string) error {
	if err := w.await(); err != nil {
		return err
	}
	if err := has(w.answer.result, w.expand(pattern)); err != nil {
		return fmt.Errorf("%w\nwith the text %.1000q", err, w.answer.text)
	}
	return nil
}

func (w *world) says(verb, words string) error {
	if err := w.await(); err != nil {
		return err
	}
	found := regexp.MustCompile(wildcards(w.expand(words))).MatchString(w.answer.text)
	return expect(found == (verb == "says"), "the text is %.3000q", w.answer.text)
}
