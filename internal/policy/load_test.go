package policy

import (
	"encoding/base64"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"shellhelper/internal/platform"
)

func load(t *testing.T, args ...string) (*Settings, error) {
	t.Helper()
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	get := Bind(flags)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return get()
}

func mustLoad(t *testing.T, args ...string) *Settings {
	t.Helper()
	s, err := load(t, args...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantError(t *testing.T, arg string, phrases ...string) {
	t.Helper()
	_, err := load(t, arg)
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("no %q in: %v", phrase, err)
		}
	}
}

func save(t *testing.T, text string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "settings.toml")
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func config(t *testing.T, text string) string { return "--config=" + save(t, text) }

func keywords(object string) string {
	return "--settings-base64=" + base64.URLEncoding.EncodeToString([]byte(object))
}

func TestFlagBeatsKeywordBeatsFileBeatsDefault(t *testing.T) {
	name := save(t, "default_timeout = 1\nmax_timeout = 1\nidle_timeout = 1")
	s := mustLoad(t, "--default-timeout=3", keywords(`{"default_timeout": 2, "max_timeout": 2}`), "--config", name)
	for key, want := range map[string][]any{
		"default_timeout": {3.0, "flag"}, "max_timeout": {2.0, "keyword"}, "idle_timeout": {1.0, "file " + name},
		"kill_grace": {2.0, "default"},
	} {
		setting := s.All[slices.IndexFunc(s.All, func(s *Setting) bool { return s.Name == key })]
		if got := []any{setting.Value(), setting.Source}; !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", key, got, want)
		}
	}
}

func TestEachKindOfValueByEachWay(t *testing.T) {
	want := mustLoad(t)
	want.KillGrace, want.MaxSpill, want.OverMax, want.Shell, want.TranscriptDir = 0.5, 1<<40, "clamp", "dash", ""
	want.Jobs, want.AllowUnlimited, want.EnvDeny, want.EnvAllow = false, true, []string{}, []string{"A*", "B", "C"}
	name := save(t, `kill_grace = 0.5
max_spill = 1_099_511_627_776
over_max = "clamp"
shell = 'dash'
transcript_dir = ""
jobs = false
allow_unlimited = true
env_deny = []
env_allow = ["A*", "B", "C"]`)
	for _, args := range [][]string{
		{"--config", name},
		{keywords(`{"config": "` + name + `"}`)},
		{keywords(`{"kill_grace": 0.5, "max_spill": 1099511627776, "over_max": "clamp", "shell": "dash", "transcript_dir": "",
			"jobs": false, "allow_unlimited": true, "env_deny": [], "env_allow": ["A*", "B", "C"]}`)},
		{
			"--kill-grace", "0.5", "--max-spill=1099511627776", "--over-max=clamp", "--shell=dash", "--transcript-dir=",
			"--jobs=false", "--allow-unlimited", "--env-deny=", "--env-allow=A*, B", "--env-allow=C",
		},
	} {
		if got := mustLoad(t, args...).Values(); !reflect.DeepEqual(got, want.Values()) {
			t.Errorf("%q gives %v", args, got)
		}
	}
}

func TestPathsBecomeAbsolute(t *testing.T) {
	home, here := filepath.Dir(save(t, `audit_log = "~/log"`)), t.TempDir()
	t.Setenv("HOME", home)
	t.Chdir(here)
	s := mustLoad(t, "--config=~/settings.toml", "--shell=./sh", "--transcript-dir=t")
	if s.AuditLog != home+"/log" || s.Shell != here+"/sh" || s.TranscriptDir != here+"/t" {
		t.Errorf("got %v", s.Values())
	}
}

func TestBadSettingsNameKeyValueAndWhatIsAccepted(t *testing.T) {
	for line, accepts := range map[string]string{
		`default_timeout = -1`:            "a number of seconds from 0 to 31536000",
		`default_timeout = 1e+19`:         "a number of seconds",
		`max_timeout = 0.5`:               "a number of seconds from 1 to 86400",
		`max_timeout = 86400.00000000001`: "a number of seconds from 1 to 86400",
		`max_timeout = "600"`:             "a number of seconds",
		`max_job_time = 0`:                "a number of seconds from 0.001",
		`kill_grace = true`:               "a number of seconds",
		`max_output = 1.5`:                "a whole number from 1 to 268435456",
		`max_concurrent = 0`:              "a whole number from 1",
		`over_max = "clump"`:              `"refuse" or "clamp"`,
		`jobs = "no"`:                     "true or false",
		`shell = ""`:                      "a program's name or path",
		`audit_log = true`:                "a path",
		`env_deny = ["!NO_DEFAULT"]`:      "a list of name patterns",
		`env_deny = "A"`:                  "a list of name patterns",
		`env_deny = ["A", 1]`:             "a list of name patterns",
		`redact = ["$TOKEN"]`:             "a list of name patterns",
		`redact = ["A,B"]`:                "a list of name patterns",
		`redact = ["A B"]`:                "a list of name patterns",
		`hidden = ["~/.keys/*"]`:          "a list of paths, with no *",
		`hidden = ["$HOME/.keys"]`:        "a list of paths, with no * and no $",
		`env_allow = ["A["]`:              "a list of name patterns",
	} {
		wantError(t, config(t, line), "cannot use "+line+" (file ", "it must be "+accepts)
	}
	wantError(t, "--max-timeout=10m", `max_timeout = "10m" (flag): it must be a number of seconds`)
	wantError(t, "--idle-timeout=nan", "idle_timeout = NaN (flag): it must be")
	wantError(t, "--max-output=inf", "max_output = +Inf (flag): it must be")
	wantError(t, "--jobs=maybe", `jobs = "maybe" (flag): it must be true or false`)
	wantError(t, keywords(`{"shell": null, "max_spill": -1}`), "shell = null (keyword)", "max_spill = -1 (keyword)")
	wantError(t, config(t, "jobs = false\non_timeout = 'background'"), `on_timeout = "background" with jobs = false`, `"kill"`)
}

