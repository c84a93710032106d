package explain

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	"shellhelper/internal/outcome"
	"shellhelper/internal/terms"
)

// Levers are what this caller can do. A message offers nothing else.
type Levers struct {
	Ceiling       float64
	Unlimited     bool
	LongDefault   bool // a call with no timeout gets more than the ceiling
	Jobs          bool
	JobTime       float64 // how long a job, or a child left running, may live
	MaxConcurrent int
	Escalate      bool
	Writable      []string // where a sandbox lets commands write
	PowerShell    bool
	NoTerminal    bool // the tool has no tty
	Terms         terms.Terms
}

// Suggestion returns the larger timeout to retry with, or 0 if none would help. The steps are
// large because each retry repeats the work.
func Suggestion(o outcome.Outcome, l Levers) float64 {
	if o.Cause != outcome.Timeout || o.Job != "" && !o.KeepsLimit || l.Terms.NoTimeout || o.Limit.Seconds >= l.Ceiling {
		return 0
	}
	return min(l.Ceiling, max(60, math.Ceil(10*o.Limit.Seconds)))
}

// Call returns the notes on a call of the shell tool.
func Call(o outcome.Outcome, l Levers) []string {
	notes := Clamped(o.Limit, l)
	switch {
	case o.Cause == outcome.Running:
		return slices.Concat(notes, started(o), missedTerminal(o, l), confinement(o, l))
	case o.Stopped():
		return slices.Concat(notes, stopped(o, l), missedTerminal(o, l), confinement(o, l), nextMove(o, l))
	case o.OfChildren && !o.Succeeded():
		notes = append(notes, "It "+jobState(o)+".")
	case !o.Succeeded():
		notes = append(notes, exit(o))
		if !l.Terms.Foreign && slices.ContainsFunc(o.Args, timeoutWord().MatchString) {
			notes = append(notes, fmt.Sprintf(`"args" are passed to the command, so "timeout" there sets no limit. `+
				`To set one, send the timeout argument, such as "timeout": %s.`, exact(min(120, l.Ceiling))))
		}
	}
	return slices.Concat(notes, corrections(o, l), confinement(o, l), hungUp(o), leftRunning(o, l))
}

// Clamped says so if a limit was cut.
func Clamped(limit outcome.Limit, l Levers) []string {
	if !limit.Clamped {
		return nil
	}
	asked := l.Terms.Limit(*limit.Requested)
	if *limit.Requested == 0 {
		asked = "no limit"
	}
	return []string{fmt.Sprintf("The %s's timeout (%s) was clamped to the ceiling of %s.",
		limit.Source, asked, l.Terms.Limit(limit.Seconds))}
}

func exit(o outcome.Outcome) string {
	signal := o.Signal + o.LikelySignal
	hint := ""
	if signal == "SIGKILL" {
		hint = " The system may send it when memory runs out."
	}
	switch {
	case o.GotKeys && (signal == "SIGINT" || signal == "SIGQUIT"):
		return "The command ended with " + status(o) + ", as after Ctrl-C."
	case o.Signal != "":
		return "The command was ended by " + signal + ", which this tool did not send." + hint
	case signal != "":
		return fmt.Sprintf("Exit code %d, which likely means %s. This tool did not send it.%s", *o.ExitCode, signal, hint)
	}
	return fmt.Sprintf("Exit code %d.", *o.ExitCode)
}

// stopped says which limit fired, and what was seen just before the tree was ended.
func stopped(o outcome.Outcome, l Levers) []string {
	why := map[outcome.Cause]string{
		outcome.Timeout:   fmt.Sprintf("Timed out after %s (the %s).", l.Terms.Limit(o.Limit.Seconds), limitName(o.Limit)),
		outcome.Idle:      fmt.Sprintf("Stopped after %s s with no output (the idle limit).", exact(o.IdleLimit)),
		outcome.Budget:    fmt.Sprintf("Stopped after %s: the session's time budget ran out.", about(o.Duration)),
		outcome.Resource:  fmt.Sprintf("Stopped after %s: %s.", about(o.Duration), excess(o.Excess)),
		outcome.Cancelled: fmt.Sprintf("Cancelled after %s.", about(o.Duration)),
		outcome.Crashed:   fmt.Sprintf("Crashed after %s: the command's parent process was killed.", about(o.Duration)),
	}[o.Cause]
	switch {
	case o.NotReached:
		why += " The shell was still starting, so none of the command ran."
	case o.Changes.IfKnown() != nil:
		why += " The command partly ran and was ended."
	default:
		why += " The command partly ran and was ended, so check its effects before you repeat it."
	}
	return slices.Concat([]string{why}, lastSeen(o), stacks(o.Stacks), cleanUp(o))
}

