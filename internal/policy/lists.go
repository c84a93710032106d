package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"shellhelper/internal/platform"
)

func patterns(field *[]string, initial []string) *Setting {
	s := define(field, initial, `a list of name patterns, such as ["*_TOKEN"]`, func(value any) ([]string, bool) {
		items, ok := value.([]any)
		list := make([]string, len(items))
		for i, item := range items {
			list[i], _ = item.(string)
		}
		return list, ok && !slices.ContainsFunc(list, func(pattern string) bool {
			_, err := path.Match(pattern, "")
			return pattern == "" || err != nil
		})
	})
	s.fromFlag = func(text string) any {
		items := []any{}
		for item := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
			items = append(items, item)
		}
		return items
	}
	return s
}

// strictPatterns also refuses "$NAME" and "A, B", which would match no variable and so leave a secret unmasked.
// env_deny and env_allow cannot, since released config files must still load.
func strictPatterns(field *[]string, initial []string) *Setting {
	s := patterns(field, initial)
	set := s.set
	s.set = func(value any) bool { return set(value) && !strings.ContainsAny(strings.Join(*field, ""), "$, ") }
	return s
}

// paths takes one path for each use of its flag, since a path may hold a comma or a blank. It refuses
// what only a shell would expand, since such a path would hide nothing.
func paths(field *[]string, initial ...string) *Setting {
	convert := func(value any) ([]string, bool) {
		items, ok := value.([]any)
		list := make([]string, len(items))
		for i, item := range items {
			name, _ := item.(string)
			list[i], ok = expandHome(name), ok && name != "" && name[0] != '$' && !strings.Contains(name, "*")
		}
		return list, ok
	}
	resolved, _ := convert(asItems(initial))
	s := define(field, resolved, "a list of paths, with no * and no $ in front", convert)
	s.fromFlag = func(text string) any {
		if text == "" {
			return []any{}
		}
		return []any{text}
	}
	return s
}

// adding makes a list add to its default, so that asking for more protection never gives less.
// fold gives the form in which entries are compared.
func adding(field *[]string, s *Setting, fold func(string) string) *Setting {
	defaults, set := *field, s.set
	index := func(list []string, entry string) int {
		return slices.IndexFunc(list, func(other string) bool { return fold(other) == fold(entry) })
	}
	s.Accepts += `, and "!" only before * or an entry of its default`
	s.set = func(value any) bool {
		items, ok := value.([]any)
		kept, added := slices.Clone(defaults), []any{}
		for _, item := range items {
			entry, _ := item.(string)
			switch entry, removes := strings.CutPrefix(entry, "!"); {
			case !removes:
				added = append(added, item)
			case entry == "*":
				kept = nil
			case index(defaults, entry) < 0:
				return false
			default:
				kept = slices.DeleteFunc(kept, func(other string) bool { return fold(other) == fold(entry) })
			}
		}
		if !ok || !set(added) {
			return false
		}
		if s.listed = *field; len(items) > 0 {
			others := slices.DeleteFunc(slices.Clone(s.listed), func(entry string) bool { return index(kept, entry) >= 0 })
			*field = append(append([]string{}, kept...), others...)
		}
		return true
	}
	return s
}

// followCwd makes the relative paths of a sandbox start from the workspace.
func (s *Settings) followCwd() {
	for _, list := range [][]string{s.Writable, s.Hidden, s.Listed("hidden")} {
		for i, name := range list {
			name, rooted := platform.Rooted(absolute(s.Cwd), name)
			if list[i] = name; !rooted {
				list[i] = filepath.Join(absolute(s.Cwd), name)
			}
		}
	}
}
