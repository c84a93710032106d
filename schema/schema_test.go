package schema

import (
	"encoding/json"
	"flag"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var defaults = Options{Shell: "/bin/bash", DefaultTimeout: 120, MaxTimeout: 1800, Jobs: true}

func compact(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// definitions returns the tools of a format, out of the one list that Gemini wraps them in.
func definitions(t *testing.T, format string, o Options) []object {
	t.Helper()
	tools, err := Export(format, o)
	if err != nil {
		t.Fatal(err)
	}
	if format == "gemini" {
		return tools[0]["functionDeclarations"].([]object)
	}
	return tools
}

func at(value any, path string) any {
	for key := range strings.FieldsSeq(path) {
		value = value.(object)[key]
	}
	return value
}

// everyMix has the longest numbers that the settings allow.
func everyMix() (all []Options) {
	for bits := range 1 << 9 {
		on := func(bit int) bool { return bits>>bit&1 == 1 }
		o := Options{
			Shell: "/usr/local/bin/bash-5.2", MaxTimeout: 66666.66666666667, Clamp: on(0), AllowUnlimited: on(1),
			VerbatimArgs: on(2), IgnoreUnknown: on(3), Jobs: on(4), TimeoutsMakeJobs: on(4) && on(5), Persistent: on(6),
		}
		if on(7) {
			o.DefaultTimeout = 0.016666666666666666
		}
		if on(8) {
			o.IdleTimeout = 0.016666666666666666
		}
		all = append(all, o)
	}
	return all
}

func TestDefaultDefinitions(t *testing.T) {
	const name = "testdata/tools.golden"
	got, _ := json.MarshalIndent(definitions(t, "openai", defaults), "", "  ")
	got = append(got, '\n')
	if *update {
		if err := os.WriteFile(name, got, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if want, _ := os.ReadFile(name); string(got) != string(want) {
		t.Errorf("%s differs (run with -update to accept):\n%s", name, got)
	}
}

func TestEachFormat(t *testing.T) {
	for format, want := range map[string]struct{ keys, name, schema string }{
		"openai":           {"function type", "function name", "function parameters"},
		"openai-strict":    {"function type", "function name", "function parameters"},
		"openai-responses": {"description name parameters strict type", "name", "parameters"},
		"anthropic":        {"description input_schema name", "name", "input_schema"},
		"gemini":           {"description name parameters", "name", "parameters"},
		"mcp":              {"description inputSchema name", "name", "inputSchema"},
		"json-schema":      {"$schema additionalProperties description properties required title type", "title", ""},
	} {
		var names []any
		for _, tool := range definitions(t, format, defaults) {
			names = append(names, at(tool, want.name))
			if keys := strings.Join(slices.Sorted(maps.Keys(tool)), " "); keys != want.keys {
				t.Errorf("%s has the keys %s", format, keys)
			}
			if _, err := jsonschema.CompileString("urn:tool", compact(at(tool, want.schema))); err != nil {
				t.Errorf("%s: %v", format, err)
			}
			if words := at(tool, want.schema+" properties timeout description"); !strings.Contains(words.(string), "Maximum: 1800") {
				t.Errorf("%s gives no range in %q", format, words)
			}
		}
		if !slices.Equal(names, []any{Shell, ShellJob}) {
			t.Errorf("%s has the tools %v", format, names)
		}
	}
}

func TestUnknownFormatListsTheKnownOnes(t *testing.T) {
	const want = "anthropic, gemini, json-schema, mcp, openai, openai-responses, openai-strict"
	if _, err := Export("OpenAI", defaults); err == nil || !strings.Contains(err.Error(), want) {
		t.Error(err)
	}
}

func TestOpenAIStrictness(t *testing.T) {
	o := defaults
	o.IgnoreUnknown = true
	tool := definitions(t, "openai-strict", o)[0]
	for path, want := range map[string]string{
		"strict":                             `true`,
		"parameters additionalProperties":    `false`,
		"parameters required":                `["args","background","command","cwd","timeout","tty","until"]`,
		"parameters properties command type": `"string"`,
		"parameters properties timeout type": `["number","null"]`,
		"parameters properties args type":    `["array","null"]`,
	} {
		if got := compact(at(tool, "function "+path)); got != want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
	if strict := definitions(t, "openai-responses", o)[0]["strict"]; strict != false {
		t.Errorf("the Responses API gets strict: %v", strict)
	}
}

func TestGeminiGetsNoKeywordThatItRefuses(t *testing.T) {
	for _, o := range everyMix() {
		text := compact(definitions(t, "gemini", o))
		for _, keyword := range []string{`"exclusiveMinimum"`, `"const"`, `"$schema"`, `"additionalProperties"`, `"type":[`} {
			if strings.Contains(text, keyword) {
				t.Fatalf("%s in %s", keyword, text)
			}
		}
	}
}

func TestDefinitionFollowsTheOptions(t *testing.T) {
	for _, c := range []struct {
		change   func(*Options)
		now, was string
	}{
		{func(o *Options) { o.Shell = "dash" }, "with dash and", "bash"},
		{func(o *Options) { o.DefaultTimeout = 0.5 }, "Default: 0.5.", "120"},
		{func(o *Options) { o.DefaultTimeout = 0 }, "Default: no limit.", "120"},
		{func(o *Options) { o.MaxTimeout = 200.0 / 3 }, `If you set it, at most 66.66666666666667.`, "1800"},
		{func(o *Options) { o.IdleTimeout = 30 }, "prints nothing for 30 s", `stopped."`},
		{func(o *Options) { o.Clamp = true }, "more is cut", `"maximum"`},
		{func(o *Options) { o.AllowUnlimited = true }, `0 means no limit.","maximum":1800,"minimum":0`, "exclusiveMinimum"},
		{func(o *Options) { o.VerbatimArgs = true }, "joined with spaces", "literal word"},
		{func(o *Options) { o.IgnoreUnknown = true }, `"additionalProperties":true`, "false"},
		{func(o *Options) { o.TimeoutsMakeJobs = true }, "goes on as a job", "it is stopped"},
		{func(o *Options) { o.Persistent = true }, "carry over", "fresh shell"},
	} {
		o := defaults
		c.change(&o)
		before, after := compact(Tools(defaults)), compact(Tools(o))
		if strings.Contains(before, c.now) || !strings.Contains(before, c.was) ||
			!strings.Contains(after, c.now) || strings.Contains(after, c.was) {
			t.Errorf("want %q in place of %q:\n%s", c.now, c.was, after)
		}
	}
}

func TestNoWordOfJobsWithoutThem(t *testing.T) {
	for _, o := range everyMix() {
		text := compact(Tools(o))
		for _, word := range []string{"job", "background", "tty"} {
			if strings.Contains(text, word) != o.Jobs {
				t.Fatalf("jobs is %v, and %q disagrees: %s", o.Jobs, word, text)
			}
		}
	}
}

func TestShellDefinitionStaysShort(t *testing.T) {
	for format := range formats {
		for _, o := range everyMix() {
			if text := compact(definitions(t, format, o)[0]); len(text) >= 1500 {
				t.Fatalf("%d characters in %s: %s", len(text), format, text)
			}
		}
	}
}