// lastSeen gives the verdict on a tree that has been ended, with its evidence.
func lastSeen(o outcome.Outcome) []string {
	d := o.Diagnosis
	switch {
	case o.Cause == outcome.Cancelled || o.Cause == outcome.Crashed || o.Cause == outcome.Resource:
		return nil
	case d.Verdict.Stuck():
		return []string{"No work for " + about(d.Quiet) + ": " + obstacle(d) + "."}
	}
	seen := "Whether it was working could not be seen."
	if d.Verdict != outcome.Unknown {
		seen = "It was " + activity(d) + "."
	}
	if o.Cause != outcome.Idle && doubt(d) == "" && !d.OnlyComputes {
		seen += " It had been silent for " + about(o.Silent) + "."
	}
	if len(o.Processes) > 0 && d.Wait == "" {
		seen += " Still at work then: " + list(o.Processes) + "."
	}
	return []string{seen}
}

func limitName(limit outcome.Limit) string {
	return map[string]string{
		"call": "timeout of this call", "session": "session's default timeout", "default": "default timeout",
	}[limit.Source]
}

func hungUp(o outcome.Outcome) []string {
	if len(o.HungUp) == 0 {
		return nil
	}
	return []string{"The terminal hung up when the shell exited, which ended " + list(o.HungUp) + `. To leave that running, leave out "tty".`}
}

func leftRunning(o outcome.Outcome, l Levers) []string {
	switch {
	case len(o.Processes) == 0:
		return nil
	case o.Job != "":
		return []string{"Still running: " + list(o.Processes) + ".", "That goes on, with a status of its own, as " + jobHandle(o, l.JobTime)}
	case o.TooManyLeftovers:
		return []string{fmt.Sprintf("Left running, and now ended: %s. %d earlier calls have left processes running, "+
			"which is the limit. Kill some of those first.", list(o.Processes), l.MaxConcurrent)}
	case l.JobTime == 0:
		return []string{"Left running, and now ended: " + list(o.Processes) + "."}
	}
	return []string{fmt.Sprintf("Still running: %s. Output that is not redirected is discarded. It is ended with this session or after %s s. "+
		"To end it sooner, kill its pid.", listWithPIDs(o.Processes), exact(l.JobTime))}
}

// timeoutWord matches an item of args that tries to set a limit, and timeoutCommand a use of timeout(1).
var (
	timeoutWord    = lazy(`(?i)^\s*timeout(\s*$|[\s=:]+\d)`)
	timeoutCommand = lazy(`(^|[\s;&|(/'"])g?timeout'?[\s=]+(-\S+\s+([A-Z]+\s+)?)*['"]?[\d.$]`)
)

// lazy keeps the cost of compiling out of every keeper's start.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func nextMove(o outcome.Outcome, l Levers) []string {
	switch o.Cause {
	case outcome.Timeout:
		if waitComesFirst(o.Diagnosis) {
			return []string{moreTime(o, l), stuckAdvice(o.Diagnosis, l)}
		}
		if o.Diagnosis.Verdict.Stuck() {
			return append([]string{stuckAdvice(o.Diagnosis, l)}, lastResort(o, l)...)
		}
		notes := []string{moreTime(o, l)}
		if o.Diagnosis.Idles && Suggestion(o, l) > 0 {
			notes = append([]string{"A timer is no sign that it would have gone on. First find what it waited for, such as a reply or an event " +
				"that never came, or a handle that was left open."}, lastResort(o, l)...)
		}
		if !timeoutCommand().MatchString(o.Command) {
			return notes
		}
		futile := `"timeout N" in the command or in args cannot lift this limit`
		if l.Terms.Foreign {
			futile = `"timeout N" in the command cannot lift this limit`
		}
		if Suggestion(o, l) == 0 {
			return append(notes, futile+".")
		}
		return append(notes, futile+": only the "+l.Terms.Name()+" argument raises it.")
	case outcome.Idle:
		if o.Diagnosis.Verdict.Stuck() {
			return []string{stuckAdvice(o.Diagnosis, l)}
		}
		move := noUseInMoreTime(l) + "Make the command print its progress (a verbose flag, no pipe into " + wordsFor(l.PowerShell).lastLines + ")"
		if l.Jobs {
			move += `, or run it with "background": true, where silence is allowed`
		}
		return []string{move + "."}
	case outcome.Budget:
		return []string{noUseInMoreTime(l) + noMoreCalls}
	case outcome.Resource:
		return []string{fewerWorkers}
	case outcome.Crashed:
		return []string{"Other calls are not affected. Do not signal $PPID or processes that you did not start."}
	}
	return nil
}

