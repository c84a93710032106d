package policy

import (
	"math"
	"strings"
	"testing"
	"time"
)

func TestLimits(t *testing.T) {
	s := &Settings{DefaultTimeout: 900, MaxTimeout: 600, MaxJobTime: 3600}
	unlimited := &Settings{MaxTimeout: 600, MaxJobTime: 60, AllowUnlimited: true}
	zero, short, ceiling, over := new(0.0), new(5.0), new(600.0), new(601.0)
	for name, c := range map[string]struct{ got, want Limit }{
		"the call beats the session":      {s.CallLimit(ceiling, short), Limit{600, ceiling, "call", false}},
		"the session beats the default":   {s.CallLimit(nil, short), Limit{5, short, "session", false}},
		"the default is never cut":        {s.CallLimit(nil, nil), Limit{900, nil, "default", false}},
		"a default of 0 is no limit":      {unlimited.CallLimit(nil, nil), Limit{0, nil, "default", false}},
		"a call is cut":                   {s.CallLimit(over, nil), Limit{600, over, "call", true}},
		"a session is cut":                {s.CallLimit(nil, over), Limit{600, over, "session", true}},
		"a session's 0 is cut":            {s.CallLimit(nil, zero), Limit{600, zero, "session", true}},
		"0 where it is allowed":           {unlimited.CallLimit(zero, short), Limit{0, zero, "call", false}},
		"a job lives for max_job_time":    {s.JobLimit(nil), Limit{3600, nil, "default", false}},
		"or for its call's timeout":       {s.JobLimit(short), Limit{5, short, "call", false}},
		"which is cut to the ceiling":     {s.JobLimit(over), Limit{600, over, "call", true}},
		"and to max_job_time":             {unlimited.JobLimit(ceiling), Limit{60, ceiling, "call", true}},
		"and no job lives without limits": {unlimited.JobLimit(zero), Limit{60, zero, "call", true}},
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
