package run

// TerminalEnv returns the variables that a command gets because of its terminal.
func TerminalEnv(tty, xterm bool) map[string]string {
	if !tty {
		return nil
	}
	// These keep programs from drawing a screen, and Python's REPL from redrawing each line.
	env := map[string]string{"TERM": "dumb", "COLUMNS": "120", "LINES": "40", "PYTHON_BASIC_REPL": "1"}
	if xterm { // curses would wait a second before it took Escape for a key.
		env["TERM"], env["ESCDELAY"] = "xterm", "25"
	}
	return env
}
