package explain

import (
	"fmt"
	"strings"

	"shellhelper/internal/outcome"
)

func jobHandle(o outcome.Outcome, lifetime float64) string {
	return fmt.Sprintf(`job %s, for up to %s s. Call shell_job with {"action": "wait", "job": %[1]q}, or "read" or "stop".`,
		o.Job, exact(lifetime)) + shortBudget(o, lifetime)
}

func started(o outcome.Outcome, l Levers) []string {
	if o.Overdue {
		return []string{
			fmt.Sprintf("Not finished after %s s (the %s), and not stopped.", exact(o.Limit.Seconds), limitName(o.Limit)),
			"It goes on as " + jobHandle(o, l.JobTime),
		}
	}
	return []string{"Running as " + jobHandle(o, o.Limit.Seconds)}
}

// Job returns the notes on how a job stands.
func Job(o outcome.Outcome) []string {
	notes := []string{"Job " + o.Job + " " + jobState(o) + "."}
	if o.NotReached {
		notes = append(notes, "Its shell had not reached the command, so none of that ran.")
	}
	if o.Signal+o.LikelySignal != "" && !o.Stopped() {
		notes = append(notes, exit(o))
	}
	if len(o.Processes) > 0 {
		notes = append(notes, "At work: "+list(o.Processes)+".")
	}
	return append(notes, cleanUp(o)...)
}

func jobState(o outcome.Outcome) string {
	switch after := " after " + about(o.Duration); o.Cause {
	case outcome.Running:
		return "is still running" + after
	case outcome.Exited:
		return fmt.Sprintf("ended with exit code %d%s", *o.ExitCode, after)
	case outcome.Signalled:
		return "was ended by " + o.Signal + after
	case outcome.Timeout:
		return "timed out: it was ended at its limit of " + exact(o.Limit.Seconds) + " s"
	case outcome.Budget:
		return "was ended" + after + ", when the session's time budget ran out"
	case outcome.Crashed:
		return "crashed" + after + ", when its parent process was killed"
	default:
		return "was stopped" + after
	}
}

// JobList returns a line for each job.
func JobList(jobs []outcome.Outcome) []string {
	if len(jobs) == 0 {
		return []string{`There are no jobs. Start one by calling shell with "background": true.`}
	}
	lines := make([]string, len(jobs))
	for i, o := range jobs {
		lines[i] = fmt.Sprintf("Job %s (%s) %s.", o.Job, brief(o.Command), jobState(o))
	}
	return lines
}

// JobNews tells of the jobs that ended while the model was not looking, and of those that made room for newer ones.
func JobNews(ended []outcome.Outcome, forgotten int) (notes []string) {
	for _, o := range ended {
		notes = append(notes, fmt.Sprintf(`%s For its last output, call shell_job with {"action": "read", "job": %q}.`,
			JobList([]outcome.Outcome{o})[0], o.Job))
	}
	if forgotten > 0 {
		notes = append(notes, fmt.Sprintf("Older jobs that ended unread were forgotten, with their output (%d in all).", forgotten))
	}
	return notes
}

// UnknownJob lists the jobs that there are.
func UnknownJob(id string, jobs []outcome.Outcome) string {
	return "There is no job " + brief(id) + ".\n" + strings.Join(JobList(jobs), "\n")
}

// WaitOver says that a wait ended at its own timeout.
func WaitOver(seconds float64) string {
	return "This wait ended at its timeout of " + exact(seconds) + " s, and the job goes on. Wait again, or stop it."
}

// NoMatch says that the job or the wait ended first.
const NoMatch = `"until" did not match. It looks only at output that no earlier reply gave.`

// NoInput refuses a write to a job that cannot take one.
func NoInput(job string) string {
	return "Nothing was written: job " + job + ` has ended or has no open input. ` +
		`To give a command input, start it with "background": true, and with "tty": true for a prompt.`
}

// LineTooLong refuses a write that a terminal would cut.
func LineTooLong(limit int) string {
	return fmt.Sprintf("Nothing was written: the terminal would cut a line after %d bytes. "+
		`Send shorter lines, or start the command without "tty".`, limit)
}

// ShortWrite says that a job did not take all of its input.
func ShortWrite(written, total int) string {
	return fmt.Sprintf("The job took only the first %d of %d bytes: it is not reading its input.", written, total)
}
