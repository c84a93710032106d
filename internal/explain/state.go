package explain

import (
	"fmt"
	"strings"

	"shellhelper/internal/outcome"
)

// StateNotKept says where a persistent session is after a command whose state it did not take over.
func StateNotKept(o outcome.Outcome, dir string) string {
	text := fmt.Sprintf("The session is still in %s, with its variables as before this call", path(dir))
	switch {
	case o.Cause == outcome.Running:
		return text + ". What this job changes is not kept."
	case o.StateTooLarge:
		return text + ": the shell's state is over 16 MiB."
	case o.Cause == outcome.Exited:
		return text + ": " + wordsFor(o.PowerShell).stateLost + "."
	}
	return text + "."
}

// TooLargeToExport names the variables that would keep every later program from starting.
func TooLargeToExport(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The new value of %.200s was not kept: no program can start with an exported variable over 128 KiB. "+
		"Put it in a file.", strings.Join(names, ", "))}
}

// RolledBack says that a persistent session gave up a state in which its shell could not start.
const RolledBack = "The session's last change of variables kept its shell from starting, so that change has been rolled back. " +
	"Send the command again."

// NotStartedRolledBack is RolledBack for a call that has no other note.
const NotStartedRolledBack = notStarted + RolledBack
