package watch

import (
	"time"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/outcome"
	"shellhelper/internal/proc"
	"shellhelper/internal/stack"
)

// answerTime bounds the wait for the dump of a JVM that goes on.
const answerTime = 2 * time.Second

// LastLook examines a tree that must then be ended, since it may be asked for its stacks. Their dumps stay out of the output.
func (w *Watcher) LastLook() (seen []outcome.Process, d outcome.Diagnosis, stacks []outcome.Stack) {
	if seen, d = w.Examine(); !w.options.StackDumps {
		return seen, d, nil
	}
	for _, dump := range w.Tree.Dump(w.Output.Divert) {
		found, knot := w.readDump(dump.Runtime, dump.Text, dump.Program.Name)
		w.mu.Lock()
		stacks, d = append(stacks, found...), w.history.Revised(d, dump.Program.PID, knot)
		w.mu.Unlock()
	}
	return seen, d, stacks
}

// askForDump asks a quiet JVM what its threads wait for, which its runtime's own timers hide. The caller holds sampling.
func (w *Watcher) askForDump() {
	w.mu.Lock()
	p := w.history.WantsDump()
	w.mu.Unlock()
	if !w.options.StackDumps || p.PID == 0 || p.PID == w.unanswered || w.Tree.Released() {
		return
	}
	dump := proc.AskJVM(p.PID, time.Now().Add(answerTime))
	if dump == "" {
		w.unanswered = p.PID
	}
	stacks, knot := w.readDump(stack.JVM, dump, p.Name)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.Dumped(p.PID, knot)
	w.dumped, w.stacks = p.PID, stacks
}

func (w *Watcher) readDump(runtime stack.Runtime, dump, program string) ([]outcome.Stack, diagnose.Knot) {
	stacks, knot := stack.Read(runtime, dump, w.Dir)
	for i, s := range stacks {
		stacks[i].Program, stacks[i].Thread, stacks[i].Holder = program, w.Mask(s.Thread), w.Mask(s.Holder)
	}
	return stacks, knot
}
