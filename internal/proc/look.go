// Package proc reads the system's table of processes. It finds the members of a command's tree,
// says what they are doing, and signals them safely.
package proc

import (
	"os"
	"time"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/outcome"
)

const (
	// MaxListed is how many processes a result names.
	MaxListed = 32
	// maxSampled bounds a sample. A larger tree is working if its first processes are, and otherwise unknown.
	maxSampled = 1000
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

// A Sampler looks at one tree again and again. Its methods can block on a process that is stuck in
// the kernel, and only one may run at a time.
type Sampler struct {
	scope *Scope
	inspector
}

// NewSampler takes our end of the command's input, which may be nil.
func NewSampler(scope *Scope, input *os.File) *Sampler {
	return &Sampler{scope: scope, inspector: newInspector(input)}
}

// Sample leaves the times and the output to its caller. It also looks at the outsider that holds awaited,
// which may be zero. cost is the CPU time that it took.
func (s *Sampler) Sample(awaited diagnose.File) (sample diagnose.Sample, cost time.Duration) {
	cost = cpuTimeOf(func() {
		members := s.scope.List(maxSampled)
		sample = s.inspect(members, awaited)
		sample.Partial = len(members) == maxSampled
	})
	return sample, cost
}

// A Mask keeps secrets out of a text, those among a process's own variables too.
type Mask func(text string, variables ...string) string

// Describe adds a masked command line to p.
func (s *Sampler) Describe(p outcome.Process, mask Mask) outcome.Process {
	if line := commandLine(p.PID, mask); line != "" {
		p.Command = line
	}
	return p
}

// sampled returns what a row of the table says of a process.
func sampled(p Process) diagnose.Process {
	return diagnose.Process{PID: p.PID, Parent: p.Parent, Start: p.Start, Name: p.Name}
}

// List returns the first members, parents first.
func (s *Scope) List(limit int) []Process {
	var found []Process
	s.Walk(func(p Process) bool {
		found = append(found, p)
		return len(found) < limit
	})
	return found
}
