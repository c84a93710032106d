package explain

// masks holds what the model reads about masks and cuts.
func masks(Levers) []message {
	return []message{
		note("the first reply with a mask", WhatAMaskIs),
		{"a command that holds a mask", HoldsMask("command", "[redacted $DB_PASSWORD]", true)},
		{"input that holds a mask which names no variable", HoldsMask("input", "[redacted secret]", false)},
		{"a command that copies from saved output with masks", CopiesMasks("command", "/tmp/output-1")},
		{"a cut in stdout, within a line", "12" + CutMarker("12", 500) + "89\n"},
	}
}
