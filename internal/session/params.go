package session

import (
	"fmt"
	"strings"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/terms"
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
	Levers         *terms.Levers      `json:"levers"`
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
	if _, err := p.Levers.Terms(); err != nil {
		return &validate.Refusal{Argument: "levers", Message: err.Error()}
	}
	return CheckEnv(p.Env)
}

// Unfit holds what a host's variable or path must not. Decoding has put U+FFFD in place of bad bytes.
const Unfit = "\x00\uFFFD"

// CheckEnv returns nil if a host may set, or with nil unset, these variables.
func CheckEnv(env map[string]*string) *validate.Refusal {
	for name, value := range env {
		if name == "" || strings.ContainsAny(name, "="+Unfit) || value != nil && strings.ContainsAny(*value, Unfit) {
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
