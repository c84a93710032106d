package run

import (
	"sync"
	"time"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/proc"
)

const (
	// firstSample spares a quick command all sampling.
	firstSample = time.Second
	// The time between samples grows with the time since the command started or was given input.
	minInterval = 100 * time.Millisecond
	maxInterval = time.Second
	// maxPromptInterval is for a command that has an input, whose prompt must be seen within a second.
	maxPromptInterval = 400 * time.Millisecond
	// sampleCostFactor times the CPU time of one sample passes before the next.
	sampleCostFactor = 150
	// samplePatience bounds the wait for a sample, since reading /proc can block on a process that is stuck in the kernel.
	samplePatience = 250 * time.Millisecond
	// daemonQuiet is how long what a shell has left must be quiet to count as a daemon.
	daemonQuiet = time.Second
)

// A watcher samples a run's tree from time to time, and knows when that has stalled.
type watcher struct {
	sampling sync.Mutex // guards sampler, and orders samples
	sampler  *proc.Sampler

	mu      sync.Mutex // guards the rest
	timer   *time.Timer
	history diagnose.History
	latest  []diagnose.Process
	fedAt   time.Duration
	stalled chan struct{} // closed while there is a stall that the model has not been told of
	// announcedStall is when the stall began that the model was last told of, or -1.
	announcedStall time.Duration
	exitAnnounced  bool
}

func (r *Run) startWatching() {
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.StallTime, w.stalled, w.announcedStall = policy.Duration(r.Plan.StallTime), make(chan struct{}), -1
	w.timer = time.AfterFunc(firstSample-time.Since(r.began), r.sampleAndRepeat)
}

func (r *Run) sampleAndRepeat() {
	w := &r.watcher
	w.sampling.Lock()
	defer w.sampling.Unlock()
	cost := r.sample()
	longest := maxInterval
	if r.tree.Stdin != nil {
		longest = maxPromptInterval
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if !isClosed(r.tree.Empty) {
		w.timer.Reset(max(sampleCostFactor*cost, min(max((time.Since(r.began)-w.fedAt)/8, minInterval), longest)))
	}
}

// sample adds one look to the history, and returns what it cost. The caller holds sampling.
func (r *Run) sample() time.Duration {
	w := &r.watcher
	if w.sampler == nil {
		w.sampler = r.tree.NewSampler()
	}
	shellExited, at := isClosed(r.tree.Exited), time.Since(r.began)
	s, cost := w.sampler.Sample()
	s.LastOutput = time.Duration(r.output.last.Load())
	s.At = time.Since(r.began)
	isJob := r.Job() != ""
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case r.tree.Released(): // Its keeper may have had another command by the time we looked.
		w.latest = nil
		w.setStalled(false)
	case at >= w.fedAt:
		w.history.IsJob = isJob
		w.history.Add(s)
		w.latest = s.Processes
		began, stalled := w.history.Stall()
		w.setStalled(stalled && began != w.announcedStall || shellExited && !w.exitAnnounced && w.history.Quiet() >= daemonQuiet)
	}
	return cost
}

// setStalled needs mu.
func (w *watcher) setStalled(stalled bool) {
	switch {
	case stalled == isClosed(w.stalled):
	case stalled:
		close(w.stalled)
	default:
		w.stalled = make(chan struct{})
	}
}

// stallIf returns a channel that is closed when the tree may have stalled, or nil if that is not
// wanted. confirmStall then says whether it has.
func (r *Run) stallIf(wanted bool) <-chan struct{} {
	if !wanted {
		return nil
	}
	r.watcher.mu.Lock()
	defer r.watcher.mu.Unlock()
	return r.watcher.stalled
}

// confirmStall takes a fresh sample, since the tree may have gone on after the last.
func (r *Run) confirmStall() bool {
	r.sampleNow(func() {})
	return isClosed(r.stallIf(true))
}

// currentWait takes a sample, and says what the tree waits for.
func (r *Run) currentWait() (verdict outcome.Verdict, takesInput bool) {
	r.sampleNow(func() {})
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.history.Verdict(), w.history.TakesInput()
}

// MarkStallAnnounced keeps the present stall from ending another wait.
func (r *Run) MarkStallAnnounced() {
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if began, stalled := w.history.Stall(); stalled {
		w.announcedStall = began
	}
	w.exitAnnounced = isClosed(r.tree.Exited)
	w.setStalled(false)
}

// noteInput ends a stall, and makes the next samples come soon.
func (r *Run) noteInput() {
	w := &r.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fedAt = time.Since(r.began)
	w.history.Fed(w.fedAt)
	w.setStalled(false)
	w.timer.Reset(minInterval)
}

// sampleNow takes a sample and then runs more, which may use the sampler. It reports whether both ended within samplePatience.
func (r *Run) sampleNow(more func()) bool {
	_, inTime := ioqueue.Within(samplePatience, func() struct{} {
		r.watcher.sampling.Lock()
		defer r.watcher.sampling.Unlock()
		r.sample()
		more()
		return struct{}{}
	})
	return inTime
}

// Examine says what the tree's processes are doing, and whether it is getting anywhere.
func (r *Run) Examine() ([]outcome.Process, outcome.Diagnosis) {
	var seen []outcome.Process
	var d outcome.Diagnosis
	if r.sampleNow(func() {
		var awaited diagnose.File
		seen, d, awaited = r.watcher.known()
		isNamedPipe := awaited.Kind == diagnose.Pipe && awaited.Name != ""
		if d.Other.PID == 0 && (d.Obstacle == outcome.Lock || isNamedPipe && d.Obstacle != outcome.LonePipe) {
			d.Other = proc.Holder(awaited, d.Subject.PID)
		}
		for i := range seen {
			seen[i] = r.watcher.sampler.Describe(seen[i], r.Plan.Masking.Secrets.Mask)
		}
		d.Subject = r.watcher.sampler.Describe(d.Subject, r.Plan.Masking.Secrets.Mask)
		d.CanDump = r.Plan.StackDumps && proc.CanDump(d.Subject.PID)
	}) {
		return seen, d
	}
	earlier, diagnosis, _ := r.watcher.known()
	return earlier, diagnosis
}

// known returns what the samples so far have shown.
func (w *watcher) known() (seen []outcome.Process, d outcome.Diagnosis, awaited diagnose.File) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.latest[:min(len(w.latest), proc.MaxListed)] {
		seen = append(seen, outcome.Process{PID: p.PID, Name: p.Name, Command: p.Name, State: p.State(), Ports: p.Ports()})
	}
	d, awaited = w.history.Diagnosis()
	return seen, d, awaited
}
