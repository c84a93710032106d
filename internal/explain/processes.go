package explain

import (
	"strconv"
	"strings"

	"shellhelper/internal/outcome"
)

const maxNamed = 3

var activities = map[string]string{
	"computing": "computing",
	"sleeping":  "sleeping",
	"stopped":   "stopped",
	"waiting":   "waiting",
	"network":   "waiting on the network",
	"lock":      "waiting for a lock",
	"input":     "waiting for input",
	"output":    "waiting for its output to be read",
	"disk":      "waiting on a disk or device",
	"child":     "waiting for a child",
}

// list names the first few processes, and what they do.
func list(processes []outcome.Process) string { return describe(processes, false) }

// listWithPIDs is for processes that only their pids can reach.
func listWithPIDs(processes []outcome.Process) string { return describe(processes, true) }

// describe names only the outermost program among those that wait for a child, unless they are all there is.
func describe(processes []outcome.Process, withPIDs bool) string {
	var atWork []outcome.Process
	above := ""
	for _, p := range processes {
		isOurShell := p.Command == p.Name && strings.HasSuffix(p.Name, "sh")
		if p.State != "child" || listens(p) {
			atWork = append(atWork, p)
		} else if above == "" && !isOurShell {
			above = ", under " + quoteProcess(p.Command)
		}
	}
	if len(atWork) == 0 {
		atWork, above = processes, ""
	}
	var named []string
	for _, p := range atWork[:min(len(atWork), maxNamed)] {
		var facts []string
		if withPIDs {
			facts = append(facts, "pid "+strconv.Itoa(p.PID))
		}
		if activity := activities[p.State]; activity != "" {
			facts = append(facts, activity)
		}
		if len(p.Ports) > 0 {
			facts = append(facts, listening(p))
		}
		known := strings.Join(facts, ", ")
		named = append(named, quoteProcess(p.Command)+ifKnown(known, " ("+known+")"))
	}
	if len(atWork) > maxNamed {
		named = append(named, "and more")
	}
	return strings.Join(named, "; ") + above
}

func listens(p outcome.Process) bool { return len(p.Ports) > 0 }

func listening(p outcome.Process) string {
	var ports []string
	for _, port := range p.Ports[:min(len(p.Ports), maxNamed)] {
		ports = append(ports, "port "+strconv.Itoa(port))
	}
	return "listening on " + strings.Join(ports, " and ")
}

// cleanUp says what it took to end a tree, where that was more than SIGTERM.
func cleanUp(o outcome.Outcome) (notes []string) {
	if o.Forced {
		notes = append(notes, "SIGTERM was not enough, so SIGKILL was needed: locks may be stale and files half written.")
	}
	if o.Terminated {
		notes = append(notes, "Ctrl-C was not enough, so its processes were terminated: locks may be stale and files half written.")
	}
	switch {
	case len(o.Survivors) > 0:
		notes = append(notes, "These could not be killed and are still there: "+listWithPIDs(o.Survivors)+".")
	case o.Stuck:
		notes = append(notes, "Some of its processes may not have been killed.")
	case o.Untraced:
		notes = append(notes, "This system cannot trace a daemon that it started, so one may still be running.")
	}
	return notes
}
