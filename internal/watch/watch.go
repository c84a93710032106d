// Package watch samples a live tree. It knows when that has stalled, has answered its input or is over a limit
// on resources, and asks its programs where they are.
package watch

import (
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/policy"
	"shellhelper/internal/proc"
	"shellhelper/internal/tree"
)

const (
	// firstSample spares a quick command all sampling.
	firstSample = time.Second
	// The time between samples grows with the time since the command started or was given input.
	minInterval = 100 * time.Millisecond
	maxInterval = time.Second
	// alertInterval is for a command that has an input, whose prompt must be seen within a second, and for
	// the first alertTime that a tree is quiet, in which a sure stall shows.
	alertInterval, alertTime = 400 * time.Millisecond, 2 * time.Second
	// sampleCostFactor times the CPU time of the samples must pass. They may run ahead of that by
	// maxAdvance, so that one reading of the system's sockets does not put a stall off.
	sampleCostFactor, maxAdvance = 200, 3 * time.Second
	// samplePatience bounds the wait for a sample, since reading /proc can block on a process that is stuck in the kernel.
	samplePatience = 250 * time.Millisecond
	// daemonQuiet is how long what a shell has left must be quiet to count as a daemon.
	daemonQuiet = time.Second
)

// Options say what is watched for.
type Options struct {
	StallTime    float64
	StackDumps   bool
	MaxMemory    int64 // 0 is off, like MaxProcesses
	MaxProcesses int
}

// A Subject is the command that is watched.
type Subject struct {
	Tree   *tree.Tree
	Output *output.Output
	Dir    string
	Mask   proc.Mask
}

// A Watcher samples a tree from time to time. It is safe for concurrent use.
type Watcher struct {
	// Exceeded is closed when the tree has gone over a limit on resources.
	Exceeded chan struct{}

	Subject
	options  Options
	began    time.Time
	excess   outcome.Excess // set before Exceeded is closed
	isJob    atomic.Bool
	printed  printed
	unlisten func()

	sampling   sync.Mutex // guards sampler and unanswered, and orders samples
	sampler    *proc.Sampler
	unanswered int // the pid of a JVM that gave no dump

	mu        sync.Mutex // guards the rest
	timer     *time.Timer
	history   diagnose.History
	latest    []diagnose.Process
	dumped    int             // the pid of the live JVM that last gave a dump
	stacks    []outcome.Stack // from that dump
	paidUntil time.Duration   // when the samples so far will have had their share of a core
	fedAt     time.Duration
	stalled   chan struct{} // closed while there is a stall that the model has not been told of
	// announcedStall is when the stall began that the model was last told of, or -1.
	announcedStall time.Duration
	exitAnnounced  bool
}

// Start watches until the tree is empty or Stop is called.
func Start(s Subject, o Options) *Watcher {
	w := &Watcher{Subject: s, options: o, began: time.Now(), Exceeded: make(chan struct{}), stalled: make(chan struct{}), announcedStall: -1}
	w.unlisten = s.Output.Listen(w.printed.add)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.history.StallTime, w.timer = policy.Duration(o.StallTime), time.AfterFunc(firstSample, w.sampleAndRepeat)
	if o.MaxMemory > 0 || o.MaxProcesses > 0 {
		go w.guardLimits()
	}
	return w
}

// Stop is for a tree that is empty.
func (w *Watcher) Stop() {
	w.timer.Stop()
	w.unlisten()
}

// MarkJob notes that the model is now free to send the tree requests, or to change the files that it watches.
func (w *Watcher) MarkJob() { w.isJob.Store(true) }

func (w *Watcher) sampleAndRepeat() {
	w.sampling.Lock()
	defer w.sampling.Unlock()
	cost := w.sample()
	w.askForDump()
	w.mu.Lock()
	defer w.mu.Unlock()
	now, longest := time.Since(w.began), maxInterval
	if quiet := w.history.Quiet(); w.Tree.Stdin != nil || quiet > 0 && quiet < alertTime {
		longest = alertInterval
	}
	w.paidUntil = max(w.paidUntil, now) + sampleCostFactor*cost
	if !ioqueue.IsClosed(w.Tree.Empty) {
		w.timer.Reset(max(w.paidUntil-now-maxAdvance, min(max((now-w.fedAt)/8, minInterval), longest)))
	}
}

