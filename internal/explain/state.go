package explain

import (
	"fmt"
	"strings"

	"shellhelper/internal/outcome"
)

// StateNotKept says where a persistent session is after a command whose changes it has not taken over.
func StateNotKept(o outcome.Outcome, dir string) string {
	text := fmt.Sprintf("The session is still in %s, with its variables as before this call", path(dir))
	if o.Late {
		text = fmt.Sprintf("The session is in %s, without this job's changes to the folder and variables", path(dir))
	}
	switch {
	case o.Stopped():
		return text + "."
	case o.StateTooLarge:
		return text + ": the shell's state is over 16 MiB."
	case !o.ShellExited():
		return text + ". This job's changes to them apply only if you see it end before you run another command."
	}
	return text + ": " + wordsFor(o.PowerShell).stateLost + "."
}

// StateKeptLate says that a job's changes apply from this reply on.
func StateKeptLate(dir string) string {
	return fmt.Sprintf("This job's changes to the folder and variables now apply. The session is in %s.", path(dir))
}

// StateOvertaken says that a job's changes are dropped.
func StateOvertaken(dir string) string {
	return fmt.Sprintf("This job's changes to the folder and variables were not kept, since another command started first. The session is in %s.", path(dir))
}

// CannotSave says that a shell cannot serve where a state is saved.
func CannotSave(shell string) string {
	return fmt.Sprintf("%s cannot save its state, which a persistent session and init_script need. The operator can set shell to bash, zsh or dash.", shell)
}

// NotStartedCannotSave is CannotSave for a call.
func NotStartedCannotSave(shell string) string { return notStarted + CannotSave(shell) }

// TooLargeToExport names the variables that would keep every later program from starting.
func TooLargeToExport(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("The new value of %.200s was not kept: no program can start with an exported variable over 128 KiB. "+
		"Put it in a file.", strings.Join(names, ", "))}
}

// RolledBack says that a persistent session gave up a state in which its shell could not start.
const RolledBack = "The session's last change of variables kept its shell from starting, as too large ones do. All of that change but its folder has been rolled back. " +
	"Send the command again."

// NotStartedRolledBack is RolledBack for a call that has no other note.
const NotStartedRolledBack = notStarted + RolledBack
