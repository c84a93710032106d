//go:build linux

package features

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

func encode(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// has checks got against a JSON pattern.
func has(got any, pattern string) error {
	var want any
	if err := json.Unmarshal([]byte(pattern), &want); err != nil {
		return fmt.Errorf("cannot read the pattern %.200s: %w", pattern, err)
	}
	return expect(matches(got, want), "wanted %.1000s\nbut got %.3000s", pattern, encode(got))
}

// matches lets got have more keys and more items than want.
func matches(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, value := range want {
			ok = ok && matches(object[key], value)
		}
		return ok
	case []any:
		items, ok := got.([]any)
		if len(want) == 0 {
			return ok && len(items) == 0
		}
		for _, item := range items {
			if len(want) > 0 && matches(item, want[0]) {
				want = want[1:]
			}
		}
		return len(want) == 0
	case string:
		if want == "…" {
			return got != nil && got != ""
		}
		if text, ok := got.(string); ok && strings.Contains(want, "…") {
			return regexp.MustCompile("^" + wildcards(want) + "$").MatchString(text)
		}
	}
	return got == want
}

// wildcards returns a regular expression for text, in which … stands for anything.
func wildcards(text string) string {
	return strings.ReplaceAll(regexp.QuoteMeta(text), "…", "(?s:.*)")
}
