package policy

import (
	"shellhelper/internal/platform"
	"shellhelper/internal/secret"
)

// presets give the settings that each changes, in the form in which a config file would.
var presets = map[string]map[string]any{
	"coding": {
		"on_stall": "background", "stack_dumps": true, "merge_streams": true, "terminal": "xterm",
		"persistent": true, "keep_state": "all", "redact": asItems(secret.LikelyNames),
	},
}

// applyPreset changes the settings that the operator has left alone.
func (s *Settings) applyPreset() {
	for _, setting := range s.All {
		if value, changes := presets[s.Preset][setting.Name]; changes && setting.Source == "default" && platform.Lacks[setting.Name] == "" {
			_ = setting.assign(value, "preset "+s.Preset) // A test checks the values.
		}
	}
}

// asItems gives a list the type that TOML and JSON decode it to.
func asItems(list []string) (items []any) {
	for _, item := range list {
		items = append(items, item)
	}
	return items
}
