package validate

import (
	"fmt"
	"math"
	"regexp"
	"sync"

	"shellhelper/internal/terms"
)

// In returns a validator of the same arguments, whose refusals speak in another model's terms.
// It is for the engine, and no part of the public API: its argument's type is internal.
func (v *Validator) In(t terms.Terms) *Validator {
	other := &Validator{options: v.options, terms: t, tools: map[string]*tool{}}
	other.options.Jobs = v.options.Jobs && !t.NoJobs
	for name, ours := range v.tools {
		theirs := *ours
		theirs.terms, other.tools[name] = t, &theirs
	}
	return other
}

// badForeignTimeout guesses at no slip of unit, since the host has converted the value.
func (t *tool) badForeignTimeout(value any) string {
	if t.terms.NoTimeout {
		return "The time limit that the agent set for this call cannot be used. No argument changes that, so tell the user."
	}
	most := t.options.MaxTimeout
	text := fmt.Sprintf("%q must be a number of %s greater than 0 and at most %s", t.terms.Name(), t.terms.Unit(), t.terms.Amount(most))
	if t.options.AllowUnlimited {
		text += ", or 0 for no limit"
	}
	if asSeconds(value) > most {
		return text + ". Send " + t.terms.Argument(most) + " or less."
	}
	return text + ". Leave it out for the default, or send one such as " + t.terms.Argument(math.Min(60, most)) + "."
}

// ourExamples matches an example call of our tool, whose command is its group, and our remark on the timeout.
var ourExamples = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\{"command": ("(?:[^"\\]|\\.)*")\}| A "timeout" is optional.*`)
})

// reword takes out of a refusal, which may be nil, what a model with another definition could not send.
func (v *Validator) reword(r *Refusal) *Refusal {
	if r != nil && v.terms.Foreign {
		r.Message = ourExamples().ReplaceAllString(r.Message, "$1")
	}
	return r
}
