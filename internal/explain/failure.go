package explain

import (
	"fmt"
	"time"

	"shellhelper/internal/outcome"
)

const (
	notStarted  = "Could not start; nothing ran. "
	noMoreCalls = "No more commands can run in this session: report what is done and what is left."
	tellUser    = "No argument changes that, so tell the user."
)

// Messages with no facts to fill in.
const (
	BudgetSpent    = notStarted + "The session's time budget is spent. " + noMoreCalls
	StillQueued    = notStarted + "Earlier calls of this session, which run one at a time, have not finished. Send it again."
	HeldBack       = notStarted + "The call before this one has not finished, and still runs. Send this again, after that one has ended if it needs its work."
	Stopping       = notStarted + "The shell tool is stopping. Send the call again, since a new one may take its place."
	CancelledEarly = "Cancelled before it started; nothing ran."
	UnknownSession = notStarted + "This session is closed or unknown. " + noMoreCalls
)

// NotStarted says why a command could not be started in dir, and what may help.
func NotStarted(e outcome.StartError, dir, shell string, l Levers) string {
	stopJob := ""
	if l.Jobs {
		stopJob = `, or stop a job (shell_job with {"action": "list"} shows yours)`
	}
	retry := "Retry when other commands have finished" + stopJob + "."
	if e.Alone {
		retry = "No other command is running, so if one retry fails too, tell the user."
	}
	otherFolder, otherMount := `Send a "cwd" that exists, or create the folder first.`, `Send a "cwd" on another file system.`
	if l.Terms.Foreign {
		otherFolder, otherMount = tellUser, tellUser
	}
	return notStarted + map[outcome.Fault]string{
		outcome.BadFolder: fmt.Sprintf(
			`The working directory %.300q cannot be entered: %s. %s`, dir, e.Reason, otherFolder),
		outcome.NoAnswer: fmt.Sprintf(
			`The working directory %.300q gave no answer, so its mount may hang. %s`, dir, otherMount),
		outcome.BadShell: fmt.Sprintf("The shell %q cannot be run: %s. ", shell, e.Reason) + tellUser,
		outcome.TooLarge: "The environment variables are larger than the system allows. " + tellUser,
		outcome.TooMany: fmt.Sprintf(
			"Too many commands are running: the limit is %d at once. Retry when one has finished%s.", l.MaxConcurrent, stopJob),
		outcome.Shortage:    "The system is short of resources: " + e.Reason + ". " + retry,
		outcome.Unsupported: "Commands cannot run on this system: " + e.Reason + ". " + tellUser,
	}[e.Fault]
}

// FolderLost refuses a command that was written for a folder that its session has had to leave.
func FolderLost(lost, reason, now string) string {
	return fmt.Sprintf("%sThe working directory %.300q can no longer be entered: %s. The session is now in %.300q. "+
		"Send the command again only if it is right for that folder.", notStarted, lost, reason, now)
}

// ShellQuit says that a shell ended by itself before it reached its command.
func ShellQuit(o outcome.Outcome) string {
	return notStarted + "The shell ended with " + status(o) + " before it reached the command, as " +
		wordsFor(o.PowerShell).startUpFile + " can make it. " + tellUser
}

// Queued says that a call waited for the earlier ones of a persistent session, if that took long enough to notice.
func Queued(waited time.Duration) []string {
	if waited < time.Second {
		return nil
	}
	return []string{"This call first waited " + about(waited.Seconds()) + " for earlier calls, which run one at a time. " +
		"That did not count against its timeout."}
}

// Bug says that the helper itself failed.
func Bug(reason any) string {
	return fmt.Sprintf("The shell tool failed on this call (%.200v). The command may have partly run and was ended. Other calls work.", reason)
}
