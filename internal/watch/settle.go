package watch

import (
	"context"
	"slices"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
)

const (
	// answerPause is the silence after which a job may have answered a write.
	answerPause = 200 * time.Millisecond
	// unseenLooks is how many looks in a row must fail to show what a silent job waits for.
	unseenLooks = 2
	// Children that outlive their shell get lingerStep to finish, and up to lingerSteps of them while they compute.
	lingerStep  = 20 * time.Millisecond
	lingerSteps = 10
)

// Answered returns a channel that is closed, unless ctx ends first, when the command has printed something since
// its input and has paused. With readsAgain, it must also take input again, where its waits can be seen.
func (w *Watcher) Answered(ctx context.Context, input time.Time, readsAgain bool) <-chan struct{} {
	answered := make(chan struct{})
	go func() {
		for pause, unseen := answerPause, 0; unseen < unseenLooks; {
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
			silence := w.Output.Silence()
			switch pause = answerPause; {
			case silence > time.Since(input):
			case silence < answerPause:
				pause, unseen = answerPause-silence, 0
			case !readsAgain:
				unseen = unseenLooks
			default:
				unseen = w.lookForInput(unseen)
			}
		}
		close(answered)
	}()
	return answered
}

// lookForInput counts the looks in a row that showed nothing, since one may fall between two states of
// a program that can be seen. For a tree that takes input, it returns unseenLooks.
func (w *Watcher) lookForInput(unseen int) int {
	w.sampleNow(func() {})
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.history.TakesInput():
		return unseenLooks
	case w.history.Verdict() == outcome.Unknown:
		return unseen + 1
	}
	return 0
}

// Linger examines the children that outlive the shell, once those that were just starting or finishing have done so.
func (w *Watcher) Linger() (left []outcome.Process, d outcome.Diagnosis) {
	busy := func(p outcome.Process) bool { return p.State == "computing" || p.State == "disk" }
	for step := 0; step < lingerSteps && !ioqueue.IsClosed(w.Tree.Empty); step++ {
		select {
		case <-w.Tree.Empty:
			return nil, d
		case <-time.After(lingerStep):
		}
		if left, d = w.Examine(); len(left) > 0 && !slices.ContainsFunc(left, busy) {
			break
		}
	}
	return left, d
}
