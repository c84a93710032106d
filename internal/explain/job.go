package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/outcome"
)

// longLife is a job's lifetime, in seconds, from which no next move depends on it.
const longLife = 3600

func jobName(o outcome.Outcome, lifetime float64) string {
	if lifetime >= longLife {
		return "job " + o.Job + "."
	}
	return fmt.Sprintf("job %s, for up to %s s.", o.Job, exact(lifetime))
}

func jobHandle(o outcome.Outcome, lifetime float64) string {
	return jobName(o, lifetime) + fmt.Sprintf(` Call shell_job with {"action": "wait", "job": %q}, or "read" or "stop".`, o.Job) + shortBudget(o, lifetime)
}

// started tells of a call whose command goes on as a job.
func started(o outcome.Outcome) []string {
	switch o.Handback {
	case outcome.AtStall:
		return slices.Concat([]string{"Not finished after " + about(o.Duration) + ", and not stopped: it goes on as " +
			jobName(o, o.JobTime) + shortBudget(o, o.JobTime)}, condition(o))
	case outcome.AtAnswerTime:
		return slices.Concat([]string{"Not finished after " + about(o.Duration) + ", and not stopped. It goes on as " + jobHandle(o, o.JobTime)}, condition(o))
	case outcome.AtLimit:
		return slices.Concat([]string{
			fmt.Sprintf("Not finished after %s s (the %s), and not stopped.", exact(o.Limit.Seconds), limitName(o.Limit)),
			"It goes on as " + jobHandle(o, o.JobTime),
		}, condition(o))
	}
	return slices.Concat([]string{"Running as " + jobHandle(o, o.Limit.Seconds)}, condition(o))
}

// condition says whether a running job is busy or what it waits for, and how its shell ended if it has.
func condition(o outcome.Outcome) (notes []string) {
	if o.ExitCode != nil || o.Signal != "" {
		notes = append(notes, "Its shell has ended with "+status(o)+", and left processes running. Their own status is not known yet.")
	}
	isBusy := len(o.Processes) == 0 || slices.ContainsFunc(o.Processes, func(p outcome.Process) bool { return p.State == "computing" || p.State == "disk" })
	switch d := o.Diagnosis; {
	case d.Verdict.Stuck():
		return slices.Concat(notes, []string{obstacle(d) + ". " + liveAdvice(o)}, stacks(d.Stacks))
	case d.Wait != "":
		return append(notes, "It is "+activity(d)+".")
	case doubt(d) != "" && o.Handback != 0:
		notes = append(notes, "It is "+activity(d)+". "+doubt(d))
	case d.Verdict == outcome.Working && o.Matched: // The work that was seen may be just that output.
	case d.Verdict == outcome.Sleeping || d.Verdict == outcome.Working && (isBusy || doubt(d) != ""):
		notes = append(notes, "It is "+activity(d)+".")
		if d.OnlyComputes && o.Handback == outcome.AtLimit {
			notes = append(notes, "If it should have finished by now, that is an endless loop: stop the job.")
		}
	case d.Verdict == outcome.Working && o.Duration >= 1 && !slices.ContainsFunc(o.Processes, listens): // A server has only just come to rest.
		notes = append(notes, "Its last work was "+about(d.Quiet)+" ago.")
	}
	if len(o.Processes) > 0 {
		notes = append(notes, "It runs "+list(o.Processes)+".")
	}
	return notes
}

func status(o outcome.Outcome) string {
	if o.ExitCode == nil {
		return o.Signal
	}
	return "exit code " + strconv.Itoa(*o.ExitCode)
}

// Job returns the notes on how a job stands.
func Job(o outcome.Outcome, l Levers) []string {
	if o.Cause == outcome.Running && o.GotKeys && o.Diagnosis.Verdict == outcome.Prompt && o.ExitCode == nil {
		// The model has shown that it knows how to answer, and will read this after every key.
		waiting := fmt.Sprintf("Job %s is still running: %q is waiting for input.", o.Job, o.Diagnosis.Subject.Name)
		return append([]string{waiting}, confinement(o, l)...)
	}
	notes := []string{"Job " + o.Job + " " + jobState(o) + "."}
	if o.Cause == outcome.Running {
		return slices.Concat(notes, condition(o), missedTerminal(o, l), confinement(o, l))
	}
	if o.NotReached {
		notes = append(notes, "Its shell had not reached the command, so none of that ran.")
	}
	if o.Signal+o.LikelySignal != "" && !o.Stopped() {
		notes = append(notes, exit(o))
	}
	if o.Stopped() {
		notes = slices.Concat(notes, lastSeen(o), missedTerminal(o, l))
	} else {
		notes = slices.Concat(notes, corrections(o, l), hungUp(o))
	}
	if notes = slices.Concat(notes, stacks(o.Stacks), cleanUp(o), confinement(o, l)); o.KeepsLimit && o.Cause == outcome.Timeout || o.Cause == outcome.Resource {
		notes = append(notes, nextMove(o, l)...)
	}
	return notes
}

