package diagnose

import (
	"time"

	"shellhelper/internal/outcome"
)

const (
	// A tree is quiet once it has done no work for half its life, or for maxStretch.
	maxStretch = 10 * time.Second
	// minEvidence is how long a tree must have been sampled before it is called stuck. A prompt shows at one look.
	minEvidence = 200 * time.Millisecond
	// A prompt counts after promptDelay, or after timedPromptDelay if something in the tree will wake by itself.
	promptDelay      = 80 * time.Millisecond
	timedPromptDelay = 400 * time.Millisecond
	// maxJobPause is the longest pause that counts as a habit of a job that serves or watches.
	maxJobPause = 30 * time.Second
	// retryCount is how many wake-ups from sleep, with no output, look like a retry loop.
	retryCount = 3
)

// A History is what the samples of one tree add up to. It does not grow with their number. Its owner locks it.
type History struct {
	// StallTime is how long a tree must be stuck to be stalled. It also shortens the stretch that makes a tree quiet.
	StallTime time.Duration
	// IsJob means that the model is free to send the tree requests, or to change the files that it watches.
	IsJob bool

	latest   Sample
	sampled  bool
	first    time.Duration // when it was first sampled
	finding  finding       // from the latest sample in which nothing ran
	since    time.Duration // from when the tree has done no work, and its finding has given the same verdict
	lastWork time.Duration
	lastIO   time.Duration // the last work that was not just computing
	cpu      time.Duration // used beyond idleShare since the last work
	wakeUps  int           // from sleeps, since the last output or transfer
	// pauses holds, for each stuck verdict, the longest time after which the tree went on by itself.
	pauses map[outcome.Verdict]time.Duration
}

// Add takes in a sample that is later than all before it.
func (h *History) Add(s Sample) {
	before, wasSampled := h.latest, h.sampled
	if h.latest, h.sampled = s, true; !wasSampled {
		h.first, h.finding = s.At, finding{rank: cannotBeSeen}
	}
	if s.LastOutput > before.LastOutput {
		h.work(s.LastOutput)
		h.lastIO, h.wakeUps = s.LastOutput, 0
	}
	if wasSampled {
		h.weigh(compare(before, s), s.At-before.At)
	} else if s.any(isRunning) {
		h.work(s.At)
	}
	// An idle program is caught running now and then, which says nothing about its waits.
	if s.any(isRunning) {
		return
	}
	f := explainQuiet(s)
	if wasSampled && f.verdict() != h.finding.verdict() && h.lastWork <= before.At {
		h.since = s.At
	}
	if f.rank == sleeps && h.finding.rank == sleeps && (f.process.PID != h.finding.process.PID || f.process.CPU > h.finding.process.CPU) {
		h.wakeUps++
	}
	h.finding = f
}

func (h *History) weigh(c change, elapsed time.Duration) {
	now := h.latest.At
	h.cpu = max(0, h.cpu+c.cpu-time.Duration(idleShare*float64(elapsed)))
	if c.transfers {
		h.wakeUps = 0
	}
	if c.transfers || c.turnover {
		h.lastIO = now
	}
	if c.transfers || c.turnover || c.runnable || h.cpu > idleBurst {
		h.work(now)
	}
}

func (h *History) work(at time.Duration) {
	verdict, pause := h.finding.verdict(), at-max(h.since, h.first)
	wasWoken := h.IsJob && verdict != outcome.Blocked && pause > maxJobPause
	if verdict.Stuck() && !wasWoken && pause > h.pauses[verdict] {
		if h.pauses == nil {
			h.pauses = map[outcome.Verdict]time.Duration{}
		}
		h.pauses[verdict] = pause
	}
	h.lastWork, h.since, h.cpu = max(h.lastWork, at), max(h.since, at), 0
}

// Fed notes that the command was given input, so that its going on says nothing about its habits.
func (h *History) Fed(at time.Duration) {
	h.lastWork, h.since, h.pauses, h.finding = at, at, nil, finding{rank: cannotBeSeen}
}

// Verdict is for the time of the latest sample.
func (h *History) Verdict() outcome.Verdict {
	now, verdict := h.latest.At, h.finding.verdict()
	quiet, stretch := now-h.lastWork, min(now/2, maxStretch, h.StallTime)
	timed := h.latest.any(Process.hasTimer)
	if verdict == outcome.Prompt {
		switch {
		case !timed:
			stretch = promptDelay
		case !h.latest.any(func(p Process) bool { return len(p.Threads) > 0 && p.sleepsOnPurpose() }):
			stretch = timedPromptDelay
		}
	}
	// What has gone on by itself after a pause may do so again. Without a timer, only a blocked tree can.
	if timed || verdict == outcome.Blocked {
		stretch = max(stretch, 2*h.pauses[verdict])
	}
	switch {
	case !h.sampled:
		return outcome.Unknown
	case quiet < stretch && h.lastWork > 0:
		return outcome.Working
	case verdict == outcome.Prompt && h.latest.any(isRunning):
		return outcome.Working
	case verdict.Stuck() && verdict != outcome.Prompt && (now-h.first < minEvidence || now-h.since < stretch/2):
		return outcome.Unknown
	}
	return verdict
}

// Stall reports whether the tree waits at a prompt, or has been stuck for StallTime. began is the
// same throughout one stall.
func (h *History) Stall() (began time.Duration, stalled bool) {
	verdict := h.Verdict()
	return h.since, verdict == outcome.Prompt || verdict.Stuck() && h.latest.At-h.since >= h.StallTime
}

// TakesInput reports whether the tree has come to rest with input among the things that would wake it.
// A server with keys of its own does that, and is no prompt.
func (h *History) TakesInput() bool {
	return (h.finding.rank == listens || h.finding.rank == watches) && h.Quiet() >= timedPromptDelay &&
		h.latest.any(func(p Process) bool { return len(p.awaited(Input)) > 0 })
}

// Quiet returns how long the tree had done no work at the latest sample.
func (h *History) Quiet() time.Duration { return h.latest.At - h.lastWork }

// Diagnosis returns the verdict with its evidence. awaited is the file that a blocked process waits for.
func (h *History) Diagnosis() (d outcome.Diagnosis, awaited File) {
	s, f := h.latest, h.finding
	d = outcome.Diagnosis{Verdict: h.Verdict(), Quiet: h.Quiet().Seconds()}
	for _, p := range s.Processes {
		d.CPU, d.Memory, d.Written = d.CPU+(p.CPU+p.ChildCPU).Seconds(), d.Memory+p.Memory, d.Written+int64(p.Written)
	}
	if !d.Verdict.Stuck() {
		long := s.At-h.first >= minEvidence && s.At-h.lastIO >= s.At/2
		d.OnlyComputes = d.Verdict == outcome.Working && long && s.any(isRunning)
		d.Retries = h.wakeUps >= retryCount && f.rank == sleeps && s.At-s.LastOutput >= s.At/2 && d.CPU < s.At.Seconds()/4
		return d, File{}
	}
	d.Subject, d.Obstacle, d.Places = named(f.process), f.obstacle, f.places()
	if f.obstacle != 0 && len(f.files) > 0 {
		awaited, d.Other = f.files[0], named(s.otherHolder(f))
	}
	return d, awaited
}

func named(p Process) outcome.Process {
	return outcome.Process{PID: p.PID, Name: p.Name, Command: p.Name}
}