func noUseInMoreTime(l Levers) string {
	if l.Terms.NoTimeout {
		return ""
	}
	return "A larger timeout changes nothing here. "
}

// lastResort names the larger timeout for a stuck command, in case the verdict is wrong.
func lastResort(o outcome.Outcome, l Levers) []string {
	if Suggestion(o, l) == 0 {
		return nil
	}
	return []string{"Only if it would go on by itself, " + retry(o, l)}
}

func retry(o outcome.Outcome, l Levers) string {
	next := Suggestion(o, l)
	return fmt.Sprintf("retry with a larger %s argument: %s (%s; the ceiling is %s).%s",
		l.Terms.Name(), l.Terms.Argument(next), l.Terms.Unit(), l.Terms.Amount(l.Ceiling), shortBudget(o, next))
}

func moreTime(o outcome.Outcome, l Levers) string {
	if Suggestion(o, l) > 0 {
		switch d := o.Diagnosis; {
		case waitComesFirst(d):
			return "It may have been about to go on. To wait longer, " + retry(o, l)
		case doubt(d) != "":
			return doubt(d) + " If it needs more time, " + retry(o, l)
		case d.Verdict == outcome.Sleeping && len(o.Stacks) > 0: // A runtime's own timers make a deadlock look like sleep.
			return "Unless it was stuck there, " + retry(o, l)
		case d.Verdict == outcome.Unknown && slices.ContainsFunc(o.Processes, listens):
			return "If it is a server, " + inBackground(l) + ". Otherwise " + retry(o, l)
		case d.OnlyComputes:
			return "Unless that is an endless loop, " + retry(o, l)
		}
		return "If it needs more time, " + retry(o, l)
	}
	if l.Terms.NoTimeout && !l.Jobs {
		return "A call cannot be given more time. For longer work, " + inBackground(l) + ", and read that file in later calls." +
			shortBudget(o, l.JobTime)
	}
	if l.Terms.NoTimeout {
		return "A call cannot be given more time. For longer work, " + inBackground(l) + "." + shortBudget(o, l.JobTime)
	}
	var moves []string
	if l.LongDefault && o.Limit.Source == "call" {
		moves = append(moves, fmt.Sprintf("leave %q out, since the default is longer", l.Terms.Name()))
	}
	if l.Unlimited {
		moves = append(moves, "retry with "+l.Terms.Argument(0)+" for no limit")
	}
	if l.Jobs && l.JobTime > o.Limit.Seconds {
		moves = append(moves, fmt.Sprintf(`run it with "background": true and no timeout, as a job of up to %s s`, exact(l.JobTime)))
	}
	return fmt.Sprintf("The ceiling is %s, so a larger timeout cannot give it more. Instead, %s.%s",
		l.Terms.Limit(l.Ceiling), strings.Join(append(moves, "split the work into shorter commands"), ", or "),
		shortBudget(o, max(l.JobTime, o.Limit.Seconds)))
}

// shortBudget warns if the session ends before the time that was offered.
func shortBudget(o outcome.Outcome, offered float64) string {
	if o.BudgetLeft > 0 && o.BudgetLeft < offered {
		return " The session has only " + about(o.BudgetLeft) + " left."
	}
	return ""
}