func jobState(o outcome.Outcome) string {
	switch after := " after " + about(o.Duration); o.Cause {
	case outcome.Running:
		return "is still running" + after
	case outcome.Exited:
		switch {
		case o.ExitCode == nil:
			return "ended" + after + ". Its shell had exit code 0, and the status of what that left running could not be seen"
		case o.OfChildren && *o.ExitCode != 0:
			return fmt.Sprintf("ended with exit code %d%s, from a process that its shell left running", *o.ExitCode, after)
		}
		return fmt.Sprintf("ended with exit code %d%s", *o.ExitCode, after)
	case outcome.Signalled:
		return "was ended by " + o.Signal + after
	case outcome.Timeout:
		return "timed out: it was ended at its limit of " + exact(o.Limit.Seconds) + " s"
	case outcome.Budget:
		return "was ended" + after + ", when the session's time budget ran out"
	case outcome.Resource:
		return "was ended" + after + ": " + excess(o.Excess)
	case outcome.Crashed:
		return "crashed" + after + ", when its parent process was killed"
	default:
		return "was stopped" + after
	}
}

// JobList returns a line for each job that is running or unread, and a count of the others.
func JobList(jobs []outcome.Outcome) (lines []string) {
	if len(jobs) == 0 {
		return []string{"There are no jobs."}
	}
	for _, o := range jobs {
		if !o.Read {
			lines = append(lines, jobLine(o)+runsNow(o))
		}
	}
	if read := len(jobs) - len(lines); read > 0 {
		lines = append(lines, fmt.Sprintf("Jobs that have ended and been read: %d.", read))
	}
	return lines
}

// runsNow says what a job runs, where its command does not.
func runsNow(o outcome.Outcome) string {
	isPlain := slices.ContainsFunc(o.Processes, func(p outcome.Process) bool { return p.Command == o.Command })
	if o.Cause != outcome.Running || len(o.Processes) == 0 || isPlain && !slices.ContainsFunc(o.Processes, listens) {
		return ""
	}
	return " It runs " + list(o.Processes) + "."
}

func jobLine(o outcome.Outcome) string {
	return fmt.Sprintf("Job %s (%s) %s.", o.Job, quoteCommand(o.Command), jobState(o))
}

// JobNews tells of the jobs that ended while the model was not looking, and of those that made room for newer ones.
func JobNews(ended []outcome.Outcome, forgotten int) (notes []string) {
	for _, o := range ended {
		note := jobLine(o)
		if !o.Read {
			note += fmt.Sprintf(` For its last output, call shell_job with {"action": "read", "job": %q}.`, o.Job)
		}
		notes = append(notes, note)
	}
	if forgotten > 0 {
		notes = append(notes, fmt.Sprintf("Older jobs that ended unread were forgotten, with their output (%d in all).", forgotten))
	}
	return notes
}

// UnknownJob lists the jobs that there are. kept means that jobs may outlive the helper that started them.
func UnknownJob(id string, jobs []outcome.Outcome, kept bool) string {
	text := "There is no job " + quoteCommand(id) + " in this session."
	if kept {
		text += " A job from before this tool restarted cannot be reached, but may still run. Look for its process before you run its command again."
	}
	return text + "\n" + strings.Join(JobList(jobs), "\n")
}

// WaitOver says that a wait ended at its own timeout.
func WaitOver(seconds float64, verdict outcome.Verdict) string {
	text := "This wait ended at its timeout of " + exact(seconds) + " s, and the job goes on."
	if verdict.Stuck() { // The advice for that has been given.
		return text
	}
	return text + " Wait again, or stop it."
}

// NoJobEnded says that a wait for any job ended at its own timeout.
func NoJobEnded(seconds float64) string {
	return "No job ended within this wait's timeout of " + exact(seconds) + " s."
}

// These answer a wait for any job.
const (
	NoJobRuns     = "No job is running, so there is nothing to wait for."
	WaitCancelled = "The wait was cancelled, and the jobs go on."
)

// NoMatch says that the job or the wait ended first.
const NoMatch = `"until" did not match. It looks only at output that no earlier reply gave.`

// NoInput refuses a write to a job that cannot take one.
func NoInput(job string, l Levers) string {
	prompt := `, and with "tty": true for a prompt`
	if l.NoTerminal {
		prompt = ""
	}
	return "Nothing was written: job " + job + ` has ended or has no open input. ` +
		`To give a command input, start it with "background": true` + prompt + "."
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
