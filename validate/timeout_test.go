package validate

import (
	"strings"
	"testing"

	"shellhelper/schema"
)

const accepted = "seconds greater than 0 and at most 1800"

func withTimeout(literal string) []byte {
	return []byte(`{"command": "ls", "timeout": ` + literal + `}`)
}

func TestAcceptedTimeouts(t *testing.T) {
	plain := New(defaults)
	clamp := with(func(o *schema.Options) { o.Clamp = true })
	unlimited := with(func(o *schema.Options) { o.AllowUnlimited = true })
	for _, c := range []struct {
		v       *Validator
		literal string
		want    float64
	}{
		{plain, "0.5", 0.5}, {plain, "1800", 1800}, {plain, "1800.0", 1800}, {plain, "1.8E3", 1800},
		{plain, "5." + strings.Repeat("0", 100_000), 5},
		{plain, "1e-400", 1e-308}, {unlimited, "1e-999999999", 1e-308}, // never 0, which is no limit
		{clamp, "180000", 180000}, {clamp, "1e999999999", 1e308},
		{unlimited, "0", 0}, {unlimited, "0e999999999", 0},
	} {
		if call, r := c.v.Shell(withTimeout(c.literal)); r != nil || *call.Timeout != c.want || call.Command != "ls" {
			t.Errorf("%.20s gives %+v, %v; want %v", c.literal, call, r, c.want)
		}
	}
}

func TestRefusedTimeoutsNameTheRange(t *testing.T) {
	const other, most = `such as "timeout": 60`, `"timeout": 1800 or less`
	v := New(defaults)
	for literal, phrase := range map[string]string{
		`0`: other, `-0`: other, `0.0`: other, `0e9`: other, `-1`: other, `-1e-400`: other, `-1e999999999`: other,
		`true`: other, `false`: other, `[5]`: other, `[1e999999999]`: other, `{"seconds": 5}`: other,
		`"soon"`: other, `""`: other, `"NaN"`: other, `"0"`: other, `"-5"`: other,
		`1800.001`: most, `1801`: most, `1e19`: most, `9223372036854775808`: most, `"Infinity"`: most, `"1h"`: most,
		strings.Repeat("9", 100_000): most,
		`1e999999999`:                "but it is 1e999999999",
		`1800.00000000000000001`:     "but it is 1800.00000000000000001",
		`"120"`:                      `Send the number 120, without quotes`,
		`" 0.5 "`:                    `"timeout": 0.5`,
		`"2m"`:                       `"timeout": 120`,
		`180000`:                     "The unit is seconds. If that was milliseconds, it looks like 180:",
		`"30000"`:                    "it looks like 30:",
		`5000`:                       "it looks like 5:",
		`2500`:                       most, `3000`: most, `3600`: most, `7200`: most, `86400`: most,
	} {
		t.Run(show(literal), func(t *testing.T) {
			_, r := v.Shell(withTimeout(literal))
			wantRefusal(t, r, "timeout", accepted, phrase)
			_, r = v.Job([]byte(`{"action": "wait", "job": "j", "timeout": ` + literal + `}`))
			wantRefusal(t, r, "timeout", accepted, phrase)
		})
	}
}

func TestNegativeTimeoutIsNeverNoLimit(t *testing.T) {
	v := with(func(o *schema.Options) { o.AllowUnlimited, o.Clamp = true, true })
	for _, literal := range []string{"-1", "-1e-400", "false"} {
		_, r := v.Shell(withTimeout(literal))
		wantRefusal(t, r, "timeout", accepted+", or 0 for no limit")
	}
}

func TestTimeoutsUnderOtherNames(t *testing.T) {
	v := New(defaults)
	for _, c := range [][3]string{
		{"timeout_ms", "5000", "5"}, {"timeoutMs", "350", "0.35"}, {"timeout_millis", `"1500"`, "1.5"},
		{"timeout_msec", "9", "0.009"}, {"timeoutSeconds", "5", "5"}, {"timeout_minutes", "2", "120"},
		{"Timeout", "30000", "30"}, {"Timeout", "3000", "1800"}, {"timout", "7", "7"}, {"time_limit", `"90s"`, "90"}, {"deadline", `"soon"`, "60"},
		{"timeout_ms", `"5s"`, "5"}, {"timeout_hours", "0.25", "900"},
		{"timeout_s", "-1", "60"}, {"timeout_ms", "1e999999999", "1800"}, {"timeout_min", "1e308", "1800"},
	} {
		t.Run(c[0]+" "+c[1], func(t *testing.T) {
			_, r := v.Shell([]byte(`{"command": "ls", "` + c[0] + `": ` + c[1] + `}`))
			wantRefusal(t, r, c[0], accepted, `Send "timeout": `+c[2]+" instead")
		})
	}
}
