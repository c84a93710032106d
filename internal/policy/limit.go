package policy

import (
	"time"

	"shellhelper/internal/outcome"
)

// CallLimit returns the call's timeout, else the session's, else the static one. Each may be nil for "not given".
func (s *Settings) CallLimit(call, session *float64) outcome.Limit {
	switch {
	case call != nil:
		return capped(call, outcome.ByCall, s.MaxTimeout, s.AllowUnlimited)
	case session != nil:
		return capped(session, outcome.BySession, s.MaxTimeout, s.AllowUnlimited)
	}
	return outcome.Limit{Seconds: s.DefaultTimeout, Source: outcome.ByDefault}
}

// JobLimit returns how long a job may live, given its call's timeout.
func (s *Settings) JobLimit(call *float64) outcome.Limit {
	switch {
	case call == nil:
		return outcome.Limit{Seconds: s.MaxJobTime, Source: outcome.ByDefault}
	case *call == 0:
		return capped(call, outcome.ByCall, s.MaxJobTime, false)
	}
	return capped(call, outcome.ByCall, min(s.MaxTimeout, s.MaxJobTime), false)
}

func capped(asked *float64, source string, ceiling float64, unlimited bool) outcome.Limit {
	if *asked > ceiling || *asked == 0 && !unlimited {
		return outcome.Limit{Seconds: ceiling, Requested: asked, Source: source, Clamped: true}
	}
	return outcome.Limit{Seconds: *asked, Requested: asked, Source: source}
}

// CheckSeconds returns an error unless a session's time, which may be nil, is in range.
func CheckSeconds(name string, value *float64, low float64) error {
	if value == nil {
		return nil
	}
	var unused float64
	return seconds(&unused, 0, low, year).named(name, "").assign(*value, "session")
}

// Duration converts seconds. No positive time rounds to zero, which would mean no limit.
func Duration(seconds float64) time.Duration {
	if seconds <= 0 {
		return 0
	}
	return max(time.Millisecond, time.Duration(seconds*float64(time.Second)))
}
