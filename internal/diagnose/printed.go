package diagnose

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// A test runner prints at most afterSummary lines after its summary, unless they tell of failures.
	afterSummary = 8
	// A loop prints a block of up to maxBlock lines, at least minRepeats times.
	maxBlock, minRepeats = 12, 3
)

// lazy keeps the cost of compiling out of every keeper's start.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	colour   = lazy("\x1b\\[[0-9;?]*[A-Za-z]")
	summary  = lazy(`^(\d+ passing \(|Tests?:? .*\d+ (passed|failed|total)|[= ]*\d+ (passed|failed)\b.* in [\d.]+s|Ran \d+ tests? in |\d+ (specs?|examples?|tests?), \d+ failures?|[#ℹ] pass \d+$)`)
	failures = lazy(`^\d+ failing$`)
	settled  = lazy(`(?i)(watching|waiting) for .*changes`)
	retrying = lazy(`(?i)retry|attempt|reconnect|refused|trying again|waiting for|not ready`)
	number   = lazy(`\d+`)
	trouble  = lazy(`(?i)error|fatal|fail|refused|unable|cannot|can't|could not|couldn't|denied|locked|no such`)
)

// A printout is what a tree's output adds to the evidence. It reads the output only when asked, and once.
type printout struct {
	raw   string
	lines []string // without colours, blank lines or the space around them
}

func (o *printout) read() []string {
	if o.lines == nil {
		for line := range strings.Lines(colour().ReplaceAllString(o.raw, "")) {
			if line = strings.TrimSpace(line); line != "" {
				o.lines = append(o.lines, line)
			}
		}
	}
	return o.lines
}

// names reports whether the output gives a listener's port or its socket's name.
func (o *printout) names(listener File) bool {
	word := path.Base(listener.Name)
	if listener.Port != 0 {
		word = strconv.Itoa(listener.Port)
	}
	isInWord := func(r rune) bool {
		return r >= '0' && r <= '9' || r >= 'A' && r <= 'Z' || r >= 'a' && r <= 'z' || strings.ContainsRune(word, r)
	}
	return slices.ContainsFunc(o.read(), func(line string) bool {
		return strings.Contains(line, word) && slices.ContainsFunc(strings.FieldsFunc(line, func(r rune) bool { return !isInWord(r) }),
			func(found string) bool { return strings.TrimRight(found, ".") == word })
	})
}

// endsWithSummary reports whether the last thing printed was a count of tests.
func (o *printout) endsWithSummary() bool {
	lines := o.read()
	if i := slices.IndexFunc(lines, failures().MatchString); i >= 0 {
		lines = lines[:i]
	}
	return slices.ContainsFunc(lines[max(0, len(lines)-afterSummary-1):], summary().MatchString)
}

// awaitsChanges reports whether a watcher has lately said that it has settled.
func (o *printout) awaitsChanges() bool {
	lines := o.read()
	return slices.ContainsFunc(lines[max(0, len(lines)-afterSummary):], settled().MatchString)
}

// endsLine reports whether the cursor stands at the start of a line, where no question would leave it.
func (o *printout) endsLine() bool { return strings.HasSuffix(o.raw, "\n") }

// repeated returns the lines that the output ends with, if it has printed them again and again.
// A line that tells of another try may differ in its numbers. Any other may be counting progress, as "0 errors in batch 3" does.
func (o *printout) repeated() []string {
	lines := o.read()
	same := func(a, b string) bool {
		return a == b || retrying().MatchString(a) && number().ReplaceAllString(a, "") == number().ReplaceAllString(b, "")
	}
	for size := 1; size <= maxBlock && size*minRepeats <= len(lines); size++ {
		if last := lines[len(lines)-size*minRepeats:]; slices.EqualFunc(last[size:], last[:len(last)-size], same) {
			return last[:size]
		}
	}
	return nil
}
