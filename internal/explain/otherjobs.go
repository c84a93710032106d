package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/outcome"
)

// JobError says that a job printed line while another command ran.
func JobError(job outcome.Outcome, line string) string {
	return fmt.Sprintf(`Job %s (%s) printed an error during this call: %s. For the rest, call shell_job with {"action": "read", "job": %[1]q}.`,
		job.Job, quoteCommand(job.Command), cutTo(Clean(line), 160))
}

// These match what systems and runtimes say when something is taken, and a port where a message names one.
var (
	portTaken = lazy(`(?i)address (already )?in use|EADDRINUSE|port \d+ is (already )?in use|only one usage of each socket address`)
	lockTaken = lazy(`(?i)\b(is|are) (already )?locked|(get|obtain|acquire|set|take|unable to|failed to|could not|cannot|waiting for)( \w+){0,3} lock\b|SQLITE_BUSY|BlockingIOError`)
	namedPort = lazy(`(?im)(?:\bport:? |(?:\d\.\d+|localhost|[\]: ]):|['"], )(\d{2,5})\b`)
)

// Taken is what a command could not have because another process has it.
type Taken struct {
	port, lock bool
	ports      []int // those that its errors name
	holder     int   // the pid that it waits for, or 0
	ended      bool
}

// WhatWasTaken reads that from the verdict on a command, or from its errors.
func WhatWasTaken(o outcome.Outcome) (t Taken) {
	if t.holder = o.Diagnosis.Other.PID; o.Cause == outcome.Running {
		return t
	}
	if t.ended = true; o.Cause == outcome.Cancelled { // The model has already chosen what to do about that wait.
		t.holder = 0
	}
	output := lastOutput(o)
	if !o.Succeeded() || slices.Max(append([]int{0}, o.Stages...)) > 0 {
		t.port, t.lock = portTaken().MatchString(output), lockTaken().MatchString(output)
	}
	for line := range strings.Lines(output) {
		if t.port && portTaken().MatchString(line) {
			for _, match := range namedPort().FindAllStringSubmatch(line, -1) {
				port, _ := strconv.Atoi(match[1])
				t.ports = append(t.ports, port)
			}
		}
	}
	return t
}

// IsZero reports whether nothing was taken.
func (t Taken) IsZero() bool { return !t.port && !t.lock && t.holder == 0 }

// HeldBy names a job if its processes, which have locks on these files, hold what was taken.
// An error seldom says which port or file it means, so the note says only what the job holds.
func (t Taken) HeldBy(job outcome.Outcome, locks []string) []string {
	name := fmt.Sprintf("Your job %s (%s)", job.Job, quoteCommand(job.Command))
	for _, p := range job.Processes {
		if p.PID == t.holder {
			return []string{name + " is what it " + map[bool]string{false: "waits", true: "waited"}[t.ended] + " for."}
		}
		for _, port := range p.Ports {
			if t.port && (len(t.ports) == 0 || slices.Contains(t.ports, port)) {
				return []string{fmt.Sprintf("%s listens on port %d.", name, port)}
			}
		}
	}
	if t.lock && len(locks) > 0 {
		return []string{name + " holds a lock on " + path(locks[0]) + "."}
	}
	return nil
}
