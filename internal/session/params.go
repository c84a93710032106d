package session

import (
	"fmt"
	"strings"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/validate"
)

// Params are the params of session.open.
type Params struct {
	DefaultTimeout *float64           `json:"default_timeout"`
	IdleTimeout    *float64           `json:"idle_timeout"`
	Budget         *float64           `json:"budget"`
	Cwd            string             `json:"cwd"`
	Env            map[string]*string `json:"env"`
	Persistent     bool               `json:"persistent"`
}

// Check returns nil if a session can be opened with p.
func (p Params) Check() *validate.Refusal {
	for _, t := range []struct {
		name  string
		value *float64
		least float64
	}{{"default_timeout", p.DefaultTimeout, 0}, {"idle_timeout", p.IdleTimeout, 0}, {"budget", p.Budget, 0.001}} {
		if err := policy.CheckSeconds(t.name, t.value, t.least); err != nil {
			return &validate.Refusal{Argument: t.name, Message: err.Error()}
		}
	}
	for name, value := range p.Env {
		const unfit = "\x00\uFFFD" // Decoding has put U+FFFD in place of bad bytes.
		if name == "" || strings.ContainsAny(name, "="+unfit) || value != nil && strings.ContainsAny(*value, unfit) {
			return &validate.Refusal{Argument: "env", Message: fmt.Sprintf("cannot use the variable %.60q: a name must not be "+
				"empty or hold =, and a name and a value must be valid Unicode with no NUL or U+FFFD", name)}
		}
	}
	return nil
}

// Limits are the time limits of a session's calls.
type Limits struct {
	Idle float64 // 0 is off

	settings *policy.Settings
	timeout  *float64
}

func newLimits(p Params, settings *policy.Settings) Limits {
	l := Limits{Idle: settings.IdleTimeout, settings: settings, timeout: p.DefaultTimeout}
	if p.IdleTimeout != nil {
		l.Idle = *p.IdleTimeout
	}
	return l
}

// For returns the limit of a call that asked for this timeout, which is nil if it asked for none.
func (l Limits) For(asked *float64) outcome.Limit { return l.settings.CallLimit(asked, l.timeout) }
