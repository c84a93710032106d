package policy

import (
	"fmt"
	"math"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const byDefault = "default"

// A Setting describes one field of Settings.
type Setting struct {
	Name, Help string
	Accepts    string
	Source     string // where its value came from
	Value      func() any
	listed     []string // what the operator gave to a list that adds
	set        func(value any) bool
	fromFlag   func(text string) any
}

func (s *Setting) named(name, help string) *Setting {
	s.Name, s.Help = name, help
	return s
}

// Flag returns the setting's name on the command line, without the dashes in front.
func (s *Setting) Flag() string { return strings.ReplaceAll(s.Name, "_", "-") }

func (s *Setting) assign(value any, source string) error {
	if !s.set(value) {
		return fmt.Errorf("cannot use %s = %s (%s): it must be %s", s.Name, Show(value), source, s.Accepts)
	}
	s.Source = source
	return nil
}

// Show writes a value as a config file would.
func Show(value any) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(v)
	case float64:
		if math.Abs(v) < 1e15 {
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
	case []string:
		return showList(v)
	case []any:
		return showList(v)
	case map[string]any:
		// The Python client names the type of a value that JSON cannot hold.
		if name, ok := v["python"].(string); ok {
			return "<Python " + name + ">"
		}
		return "{…}" // A table may hold secrets.
	}
	return fmt.Sprint(value)
}

func showList[T any](items []T) string {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = Show(item)
	}
	return "[" + strings.Join(shown, ", ") + "]"
}

// define makes a setting whose convert takes a value as TOML or JSON decode it.
func define[T any](field *T, initial T, accepts string, convert func(any) (T, bool)) *Setting {
	*field = initial
	return &Setting{
		Accepts: accepts, Source: byDefault,
		Value:    func() any { return *field },
		fromFlag: func(text string) any { return text },
		set: func(value any) bool {
			converted, ok := convert(value)
			if ok {
				*field = converted
			}
			return ok
		},
	}
}

func number[T int | float64](field *T, initial, low, high T, noun string) *Setting {
	s := define(field, initial, fmt.Sprintf("%s from %s to %s", noun, Show(low), Show(high)), func(value any) (T, bool) {
		n := math.NaN()
		switch v := value.(type) {
		case int64:
			n = float64(v)
		case float64:
			n = v
		}
		return T(n), n >= float64(low) && n <= float64(high) && float64(T(n)) == n
	})
	s.fromFlag = func(text string) any {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return n
		}
		return text
	}
	return s
}

func seconds(field *float64, initial, low, high float64) *Setting {
	return number(field, initial, low, high, "a number of seconds")
}

func count(field *int, initial, low, high int) *Setting {
	return number(field, initial, low, high, "a whole number")
}

func toggle(field *bool, initial bool) *Setting {
	s := define(field, initial, "true or false", func(value any) (bool, bool) {
		on, ok := value.(bool)
		return on, ok
	})
	s.fromFlag = func(text string) any {
		if on, err := strconv.ParseBool(text); err == nil {
			return on
		}
		return text
	}
	return s
}

// choice takes an option in any letter case, and stores it as it is spelled here. The first is the default.
func choice[T ~string](field *T, options ...T) *Setting {
	var words []string
	for _, option := range options {
		words = append(words, Show(string(option)))
	}
	last := len(words) - 1
	s := define(field, options[0], strings.Join(words[:last], ", ")+" or "+words[last], func(value any) (T, bool) {
		text, isText := value.(string)
		i := slices.IndexFunc(options, func(option T) bool { return strings.EqualFold(text, string(option)) })
		return options[max(0, i)], isText && i >= 0
	})
	s.Value = func() any { return string(*field) }
	return s
}

func program(field *string, initial string) *Setting {
	return define(field, initial, "a program's name or path", func(value any) (string, bool) {
		name, _ := value.(string)
		if strings.Contains(filepath.ToSlash(name), "/") {
			name = absolute(name)
		}
		return name, name != ""
	})
}

func file(field *string, initial string) *Setting {
	return define(field, initial, "a path", func(value any) (string, bool) {
		name, ok := value.(string)
		if name != "" {
			name = absolute(name)
		}
		return name, ok
	})
}

func absolute(name string) string {
	name, _ = filepath.Abs(expandHome(name))
	return name
}

// expandHome does what no shell does for a config file or a Python keyword. It also cleans the path.
func expandHome(name string) string {
	rest, found := strings.CutPrefix(filepath.ToSlash(name)+"/", "~/")
	if !found {
		return filepath.Clean(name)
	}
	home, err := os.UserHomeDir()
	if err != nil { // A container often has no HOME.
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	return filepath.Join(home, rest)
}