// sample adds one look to the history, and returns what it cost. The caller holds sampling.
func (w *Watcher) sample() time.Duration {
	if w.sampler == nil {
		w.sampler = w.Tree.NewSampler()
	}
	shellExited, at := ioqueue.IsClosed(w.Tree.Exited), time.Since(w.began)
	w.mu.Lock()
	awaited := w.history.Awaited()
	w.mu.Unlock()
	s, cost := w.sampler.Sample(awaited)
	s.LastOutput, s.Printed = w.Output.LastPrint(), w.printed.String()
	s.At = time.Since(w.began)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.Tree.Released(): // Its keeper may have had another command by the time we looked.
		w.latest = nil
		w.setStalled(false)
	case at >= w.fedAt:
		w.history.IsJob = w.isJob.Load()
		w.history.Add(s)
		w.latest = s.Processes
		began, stalled := w.history.Stall()
		w.setStalled(stalled && began != w.announcedStall || shellExited && !w.exitAnnounced && w.history.Quiet() >= daemonQuiet)
	}
	return cost
}

// setStalled needs mu.
func (w *Watcher) setStalled(stalled bool) {
	switch {
	case stalled == ioqueue.IsClosed(w.stalled):
	case stalled:
		close(w.stalled)
	default:
		w.stalled = make(chan struct{})
	}
}

// Stalled returns a channel that is closed when the tree may have stalled. ConfirmStall then says whether it has.
func (w *Watcher) Stalled() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.stalled
}

// ConfirmStall takes a fresh sample, since the tree may have gone on after the last.
func (w *Watcher) ConfirmStall() bool {
	w.sampleNow(func() {})
	return ioqueue.IsClosed(w.Stalled())
}

// MarkAnnounced keeps the present stall from ending another wait.
func (w *Watcher) MarkAnnounced() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if began, stalled := w.history.Stall(); stalled {
		w.announcedStall = began
	}
	w.exitAnnounced = ioqueue.IsClosed(w.Tree.Exited)
	w.setStalled(false)
}

// Fed notes that the command was given input. That ends a stall, and makes the next samples come soon.
func (w *Watcher) Fed() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fedAt = time.Since(w.began)
	w.history.Fed(w.fedAt)
	w.setStalled(false)
	w.timer.Reset(minInterval)
}

// WasFed reports whether anything has been written to the command's input.
func (w *Watcher) WasFed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fedAt > 0
}

// sampleNow takes a sample and then runs more, which may use the sampler. It reports whether both ended within samplePatience.
func (w *Watcher) sampleNow(more func()) bool {
	_, inTime := ioqueue.Within(samplePatience, func() struct{} {
		w.sampling.Lock()
		defer w.sampling.Unlock()
		w.sample()
		more()
		return struct{}{}
	})
	return inTime
}

// Examine says what the tree's processes are doing, and whether it is getting anywhere.
func (w *Watcher) Examine() ([]outcome.Process, outcome.Diagnosis) {
	var seen []outcome.Process
	var d outcome.Diagnosis
	if w.sampleNow(func() {
		seen, d = w.known()
		for i := range seen {
			seen[i] = w.sampler.Describe(seen[i], w.Mask)
		}
		d.Subject = w.sampler.Describe(d.Subject, w.Mask)
		d.CanDump = w.options.StackDumps && proc.CanDump(d.Subject.PID)
	}) {
		return seen, d
	}
	return w.known()
}

// known returns what the samples so far have shown.
func (w *Watcher) known() (seen []outcome.Process, d outcome.Diagnosis) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, p := range w.latest[:min(len(w.latest), proc.MaxListed)] {
		seen = append(seen, outcome.Process{PID: p.PID, Name: p.Name, Command: p.Name, State: p.State(), Ports: p.Ports()})
	}
	if d = w.history.Diagnosis(); d.Verdict == outcome.Blocked && d.Subject.PID == w.dumped {
		d.Stacks = w.stacks
	}
	return seen, d
}

// Known returns the verdict of the samples so far.
func (w *Watcher) Known() outcome.Diagnosis {
	_, d := w.known()
	return d
}
