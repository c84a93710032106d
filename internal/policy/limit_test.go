package policy

import (
	"math"
	"strings"
	"testing"
	"time"

	"shellhelper/internal/outcome"
)

func TestLimits(t *testing.T) {
	s := &Settings{DefaultTimeout: 900, MaxTimeout: 600, MaxJobTime: 3600}
	unlimited := &Settings{MaxTimeout: 600, MaxJobTime: 60, AllowUnlimited: true}
	limit := func(seconds float64, asked *float64, source string, clamped bool) outcome.Limit {
		return outcome.Limit{Seconds: seconds, Requested: asked, Source: source, Clamped: clamped}
	}
	zero, short, ceiling, over := new(0.0), new(5.0), new(600.0), new(601.0)
	for name, c := range map[string]struct{ got, want outcome.Limit }{
		"the call beats the session":      {s.CallLimit(ceiling, short), limit(600, ceiling, "call", false)},
		"the session beats the default":   {s.CallLimit(nil, short), limit(5, short, "session", false)},
		"the default is never cut":        {s.CallLimit(nil, nil), limit(900, nil, "default", false)},
		"a default of 0 is no limit":      {unlimited.CallLimit(nil, nil), limit(0, nil, "default", false)},
		"a call is cut":                   {s.CallLimit(over, nil), limit(600, over, "call", true)},
		"a session is cut":                {s.CallLimit(nil, over), limit(600, over, "session", true)},
		"a session's 0 is cut":            {s.CallLimit(nil, zero), limit(600, zero, "session", true)},
		"0 where it is allowed":           {unlimited.CallLimit(zero, short), limit(0, zero, "call", false)},
		"a job lives for max_job_time":    {s.JobLimit(nil), limit(3600, nil, "default", false)},
		"or for its call's timeout":       {s.JobLimit(short), limit(5, short, "call", false)},
		"which is cut to the ceiling":     {s.JobLimit(over), limit(600, over, "call", true)},
		"and to max_job_time":             {unlimited.JobLimit(ceiling), limit(60, ceiling, "call", true)},
		"and no job lives without limits": {unlimited.JobLimit(zero), limit(60, zero, "call", true)},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, c.got, c.want)
		}
	}
}

func TestCheckSeconds(t *testing.T) {
	for _, good := range []*float64{nil, new(1.0), new(float64(year))} {
		if err := CheckSeconds("budget", good, 1); err != nil {
			t.Error(err)
		}
	}
	for _, bad := range []float64{0.5, -1, year + 1, math.NaN()} {
		want := "budget = " + Show(bad) + " (session): it must be a number of seconds from 1 to"
		if err := CheckSeconds("budget", &bad, 1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

func TestNoPositiveTimeBecomesNoLimit(t *testing.T) {
	for seconds, want := range map[float64]time.Duration{
		0: 0, 1e-308: time.Millisecond, 1.5: 1500 * time.Millisecond, year: 365 * 24 * time.Hour,
	} {
		if got := Duration(seconds); got != want {
			t.Errorf("%v s is %v, want %v", seconds, got, want)
		}
	}
}
