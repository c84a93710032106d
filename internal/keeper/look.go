package keeper

import "time"

const (
	maxListed = 32
	// lookBudget bounds a look, since reading /proc can block on a process that is stuck in the kernel.
	lookBudget = 250 * time.Millisecond
)

// A Process is one member of a tree, as it was observed. docs/spec/protocol.md lists the states.
type Process struct {
	PID     int
	Name    string
	Command string
	State   string
	Ports   []int
}

// brief describes the first few of procs from what is already known of them.
func brief(procs []proc) []Process {
	described := make([]Process, min(len(procs), maxListed))
	for i := range described {
		p := procs[i]
		described[i] = Process{PID: p.pid, Name: p.name, Command: p.name, State: "alive"}
		if p.state == 'T' || p.state == 't' {
			described[i].State = "stopped"
		}
	}
	return described
}

// look says what the tree's processes are doing, as far as lookBudget allows.
func look(tree *scope) []Process {
	results := make(chan Process, maxListed)
	go func() {
		defer close(results)
		var inspector inspector
		for _, p := range brief(tree.list(maxListed)) {
			results <- inspector.inspect(p)
		}
	}()
	var seen []Process
	for budget := time.After(lookBudget); ; {
		select {
		case p, more := <-results:
			if !more {
				return seen
			}
			seen = append(seen, p)
		case <-budget:
			return seen
		}
	}
}
