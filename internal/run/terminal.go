package run

// TerminalEnv returns the variables that a command gets because of its terminal.
func TerminalEnv(tty, xterm bool) map[string]string {
	switch {
	case !tty:
		return nil
	case xterm:
		return map[string]string{"TERM": "xterm", "COLUMNS": "120", "LINES": "40", "PYTHON_BASIC_REPL": "1"}
	}
	// These keep programs from drawing a screen, which a model could not see.
	return map[string]string{"TERM": "dumb", "COLUMNS": "120", "LINES": "40", "PYTHON_BASIC_REPL": "1"}
}
