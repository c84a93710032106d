package run

import (
	"shellhelper/internal/outcome"
	"shellhelper/internal/stack"
)

// dumpStacks asks the tree's programs where they are, and keeps their answers out of the output.
// The tree must then be ended.
func (r *Run) dumpStacks() (stacks []outcome.Stack) {
	for _, dump := range r.tree.Dump(r.output.divert) {
		for _, frames := range stack.Find(dump.Runtime, dump.Text, r.Plan.Dir) {
			stacks = append(stacks, outcome.Stack{Program: dump.Program.Name, Frames: frames})
		}
	}
	return stacks
}
