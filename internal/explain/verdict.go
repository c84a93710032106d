package explain

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/outcome"
)

const (
	maxPlaces = 3
	maxStacks = 4
)

// obstacle says, without a full stop, what the process that a verdict is about waits for.
func obstacle(d outcome.Diagnosis) string {
	place, other := "", ""
	if len(d.Places) > 0 {
		place = " " + path(d.Places[0])
	}
	if d.Other.PID != 0 && d.Other.PID != d.Subject.PID {
		other = fmt.Sprintf("%q (pid %d)", d.Other.Name, d.Other.PID)
	} else if d.Other.PID != 0 {
		other = "the same process"
	}
	pipe := "the pipe" + place
	if place == "" {
		pipe = "a pipe"
	}
	who := quoteProcess(d.Subject.Command) + " "
	switch d.Wait {
	case outcome.Serving:
		return who + "is a server listening on " + places(d.Places)
	case outcome.Watching:
		return who + "watches for files to change"
	case outcome.Prompt:
		return who + "is waiting for input"
	}
	peers := cmp.Or(strings.Join(d.Places[:min(len(d.Places), maxPlaces)], " and "), "a socket")
	return who + map[outcome.Obstacle]string{
		outcome.Lock:         "waits for a lock on" + place + ifKnown(other, ", held by "+other),
		outcome.Peer:         "waits for an answer from " + peers + ifKnown(other, ", which is "+other),
		outcome.FullPipe:     "waits to write to " + pipe + ", which is full" + ifKnown(other, ": "+other+" does not read it"),
		outcome.EmptyPipe:    "waits to read " + pipe + ifKnown(other, ", whose other end "+other+" holds"),
		outcome.LonePipe:     "waits to open " + pipe + ", whose other end nobody has open",
		outcome.OwnThreads:   "waits on a lock, queue or event of its own, as in a deadlock" + threads(d.Threads),
		outcome.Deadlock:     "is in a deadlock" + threads(d.Threads),
		outcome.AfterSummary: "has printed the summary of its tests, and does not exit",
		outcome.NoTerminal:   "waits for keys, and has no terminal",
		outcome.Signal:       "waits for a signal",
		outcome.Nothing:      "waits with no end, for nothing but a signal",
		outcome.Suspended:    "was stopped by a signal",
	}[d.Obstacle]
}

// threads names a few that wait. The system keeps only the first 15 bytes of a name.
func threads(names []string) string {
	const cutAt = 15
	var quoted []string
	for _, name := range names[:min(len(names), maxNamed)] {
		if len(name) == cutAt {
			name += "…"
		}
		quoted = append(quoted, "thread "+strconv.Quote(name))
	}
	return ifKnown(strings.Join(quoted, ""), ", in "+strings.Join(quoted, " and "))
}

// ifKnown returns text if fact is known.
func ifKnown(fact, text string) string {
	if fact == "" {
		return ""
	}
	return text
}

// path keeps the end of a long one, which says the most.
func path(name string) string {
	if runes := []rune(name); len(runes) > 100 {
		name = "…" + string(runes[len(runes)-100:])
	}
	return strconv.Quote(name)
}

func places(all []string) string {
	var named []string
	for _, place := range all[:min(len(all), maxPlaces)] {
		if _, err := strconv.Atoi(place); err == nil {
			named = append(named, "port "+place)
		} else {
			named = append(named, path(place))
		}
	}
	return strings.Join(named, " and ")
}

// remedy says how to deal with what a blocked process waits for. It starts in lower case.
func remedy(d outcome.Diagnosis) string {
	switch {
	case d.Obstacle == outcome.Lock && d.Closed:
		return "do not take a lock that the command already holds."
	case d.Obstacle == outcome.Lock && d.Other.PID == 0:
		return "find out who holds the lock."
	}
	return map[outcome.Obstacle]string{
		outcome.Lock:         "end the holder, which seems idle, if it is yours.",
		outcome.Peer:         "check why that peer does not answer.",
		outcome.FullPipe:     "make the other end read the pipe.",
		outcome.EmptyPipe:    "make the other end write to the pipe, or close it.",
		outcome.LonePipe:     "open the other end from a second process.",
		outcome.OwnThreads:   "fix that wait in the code.",
		outcome.Deadlock:     "fix that wait in the code.",
		outcome.AfterSummary: "close the timer, socket or thread that the tests leave open, or use a flag that forces the exit.",
		outcome.NoTerminal:   "use a command that needs no terminal, or give it one.",
		outcome.Signal:       "send it that signal.",
		outcome.Nothing:      "leave that wait out of the command.",
		outcome.Suspended:    "send it SIGCONT, or remove what stops it.",
	}[d.Obstacle]
}

