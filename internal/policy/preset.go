package policy

import "shellhelper/internal/platform"

// presets give the settings that each changes, in the form in which a config file would.
var presets = map[string]map[string]any{
	"coding": {"persistent": true, "merge_streams": true, "on_stall": "background", "on_timeout": "extend", "track_changes": true},
}

// applyPreset changes the settings that the operator has left alone.
func (s *Settings) applyPreset() {
	for name, value := range presets[s.Preset] {
		if _, lacked := platform.Lacks[name]; s.IsDefault(name) && !lacked {
			_ = s.find(name).assign(value, s.presetSource()) // A test checks the values.
		}
	}
}

func (s *Settings) presetSource() string { return "preset " + s.Preset }

// MasksForPrograms reports whether variables' values are masked even in the output that a program gets.
func (s *Settings) MasksForPrograms() bool { return s.Preset != "" || !s.IsDefault("redact") }

// asItems gives a list the type that TOML and JSON decode it to.
func asItems(list []string) (items []any) {
	for _, item := range list {
		items = append(items, item)
	}
	return items
}
