package policy

// presets give the settings that each changes, in the form in which a config file would.
var presets = map[string]map[string]any{
	"coding": {
		"on_stall": "background", "stack_dumps": true, "merge_streams": true, "terminal": "xterm",
		"persistent": true, "keep_state": "all",
	},
}

// applyPreset changes the settings that the operator has left alone.
func (s *Settings) applyPreset() {
	for _, setting := range s.All {
		if value, changes := presets[s.Preset][setting.Name]; changes && setting.Source == "default" {
			_ = setting.assign(value, "preset "+s.Preset) // A test checks the values.
		}
	}
}
