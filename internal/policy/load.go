package policy

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/agnivade/levenshtein"

	"shellhelper/internal/platform"
)

const maxConfigSize = 1 << 20

// Bind adds every setting to flags, with --config and --settings-base64. The function that it
// returns gives the settings in force once flags is parsed.
func Bind(flags *flag.FlagSet) func() (*Settings, error) {
	s := Defaults()
	config := flags.String("config", "", "")
	packed := flags.String("settings-base64", "", "")
	fromFlags := map[string]any{}
	for _, setting := range s.All {
		note := func(text string) error {
			value := setting.fromFlag(text)
			if earlier, isList := fromFlags[setting.Name].([]any); isList {
				value = slices.Concat(earlier, value.([]any))
			}
			fromFlags[setting.Name] = value
			return nil
		}
		if _, isToggle := setting.Value().(bool); isToggle {
			flags.BoolFunc(setting.Flag(), "", note)
		} else {
			flags.Func(setting.Flag(), "", note)
		}
	}
	return func() (*Settings, error) { return s, s.load(*config, *packed, fromFlags) }
}

func (s *Settings) load(config, packed string, fromFlags map[string]any) error {
	keywords, err := unpack(packed)
	if err != nil {
		return err
	}
	if name, given := keywords["config"].(string); given {
		config = name
		delete(keywords, "config")
	}
	fromFile, err := readConfig(config)
	if err != nil {
		return fmt.Errorf("cannot read the config file %q: %w", config, err)
	}
	err = errors.Join(s.apply(fromFile, "file "+config), s.apply(keywords, "keyword"), s.apply(fromFlags, "flag"))
	if s.applyPreset(); config != "" {
		s.Config = absolute(config)
	}
	if s.IsDefault("default_timeout") {
		s.DefaultTimeout = min(s.DefaultTimeout, s.MaxTimeout)
	}
	s.followCwd()
	return cmp.Or(err, s.conflict(), s.lacking(platform.Lacks))
}

// lacking names a setting that has been changed, although there is a reason why it cannot be.
func (s *Settings) lacking(lacks map[string]platform.Lack) error {
	for _, setting := range s.All {
		if lack, lacked := lacks[setting.Name]; lacked && setting.Value() != lack.Only {
			return fmt.Errorf("cannot use %s = %s: %s", setting.Name, Show(setting.Value()), lack.Reason)
		}
	}
	return nil
}

// conflict names settings that cannot go together.
func (s *Settings) conflict() error {
	defaults := Defaults()
	defaults.Cwd = s.Cwd
	defaults.followCwd()
	for _, c := range []struct {
		found bool
		text  string
	}{
		{s.OnTimeout == BackgroundOnTimeout && !s.Jobs, `on_timeout = "background" with jobs = false: it must be "kill"`},
		{s.AnswerWithin > 0 && !s.Jobs, "answer_within with jobs = false: the answer is a job"},
		{s.Network != AllNetwork && s.Sandbox == NoSandbox, "network = " + Show(string(s.Network)) + " without a sandbox"},
		{!slices.Equal(s.Writable, defaults.Writable) && s.Sandbox == NoSandbox, "writable without a sandbox: nothing would enforce it"},
		{!slices.Equal(s.Hidden, defaults.Hidden) && s.Sandbox == NoSandbox && !s.TrackChanges, "hidden without a sandbox or track_changes: nothing would enforce it"},
	} {
		if c.found {
			return errors.New("cannot use " + c.text)
		}
	}
	return nil
}

// unpack reads a client's keywords. They travel as URL-safe base64 of a JSON object, which passes
// unchanged through any number of shells.
func unpack(packed string) (keywords map[string]any, err error) {
	data, err := base64.URLEncoding.DecodeString(packed)
	if err == nil && packed != "" {
		err = json.Unmarshal(data, &keywords)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use --settings-base64: it must be URL-safe base64 of a JSON object: %w", err)
	}
	return keywords, nil
}

func readConfig(name string) (values map[string]any, err error) {
	if name == "" {
		return nil, nil
	}
	file, err := os.Open(absolute(name))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxConfigSize+1))
	switch {
	case err != nil:
		return nil, errors.Unwrap(err)
	case len(data) > maxConfigSize:
		return nil, errors.New("it is over 1 MiB")
	}
	err = toml.Unmarshal(data, &values)
	if bad, isSyntax := errors.AsType[toml.ParseError](err); isSyntax {
		return nil, fmt.Errorf("%w%s", err, hint(string(data), bad.Position.Line))
	}
	return values, err
}

// hint names a cause of a syntax error that is hard to see in an editor.
func hint(text string, line int) string {
	lines := strings.Split(text, "\n")
	switch at := lines[min(max(line, 1), len(lines))-1]; {
	case strings.ContainsAny(at, "“”„‘’"):
		return `; use straight quotes (") in place of curly quotes`
	case strings.Contains(strings.TrimRight(at, "\r\x00"), "\r"):
		return "; lines must end in LF or CRLF"
	}
	return ""
}

// likelySlips are names whose nearest spelling is not what was meant.
var likelySlips = map[string]string{
	"timeout": "the nearest is default_timeout", "env": "a session takes an env",
}

func (s *Settings) apply(values map[string]any, source string) error {
	var problems []error
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if _, isTable := values[name].(map[string]any); isTable && source != "keyword" {
			problems = append(problems, fmt.Errorf(
				"cannot use the table [%s] (%s): each setting is a plain value, under no heading", name, source))
			continue
		}
		nearest := slices.MinFunc(s.All, func(a, b *Setting) int {
			return levenshtein.ComputeDistance(name, a.Name) - levenshtein.ComputeDistance(name, b.Name)
		})
		if nearest.Name == name {
			problems = append(problems, nearest.assign(values[name], source))
			continue
		}
		hint := cmp.Or(likelySlips[name], "the nearest is "+nearest.Name)
		problems = append(problems, fmt.Errorf(
			"cannot use %s = %s (%s): there is no such setting; %s, and shellhelper serve --help lists them all",
			name, Show(values[name]), source, hint))
	}
	return errors.Join(problems...)
}
