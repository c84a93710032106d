package proc

import (
	"time"

	"shellhelper/internal/outcome"
)

const (
	// MaxListed is how many processes a result names.
	MaxListed = 32
	// lookBudget bounds a look, since reading /proc can block on a process that is stuck in the kernel.
	lookBudget = 250 * time.Millisecond
)

// Named describes the first few of procs from what is already known of them.
func Named(procs []Process) []outcome.Process {
	var described []outcome.Process
	for _, p := range procs[:min(len(procs), MaxListed)] {
		state := "alive"
		if p.State == 'T' || p.State == 't' {
			state = "stopped"
		}
		described = append(described, outcome.Process{PID: p.PID, Name: p.Name, Command: p.Name, State: state})
	}
	return described
}

// Look says what the first few members are doing, as far as lookBudget allows. The secrets in env,
// and in a process's own variables, are hidden in its arguments.
func (s *Scope) Look(env []string) []outcome.Process {
	results := make(chan outcome.Process, MaxListed)
	go func() {
		defer close(results)
		var inspector inspector
		for _, p := range Named(s.List(MaxListed)) {
			results <- inspector.inspect(p, env)
		}
	}()
	var seen []outcome.Process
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