func capital(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// waitComesFirst reports whether a tree is blocked by something that may well end, for all that we know.
func waitComesFirst(d outcome.Diagnosis) bool {
	return d.Verdict == outcome.Blocked && !d.Closed &&
		!slices.Contains([]outcome.Obstacle{outcome.Deadlock, outcome.AfterSummary, outcome.NoTerminal, outcome.Nothing, outcome.Suspended}, d.Obstacle)
}

// stuckAdvice is for a command that was stuck and has been ended.
func stuckAdvice(d outcome.Diagnosis, l Levers) string {
	switch {
	case d.Verdict == outcome.Serving:
		return "To use it from other calls, " + inBackground(l) + "."
	case d.Verdict == outcome.Watching:
		return "Use a flag that makes it run once, or " + inBackground(l) + "."
	case d.Verdict == outcome.Prompt && l.Jobs:
		return `Use a flag that skips the prompt, or run it with "background": true, "tty": true and write to it with shell_job.`
	case d.Verdict == outcome.Prompt:
		return "Pipe the answer in or use a flag that skips the prompt."
	case d.Closed:
		return "So more time will not help. " + capital(remedy(d))
	case waitComesFirst(d):
		return "If that wait should not last, " + remedy(d)
	}
	return capital(remedy(d))
}

func inBackground(l Levers) string {
	if l.Jobs {
		return `run it with "background": true`
	}
	return wordsFor(l.PowerShell).leaveRunning
}

// liveAdvice is for a job that is stuck. Only a closed wait is not offered more time.
func liveAdvice(o outcome.Outcome) string {
	const orWait = " If it should end by itself, wait for the job."
	switch d := o.Diagnosis; {
	case d.Verdict == outcome.Serving:
		return "Use it from other calls, and stop the job when you are done." + orWait
	case d.Verdict == outcome.Watching:
		return "Read the job after a change, or stop it and use a flag that makes it run once." + orWait
	case d.Verdict == outcome.Prompt:
		move := fmt.Sprintf(`Answer with shell_job: {"action": "write", "job": %q, "input": "TEXT\n"}.`, o.Job)
		if !o.Terminal {
			move += ` A final \u0004 closes its input.`
		}
		if d.Timed {
			move += " If it has asked nothing, wait for the job."
		}
		return move
	case waitComesFirst(d):
		return fmt.Sprintf(`It may yet go on, so wait: call shell_job with {"action": "wait", "job": %q}. If it does not, %s`, o.Job, remedy(d))
	case d.Closed && d.CanDump && d.Obstacle == outcome.OwnThreads && len(d.Stacks) == 0:
		return "Waiting will not help. Stop the job, which shows where it was."
	case d.Closed:
		return "Waiting will not help. Stop the job, and " + remedy(d)
	case d.Obstacle == outcome.Suspended:
		return capital(remedy(d)) + orWait
	case d.Obstacle == outcome.Deadlock || d.Obstacle == outcome.Nothing:
		return "Stop the job, and " + remedy(d) + " Only if it has a time limit of its own, wait for the job."
	default:
		return "Stop the job, and " + remedy(d) + orWait
	}
}

// doubt is the first move for a tree that is not stuck, but may never end. It is "" for any other.
func doubt(d outcome.Diagnosis) string {
	switch {
	case d.Holder.PID != 0:
		return "If that process is meant to stay, start it with its output redirected."
	case d.Retries || d.Repeats:
		return "If it waits for something, first check that this will come."
	}
	return ""
}

// activity says what a tree that is not stuck was doing, to follow "It was" or "It is".
func activity(d outcome.Diagnosis) string {
	switch {
	case d.Wait != "" && d.Verdict == outcome.Working:
		return "waiting for a process that is at work: " + obstacle(d)
	case d.Wait != "":
		return "waiting, with a timer set: " + obstacle(d)
	case d.Holder.PID != 0:
		return fmt.Sprintf("waiting for the end of a pipe that only %q (pid %d), left in the background, holds open", d.Holder.Name, d.Holder.PID)
	case d.Repeats:
		return "printing the same lines again and again, like a retry loop"
	case d.Retries:
		return "waking from short sleeps with no output, like a retry loop"
	case d.OnlyComputes:
		return "only computing, with no output or I/O"
	case d.Idles:
		return "idle for " + about(d.Quiet) + ", with only a timer set"
	case d.Verdict == outcome.Sleeping:
		return "sleeping, with a time set to wake"
	}
	return "working"
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<30:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	case bytes >= 1<<20:
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}

// stacks says where the programs were, one note for each thread.
func stacks(all []outcome.Stack) (notes []string) {
	for _, s := range all {
		var frames []string
		for _, f := range s.Frames {
			file := f.File
			if len(file) > 100 {
				file = filepath.Base(file)
			}
			frames = append(frames, fmt.Sprintf("%.100s:%d in %.100s", file, f.Line, f.Function))
		}
		who := strconv.Quote(s.Program) + ifKnown(s.Thread, fmt.Sprintf(", in thread %.60q,", s.Thread))
		awaited := ifKnown(s.Awaits, " It waited for "+s.Awaits+ifKnown(s.Holder, fmt.Sprintf(" that %.60q held", s.Holder))+".")
		if note := who + " was at " + strings.Join(frames, ", called from ") + "." + awaited; !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes[:min(len(notes), maxStacks)]
}

// quoteProcess is like quoteCommand, for a note that has more to say. The program and its script
// lose long folders, which would fill the room and say the least.
func quoteProcess(command string) string {
	const room, longPath = 50, 24
	words := strings.SplitN(command, " ", 3)
	for i, word := range words[:min(len(words), 2)] {
		if len(word) > longPath && strings.HasPrefix(word, "/") {
			words[i] = "…/" + filepath.Base(word)
		}
	}
	return cutTo(strings.Join(words, " "), room)
}