func TestUnknownSettingsNameTheNearest(t *testing.T) {
	wantError(t, config(t, "max-timeout = 5"), "max-timeout = 5", "the nearest is max_timeout")
	wantError(t, keywords(`{"idle_timout": 5}`), "the nearest is idle_timeout")
	wantError(t, keywords(`{"timeout": 5}`), "the nearest is default_timeout")
	wantError(t, keywords(`{"env": {"TOKEN": "made-up"}}`), "env = {…} (keyword)", "a session takes an env")
	wantError(t, config(t, "[shellhelper]\njobs = false"), "[shellhelper]", "under no heading")
}

func TestUnreadableSettings(t *testing.T) {
	dir := t.TempDir()
	wantError(t, "--config="+dir+"/none", dir+"/none", "no such file")
	wantError(t, "--config="+dir, "is a directory")
	wantError(t, config(t, strings.Repeat("\n", maxConfigSize+1)), "over 1 MiB")
	wantError(t, "--settings-base64=%", "URL-safe base64")
	wantError(t, keywords("[]"), "a JSON object")
}

const sample = "max_timeout = 600\nshell = \"dash\"\n"

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, text := range []string{
		strings.ReplaceAll(sample, "\n", "\r\n"),
		"\ufeff" + sample,
		"\ufeff# “größer” 上限\r\n \r\n\tmax_timeout=600.0  # ten minutes\nshell = 'dash'",
	} {
		if s := mustLoad(t, config(t, text)); s.MaxTimeout != 600 || s.Shell != "dash" {
			t.Errorf("%q gives %v", text, s.Values())
		}
	}
}

func TestFilesThatAreNotTOMLNameTheCause(t *testing.T) {
	utf16 := strings.Join(strings.Split(sample, ""), "\x00")
	for text, phrases := range map[string][]string{
		"\xff\xfe" + utf16 + "\x00":  {"UTF-16", "must be UTF-8"},
		"\xfe\xff\x00" + utf16:       {"UTF-16", "must be UTF-8"},
		"# caf\xe9\n":                {"line 1", "UTF-8"},
		"jobs = true\nshell = “sh”":  {"line 2", "curly quotes"},
		"shell = ‘sh’":               {"curly quotes"},
		"shell = \"sh”\njobs = true": {"line 1", "curly quotes"},
		"jobs = true\rshell = 'sh'":  {"LF or CRLF"},
		"jobs = true\njobs = false":  {"line 2", "already been defined"},
		"max_timeout: 5":             {"line 1", "'='"},
	} {
		wantError(t, config(t, text), append(phrases, "settings.toml")...)
	}
	if _, err := load(t, config(t, "# “fine”\r\njobs = yes\r\n")); err == nil || strings.Contains(err.Error(), ";") {
		t.Errorf("want an error with no hint, got %v", err)
	}
}

func TestChoiceOfThreeIgnoresLetterCase(t *testing.T) {
	var network string
	s := choice(&network, "all", "loopback", "none")
	if !s.set("NONE") || s.set("") || s.set(true) || network != "none" || s.Accepts != `"all", "loopback" or "none"` {
		t.Errorf("got %q, which must be %s", network, s.Accepts)
	}
}

func TestASettingThatTheSystemLacksMayOnlyKeepItsDefault(t *testing.T) {
	reasons := map[string]platform.Lack{"terminal": {Only: "dumb", Reason: "there is none"}}
	if err := mustLoad(t, "--terminal=dumb").lacking(reasons); err != nil {
		t.Error(err)
	}
	const want = `cannot use terminal = "xterm": there is none`
	if err := mustLoad(t, "--terminal=xterm").lacking(reasons); err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
