package validate

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// someTimeout is what a refusal suggests when it cannot tell what was meant.
const someTimeout = 60

// boundNumber shortens a literal so long or so large that it would panic or stall the schema library.
// The result keeps its sign, and is zero only if the literal is.
func boundNumber(n json.Number) json.Number {
	literal := strings.ToLower(n.String())
	digits, _, hasExponent := strings.Cut(literal, "e")
	if !hasExponent && len(literal) <= 40 {
		return n
	}
	value, _ := n.Float64()
	size := min(math.Abs(value), 1e308)
	if strings.ContainsAny(digits, "123456789") {
		size = max(size, 1e-308)
	}
	return json.Number(encode(math.Copysign(size, value)))
}

func (t *tool) timeoutRange() string {
	text := "a number of " + t.terms.Unit() + " greater than 0 and at most " + t.terms.Amount(t.options.MaxTimeout)
	if t.options.AllowUnlimited {
		text += ", or 0 for no limit"
	}
	return text
}

func (t *tool) inRange(seconds float64) bool { return seconds > 0 && seconds <= t.options.MaxTimeout }

func (t *tool) badTimeout(value any) string {
	text, ours := fmt.Sprintf("%q must be %s", t.terms.Name(), t.timeoutRange()), !t.terms.Foreign
	if ours { // Another definition's value was converted by its host, so we neither quote it nor guess at a slip.
		text += ", but it is " + show(value)
	}
	_, isText := value.(string)
	switch seconds := asSeconds(value); {
	case t.terms.NoTimeout:
		return "The time limit that the agent set for this call cannot be used. No argument changes that, so tell the user."
	case ours && isText && t.inRange(seconds):
		return text + fmt.Sprintf(`. Send the number %[1]s, without quotes: "timeout": %[1]s.`, encode(seconds))
	case ours && t.looksLikeMilliseconds(seconds):
		return text + fmt.Sprintf(`. The unit is seconds. If that was milliseconds, it looks like %[1]s: send "timeout": %[1]s. `+
			`The most is "timeout": %[2]s.`, encode(seconds/1000), encode(t.options.MaxTimeout))
	case seconds > t.options.MaxTimeout:
		return text + ". Send " + t.terms.Argument(t.options.MaxTimeout) + " or less."
	}
	return text + ". Leave it out for the default, or send one such as " + t.terms.Argument(min(someTimeout, t.options.MaxTimeout)) + "."
}

// looksLikeMilliseconds holds for whole thousands far over the ceiling. A number just over it more likely asks for
// more time, and a thousandth of that would only time out again.
func (t *tool) looksLikeMilliseconds(n float64) bool {
	return n > 2*t.options.MaxTimeout && t.inRange(n/1000) && math.Mod(n, 1000) == 0
}

// asSeconds reads what a model may have meant: a number, or a text such as "2m". It returns NaN otherwise.
func asSeconds(value any) float64 {
	text, isText := value.(string)
	if n, isNumber := value.(json.Number); isNumber {
		text = boundNumber(n).String()
	}
	if n, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
		return n
	}
	if d, err := time.ParseDuration(text); isText && err == nil {
		return d.Seconds()
	}
	return math.NaN()
}

// renamedTimeout gives the timeout that a key such as timeout_ms stood for.
func (t *tool) renamedTimeout(key string, value any) string {
	seconds := asSeconds(value)
	_, err := time.ParseDuration(fmt.Sprint(value))
	switch {
	case err == nil: // it has a unit of its own
	case strings.HasSuffix(key, "ms") || strings.Contains(key, "milli") || strings.Contains(key, "msec"):
		seconds /= 1000
	case strings.Contains(key, "min"):
		seconds *= 60
	case strings.Contains(key, "hour"):
		seconds *= 3600
	case t.looksLikeMilliseconds(seconds):
		seconds /= 1000
	}
	if seconds <= 0 || math.IsNaN(seconds) {
		seconds = someTimeout
	}
	return fmt.Sprintf("Send %s instead (%s).", t.terms.Argument(min(seconds, t.options.MaxTimeout)), t.timeoutRange())
}
