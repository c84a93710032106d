package policy

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestDefaults(t *testing.T) {
	got := Defaults().Values()
	for name, want := range map[string]any{
		"default_timeout": 120.0, "max_timeout": 1800.0, "over_max": "refuse", "allow_unlimited": false, "idle_timeout": 0.0,
		"kill_grace": 2.0, "args_mode": "quoted", "unknown_arguments": "refuse", "max_output": 32768, "max_spill": 67108864,
		"merge_streams": false, "max_concurrent": 256, "jobs": true, "max_job_time": 14400.0, "on_timeout": "kill",
		"audit_log": "", "stop_on_eof": false,
	} {
		if got[name] != want {
			t.Errorf("%s is %v, want %v", name, got[name], want)
		}
	}
}

func TestShownValuesCanBePastedIntoAFile(t *testing.T) {
	var text strings.Builder
	want := mustLoad(t).Values()
	for name, value := range want {
		text.WriteString(name + " = " + Show(value) + "\n")
	}
	if got := mustLoad(t, config(t, text.String())).Values(); !reflect.DeepEqual(got, want) {
		t.Errorf("%s gives %v", &text, got)
	}
}

func TestListsAddToTheirDefault(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	plain := mustLoad(t)
	for text, want := range map[string][]string{
		`env_deny = ["GITHUB_TOKEN", "XAI_API_KEY"]`:                             append(slices.Clone(plain.EnvDeny), "GITHUB_TOKEN"),
		`env_deny = ["!` + plain.EnvDeny[0] + `"]`:                               plain.EnvDeny[1:],
		`env_deny = ["A", "!*"]`:                                                 {"A"},
		`env_deny = []`:                                                          {},
		`redact = ["DATABASE_URL"]`:                                              append(slices.Clone(plain.Redact), "DATABASE_URL"),
		`redact = ["!` + strings.ToLower(plain.Redact[0]) + `"]`:                 plain.Redact[1:],
		`hidden = ["~/.npmrc", ".env"]`:                                          append(slices.Clone(plain.Hidden), "/home/me/.npmrc", "/project/.env"),
		`hidden = ["!` + plain.Hidden[0] + `/"]`:                                 plain.Hidden[1:],
		`hidden = ["!~` + strings.TrimPrefix(plain.Hidden[0], "/home/me") + `"]`: plain.Hidden[1:],
	} {
		name, _, _ := strings.Cut(text, " ")
		if got := mustLoad(t, "--track-changes", "--cwd=/project", config(t, text)).Values()[name]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %q", text, got)
		}
	}
	if got := mustLoad(t, config(t, `env_deny = ["A", "!*"]`), "--env-deny=B").EnvDeny; !slices.Equal(got, append(plain.EnvDeny, "B")) {
		t.Errorf("a flag over the file's list gives %q", got)
	}
}

func TestShellIsBashIfFound(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	without := Defaults().Shell
	if err := os.WriteFile(filepath.Join(dir, "bash"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	if with := Defaults().Shell; without != "sh" || with != "bash" {
		t.Errorf("%s without bash, and %s with it", without, with)
	}
}

func TestTranscriptsGoToTheCacheOrElseTheTemporaryFolder(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", "")
	t.Setenv("TMPDIR", "/scratch")
	for home, prefix := range map[string]string{"/home/me": "/home/me/", "": "/scratch/shellhelper-"} {
		t.Setenv("HOME", home)
		if dir := Defaults().TranscriptDir; !strings.HasPrefix(dir, prefix) {
			t.Errorf("HOME=%s gives %s", home, dir)
		}
	}
}

func TestEnvironment(t *testing.T) {
	inherited := []string{"OPENAI_API_KEY=k", "GH_TOKEN=a=b", "NPM_TOKEN=n", "PAGER=less", "GIT_ASKPASS=helper"}
	for s, want := range map[*Settings]map[string]string{
		Defaults(): {"OPENAI_API_KEY": "", "GH_TOKEN": "a=b", "PAGER": "cat", "GIT_ASKPASS": "helper", "PYTHONUNBUFFERED": "1"},
		mustLoad(t, "--env-deny=*_TOKEN", "--env-allow=GH_*"): {"OPENAI_API_KEY": "", "GH_TOKEN": "a=b", "NPM_TOKEN": ""},
	} {
		got := s.Environment(inherited)
		for name, value := range want {
			if got[name] != value {
				t.Errorf("denying %v, %s is %q, want %q", s.EnvDeny, name, got[name], value)
			}
		}
	}
}

func TestPresetChangesOnlyDefaults(t *testing.T) {
	s := Defaults()
	if err := s.load("", "", map[string]any{"preset": "coding"}); err != nil {
		t.Fatal(err)
	}
	for name, want := range presets["coding"] {
		if got := s.Values()[name]; Show(got) != Show(want) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
	s = Defaults()
	if err := s.load("", "", map[string]any{"preset": "coding", "on_stall": "wait"}); err != nil || s.OnStall != WaitOnStall || !s.Persistent {
		t.Errorf("on_stall is %q and persistent %v, with the error %v", s.OnStall, s.Persistent, err)
	}
}
