// Package terms words a time limit as one model must send it. A host whose model has another tool
// definition than ours describes that in the levers of session.open.
package terms

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
)

// Terms are zero for our own definition.
type Terms struct {
	Foreign   bool // the model has none of our arguments but the command
	NoTimeout bool
	NoJobs    bool
	name      string
	millis    bool
}

// Levers is the param of session.open. What it leaves out is as in our definition.
type Levers struct {
	Timeout json.RawMessage `json:"timeout"` // a name, or null for no such argument
	Unit    *string         `json:"unit"`
	Jobs    *bool           `json:"jobs"`
}

// Terms returns an error if l is not valid. l may be nil.
func (l *Levers) Terms() (t Terms, err error) {
	if l == nil {
		return t, nil
	}
	t = Terms{Foreign: true, NoTimeout: string(l.Timeout) == "null", NoJobs: l.Jobs != nil && !*l.Jobs}
	if l.Timeout != nil && !t.NoTimeout &&
		(json.Unmarshal(l.Timeout, &t.name) != nil || !regexp.MustCompile(`^[\w.-]{1,64}$`).MatchString(t.name)) {
		return t, errors.New(`cannot use these levers: "timeout" must be the name of the model's argument, or null if it has none`)
	}
	if l.Unit != nil {
		if t.millis = *l.Unit == "ms"; !t.millis && *l.Unit != "s" {
			return t, errors.New(`cannot use these levers: "unit" must be "s" or "ms"`)
		}
	}
	return t, nil
}

// Name is that of the model's timeout argument.
func (t Terms) Name() string { return cmp.Or(t.name, "timeout") }

// Unit is that of the timeout argument, in words.
func (t Terms) Unit() string {
	if t.millis {
		return "milliseconds"
	}
	return "seconds"
}

// Amount writes a time as the model must send it. It never rounds up, since more than a ceiling would be refused.
func (t Terms) Amount(seconds float64) string {
	amount := seconds
	if t.millis {
		if amount = math.Round(seconds * 1000); amount/1000 > seconds {
			amount--
		}
	}
	text, _ := json.Marshal(amount)
	return string(text)
}

// Limit writes a time with the symbol of the model's unit.
func (t Terms) Limit(seconds float64) string {
	if t.millis {
		return t.Amount(seconds) + " ms"
	}
	return t.Amount(seconds) + " s"
}

// Argument writes the timeout argument with a value.
func (t Terms) Argument(seconds float64) string {
	return fmt.Sprintf("%q: %s", t.Name(), t.Amount(seconds))
}
