package watch

import (
	"shellhelper/internal/outcome"
	"shellhelper/internal/stack"
)

// LastLook examines a tree that must then be ended, since it may be asked for its stacks.
func (w *Watcher) LastLook() (seen []outcome.Process, d outcome.Diagnosis, stacks []outcome.Stack) {
	if seen, d = w.Examine(); w.options.StackDumps {
		stacks = w.dumpStacks()
	}
	return seen, d, stacks
}

// dumpStacks asks the tree's programs where they are, and keeps their answers out of the output.
func (w *Watcher) dumpStacks() (stacks []outcome.Stack) {
	for _, dump := range w.Tree.Dump(w.Output.Divert) {
		for _, frames := range stack.Find(dump.Runtime, dump.Text, w.Dir) {
			stacks = append(stacks, outcome.Stack{Program: dump.Program.Name, Frames: frames})
		}
	}
	return stacks
}
