package explain

import (
	"fmt"
	"strconv"
)

const (
	notStarted  = "Could not start; nothing ran. "
	noMoreCalls = "No more commands can run in this session: report what is done and what is left."
)

// Messages with no facts to fill in.
const (
	BudgetSpent    = notStarted + "The session's time budget is spent. " + noMoreCalls
	CancelledEarly = "Cancelled before it started; nothing ran."
	UnknownSession = notStarted + "This session is closed or unknown. " + noMoreCalls
	StateNotSaved  = "Any change that this call made to the working directory or to variables was not kept. The earlier ones still hold."
)

// BadFolder says that a command's working directory cannot be entered.
func BadFolder(dir, reason string) string {
	return fmt.Sprintf(`%sThe working directory %.300q cannot be entered: %s. Send a "cwd" that exists, or create the folder first.`,
		notStarted, dir, reason)
}

// BadShell says that the shell cannot be run.
func BadShell(shell, reason string) string {
	return fmt.Sprintf("%sThe shell %q cannot be run: %s. No argument changes that, so tell the user.", notStarted, shell, reason)
}

// NoResources says that the system would not give us a pipe, a terminal or a process.
func NoResources(reason string) string {
	return notStarted + "The system refused: " + reason + ". End work that you no longer need, then retry."
}

// TooMany says that max_concurrent is reached.
func TooMany(limit int, l Levers) string {
	text := fmt.Sprintf("%sToo many commands are running: the limit is %d at once. Retry when one has finished", notStarted, limit)
	if l.Jobs {
		text += `, or stop a job (shell_job with {"action": "list"} shows yours)`
	}
	return text + "."
}

// FolderGone says that a persistent session had to leave its working directory.
func FolderGone(gone, used string) string {
	return "The working directory " + strconv.Quote(gone) + " no longer exists, so this ran in " + strconv.Quote(used) + "."
}

// Bug says that the helper itself failed.
func Bug(reason any) string {
	return fmt.Sprintf("The shell tool failed on this call (%.200v). The command may have partly run and was ended. Other calls work.", reason)
}
