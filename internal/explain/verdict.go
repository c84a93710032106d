package explain

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/outcome"
)

const (
	// Use below these is not worth the words.
	largeCPU   = 2.0
	largeBytes = 100 << 20

	maxPlaces = 3
	maxStacks = 4
)

// obstacle says, without a full stop, what the process that a stuck verdict is about waits for.
func obstacle(d outcome.Diagnosis) string {
	place, other := "", ""
	if len(d.Places) > 0 {
		place = " " + path(d.Places[0])
	}
	if d.Other.PID != 0 {
		other = fmt.Sprintf("%q (pid %d)", d.Other.Name, d.Other.PID)
	}
	pipe := "the pipe" + place
	if place == "" {
		pipe = "a pipe"
	}
	who := fmt.Sprintf("%s (pid %d) ", quoteProcess(d.Subject.Command), d.Subject.PID)
	switch d.Verdict {
	case outcome.Serving:
		return who + "is a server listening on " + places(d.Places)
	case outcome.Watching:
		return who + "watches for files to change"
	case outcome.Prompt:
		return who + "is waiting for input"
	}
	return who + map[outcome.Obstacle]string{
		outcome.Lock:       "waits for a lock on" + place + ifKnown(other, ", held by "+other),
		outcome.Peer:       "waits for an answer from " + strings.Join(d.Places[:min(len(d.Places), maxPlaces)], " and "),
		outcome.FullPipe:   "waits to write to " + pipe + ", which is full" + ifKnown(other, ": "+other+" does not read it"),
		outcome.EmptyPipe:  "waits to read " + pipe + ifKnown(other, ", whose other end "+other+" holds"),
		outcome.LonePipe:   "waits to open " + pipe + ", whose other end nobody has open",
		outcome.OwnThreads: "waits on a lock, queue or event of its own, as in a deadlock",
		outcome.Signal:     "waits with no end, for nothing but a signal",
		outcome.Suspended:  "was stopped by a signal",
	}[d.Obstacle]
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

// unblockAdvice says how to deal with what a blocked process waits for.
func unblockAdvice(d outcome.Diagnosis) string {
	return map[outcome.Obstacle]string{
		outcome.Lock:       "Let the holder finish, or end it if it is yours.",
		outcome.Peer:       "Check why that peer does not answer.",
		outcome.FullPipe:   "Make the other end read the pipe.",
		outcome.EmptyPipe:  "Make the other end write to the pipe, or close it.",
		outcome.LonePipe:   "Open the other end from a second process.",
		outcome.OwnThreads: "Fix that wait in the code.",
		outcome.Signal:     "Leave that wait out of the command.",
		outcome.Suspended:  "Send it SIGCONT, or remove what stops it.",
	}[d.Obstacle]
}

// stuckAdvice is for a command that was stuck and has been ended.
func stuckAdvice(d outcome.Diagnosis, l Levers) string {
	move := unblockAdvice(d)
	switch d.Verdict {
	case outcome.Serving:
		move = "To use it from other calls, " + inBackground(l) + "."
	case outcome.Watching:
		move = "Use a flag that makes it run once, or " + inBackground(l) + "."
	case outcome.Prompt:
		move = "Pipe the answer in or use a flag that skips the prompt."
		if l.Jobs {
			move = `Use a flag that skips the prompt, or run it with "background": true, "tty": true and write to it with shell_job.`
		}
	}
	return "So more time will not help. " + move
}

func inBackground(l Levers) string {
	if l.Jobs {
		return `run it with "background": true`
	}
	return wordsFor(l.PowerShell).leaveRunning
}

// liveAdvice is for a job that is stuck.
func liveAdvice(o outcome.Outcome) string {
	switch d := o.Diagnosis; d.Verdict {
	case outcome.Serving:
		return "Use it from other calls, and stop the job when you are done."
	case outcome.Watching:
		return "It will not end by itself. Read the job after a change, or stop it and use a flag that makes it run once."
	case outcome.Prompt:
		move := fmt.Sprintf(`Answer with shell_job: {"action": "write", "job": %q, "input": "TEXT\n"}.`, o.Job)
		if !o.Terminal {
			move += ` A final \u0004 closes its input.`
		}
		return move
	default:
		if d.CanDump && d.Obstacle == outcome.OwnThreads {
			return "Waiting will not help. Stop the job, which shows where it was."
		}
		return "Waiting alone will not help. " + unblockAdvice(d)
	}
}

// activity says what a tree that is not stuck was doing, to follow "It was" or "It is".
func activity(d outcome.Diagnosis) string {
	switch {
	case d.Retries:
		return "waking from short sleeps with no output, like a retry loop"
	case d.OnlyComputes:
		return "only computing, with no output or I/O"
	case d.Verdict == outcome.Sleeping:
		return "sleeping, with a time set to wake"
	}
	return "working"
}

// heavyUse lists what a tree has used much of, as a sentence, or returns "".
func heavyUse(d outcome.Diagnosis) string {
	var much []string
	if d.CPU >= largeCPU {
		much = append(much, about(d.CPU)+" of CPU")
	}
	if d.Memory >= largeBytes {
		much = append(much, size(d.Memory)+" of memory")
	}
	if d.Written >= largeBytes/100 {
		much = append(much, size(d.Written)+" written")
	}
	return ifKnown(strings.Join(much, ""), " So far: "+strings.Join(much, ", ")+".")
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
		if note := fmt.Sprintf("%q was at %s.", s.Program, strings.Join(frames, ", called from ")); !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes[:min(len(notes), maxStacks)]
}

// quoteProcess is like quoteCommand, for a note that has more to say. In a long command line, the program and
// its script first lose their folders, which would fill the room and say the least.
func quoteProcess(command string) string {
	const room = 50
	words := strings.SplitN(command, " ", 3)
	for i, word := range words[:min(len(words), 2)] {
		if len(command) > room && strings.HasPrefix(word, "/") {
			words[i] = "…/" + filepath.Base(word)
		}
	}
	return cutTo(strings.Join(words, " "), room)
}
