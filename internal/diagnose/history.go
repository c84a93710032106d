package diagnose

import (
	"slices"
	"time"

	"shellhelper/internal/outcome"
)

const (
	// A tree is quiet once it has done no work for half its life, or for maxStretch.
	maxStretch = 10 * time.Second
	// sureDelay takes the place of StallTime where more time would show nothing new.
	sureDelay = 1500 * time.Millisecond
	// minEvidence is how long a tree must have been sampled before it is called stuck. A prompt shows at one look.
	minEvidence = 200 * time.Millisecond
	// A prompt counts after promptDelay, or after timedPromptDelay if something in the tree will wake by itself.
	promptDelay      = 80 * time.Millisecond
	timedPromptDelay = 400 * time.Millisecond
	// A timer under maxDue, and under three times StallTime, is waited out once before a stall.
	// Servers set theirs for 30 s or more, or for less than minDue.
	minDue, maxDue = 12 * time.Second, 28 * time.Second
	// That of a local peer or holder is waited out if it is under outsiderStalls times StallTime. The advice
	// would be to wait anyway, so an earlier answer would only cost a turn.
	outsiderStalls = 5
	// A timer beyond testAlarm is taken for a test runner's own limit.
	testAlarm = 4 * time.Minute
	// maxJobPause is the longest pause that counts as a habit of a job that serves.
	maxJobPause = 30 * time.Second
	// A timer of up to maxTick that has brought no work in longIdle has fired in vain several times.
	maxTick, longIdle = 15 * time.Second, 45 * time.Second
	// retryCount is how many wake-ups from sleep look like a retry loop.
	retryCount = 3
)

// A Knot is what a program's own dump says of its threads. The zero value is that they may go on.
type Knot struct {
	Deadlock bool // some wait for locks that they hold themselves
	AllWait  bool // each waits for another, and the dump shows no time limit
}

// A History is what the samples of one tree add up to. It does not grow with their number. Its owner locks it.
type History struct {
	// StallTime is how long a tree must be stuck to be stalled. It also shortens the stretch that makes a tree quiet.
	StallTime time.Duration
	// IsJob means that the model is free to send the tree requests, or to change the files that it watches.
	IsJob bool

	latest    Sample
	printed   printout
	sampled   bool
	first     time.Duration // when it was first sampled
	finding   finding       // from the latest sample in which nothing ran
	since     time.Duration // from when the tree has done no work, and its finding has given the same verdict
	due       time.Duration // when the timers that were set at that time will have fired; 0 until it is known
	moved     time.Duration // the last sample that was not closed, or before which a member had run
	poller    int           // the pid of the last member that was seen to poll beside its listener
	seesEdits bool          // it watched or polled for changes to files, when it was last quiet
	lastWork  time.Duration
	lastIO    time.Duration // the last work that was not just computing
	cpu       time.Duration // used beyond its idle share since the last work
	wakeUps   int           // from sleeps, since the last output or transfer
	// pauses holds, for each stuck verdict, the longest time after which the tree went on by itself.
	pauses map[outcome.Verdict]time.Duration

	sawOutsider bool // due includes the timers of the peer or holder that the tree waits for

	dumps    map[int]Knot // by pid, since the last work
	dumpedAt time.Duration
	asked    bool // for a dump, since the latest sample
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
	if s.Printed != h.printed.raw {
		h.printed = printout{raw: s.Printed}
	}
	if i := slices.IndexFunc(s.Processes, Process.polls); i >= 0 {
		h.poller = s.Processes[i].PID
	}
	c := compare(before, s)
	switch {
	case h.asked: // What it did was to answer us.
		h.asked = false
	case wasSampled:
		c.transfers = c.transfers || outsiderWorks(before, s)
		h.weigh(c, s.At-before.At)
	case s.any(isRunning):
		h.work(s.At)
	}
	// An idle program is caught running now and then, which says nothing about its waits.
	if s.any(isRunning) {
		h.moved = s.At
		return
	}
	t := newTree(s, &h.printed, h.dumps)
	if h.wakeUps >= retryCount-1 {
		t.looper = h.finding.process.PID
	}
	f := t.explain()
	// A sample is not taken in one instant, so only two between which nothing ran show a closed wait.
	if !f.closed || !h.finding.closed || c.cpu > 0 && !h.dumps[f.process.PID].AllWait {
		h.moved = s.At
	}
	if wasSampled && f.verdict() != h.finding.verdict() && h.lastWork <= before.At {
		h.since, h.due = s.At, 0
	}
	if f.rank == sleeps && h.finding.rank == sleeps && f.process.Threads[0].isSleep() &&
		(f.process.PID != h.finding.process.PID || f.process.Threads[0].Runs > h.finding.process.Threads[0].Runs) {
		h.wakeUps++
	}
	h.seesEdits = h.reloads() || s.any(func(p Process) bool { return p.holds(Watcher) })
	if h.due == 0 {
		h.due, h.sawOutsider = s.At+nextTimer(s.Processes, f, min(maxDue, 3*h.StallTime)), false
	}
	if !h.sawOutsider && len(s.Outsiders) > 0 { // It is looked for only once the wait is known.
		h.due, h.sawOutsider = max(h.due, s.At+nextTimer(s.Outsiders, f, outsiderStalls*h.StallTime)), true
	}
	h.finding = f
}

func (h *History) weigh(c change, elapsed time.Duration) {
	now, share := h.latest.At, idleShare
	if h.finding.plain && h.reloads() {
		share, c.runnable = pollShare, false
	}
	h.cpu = max(0, h.cpu+c.cpu-time.Duration(share*float64(elapsed)))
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

// reloads reports whether a member polls beside its listener.
func (h *History) reloads() bool {
	return h.latest.any(func(p Process) bool { return p.PID == h.poller })
}

func (h *History) work(at time.Duration) {
	verdict, pause := h.finding.verdict(), at-max(h.since, h.first)
	wasWoken := h.IsJob && verdict != outcome.Blocked && (h.seesEdits || pause > maxJobPause)
	if verdict.Stuck() && !wasWoken && pause > h.pauses[verdict] {
		if h.pauses == nil {
			h.pauses = map[outcome.Verdict]time.Duration{}
		}
		h.pauses[verdict] = pause
	}
	h.lastWork, h.since, h.cpu, h.due, h.dumps = max(h.lastWork, at), max(h.since, at), 0, 0, nil
}

// Fed notes that the command was given input, so that its going on says nothing about its habits.
func (h *History) Fed(at time.Duration) {
	h.lastWork, h.since, h.due, h.pauses, h.finding = at, at, 0, nil, finding{rank: cannotBeSeen}
}

// Awaited returns the lock, pipe or connection that the tree waits for and no member holds. Its ID is "" if there is none.
func (h *History) Awaited() File {
	if f := h.finding; f.obstacle != 0 && f.obstacle != outcome.LonePipe && len(f.files) > 0 && f.other.PID == 0 {
		return f.files[0]
	}
	return File{}
}

// WantsDump returns a member whose runtime's own timers may hide a deadlock. Its PID is 0 if there is none.
// The pauses between two requests double.
func (h *History) WantsDump() Process {
	f, isFirst := h.finding, h.dumpedAt <= h.lastWork
	if !f.process.DumpsAlive || f.ends || verdicts[f.rank] != outcome.Sleeping && h.dumps == nil ||
		isFirst && h.Quiet() < max(sureDelay/2, h.dumpedAt/8) || !isFirst && h.Quiet() < 2*(h.dumpedAt-h.lastWork) {
		return Process{}
	}
	return f.process
}

// Dumped takes in what a member's dump has said.
func (h *History) Dumped(pid int, knot Knot) {
	h.dumps, h.dumpedAt, h.asked = map[int]Knot{pid: knot}, h.latest.At, true
}

func (h *History) isClosed() bool { return h.finding.closed && h.latest.At-h.moved >= minEvidence }

// patience returns how long the tree must have been stuck to be stalled.
func (h *History) patience() time.Duration {
	switch f := h.finding; {
	case f.verdict() == outcome.Prompt && f.plain:
		return 0
	case h.isClosed() || f.plain && h.IsJob:
		return min(sureDelay, h.StallTime)
	case f.plain || f.obstacle == outcome.Deadlock:
		return max(min(sureDelay, h.StallTime), h.due-h.since)
	}
	return max(h.StallTime, h.due-h.since)
}

// Verdict is for the time of the latest sample.
func (h *History) Verdict() outcome.Verdict {
	now, verdict := h.latest.At, h.finding.verdict()
	quiet, stretch := now-h.lastWork, min(now/2, maxStretch, h.StallTime, h.patience())
	timed := h.latest.any(Process.hasTimer)
	if verdict == outcome.Prompt && h.finding.plain {
		switch stretch = min(now/2, maxStretch, h.StallTime); {
		case !timed:
			stretch = promptDelay
		case !h.latest.any(func(p Process) bool { return len(p.Threads) > 0 && p.sleepsOnPurpose() }):
			stretch = timedPromptDelay
		}
	}
	// What has gone on by itself after a pause may do so again. Without a timer, only a blocked tree can.
	if (timed || verdict == outcome.Blocked) && !h.isClosed() {
		stretch = max(stretch, 2*h.pauses[verdict])
	}
	switch {
	case !h.sampled:
		return outcome.Unknown
	case quiet < stretch && h.lastWork > 0:
		return outcome.Working
	case verdict == outcome.Prompt && h.latest.any(isRunning):
		return outcome.Working
	case verdict.Stuck() && verdict != outcome.Prompt && !h.isClosed() && (now-h.first < minEvidence || now-h.since < stretch/2):
		return outcome.Unknown
	}
	return verdict
}

// Stall reports whether the tree has been stuck for long enough to tell the model. began is the same throughout one stall.
func (h *History) Stall() (began time.Duration, stalled bool) {
	stuckFor := h.latest.At - h.since
	if h.isClosed() {
		stuckFor = h.Quiet()
	}
	return h.since, h.Verdict().Stuck() && stuckFor >= h.patience()
}

// TakesInput reports whether the tree has come to rest with input among the things that would wake it.
// A server with keys of its own does that, and is no prompt.
func (h *History) TakesInput() bool {
	return h.finding.verdict() != outcome.Unknown && (h.finding.rank != sleeps || h.finding.ends) && h.Quiet() >= timedPromptDelay &&
		h.latest.any(func(p Process) bool { return len(p.awaited(Input)) > 0 })
}

// Quiet returns how long the tree had done no work at the latest sample.
func (h *History) Quiet() time.Duration { return h.latest.At - h.lastWork }

// Diagnosis returns the verdict with its evidence.
func (h *History) Diagnosis() outcome.Diagnosis {
	s, f := h.latest, h.finding
	d := outcome.Diagnosis{Verdict: h.Verdict(), Quiet: h.Quiet().Seconds()}
	if !d.Verdict.Stuck() {
		h.describeWork(&d)
	}
	waitsForWorker := d.Verdict == outcome.Working && len(s.Outsiders) > 0 && !s.any(isRunning) && s.At-s.LastOutput >= sureDelay
	if !verdicts[f.rank].Stuck() || d.Verdict != f.verdict() && !waitsForWorker {
		return d
	}
	d.Wait, d.Closed, d.Timed = verdicts[f.rank], h.isClosed(), s.any(Process.hasTimer)
	d.Subject, d.Obstacle, d.Places, d.Threads, d.Other = named(f.process), f.obstacle, f.places(), f.threads(), named(f.other)
	if len(s.Outsiders) > 0 && h.Awaited().ID != "" {
		d.Other = named(s.Outsiders[0])
	}
	return d
}

// Revised returns d as it stands with the dump of a member that is being ended.
func (h *History) Revised(d outcome.Diagnosis, pid int, knot Knot) outcome.Diagnosis {
	t := newTree(h.latest, &h.printed, nil)
	p, found := t.members[pid]
	// A Go dump does not show which channel a timer will feed. The loop's own timer does show that one is due.
	isDue := func(w Wait) bool {
		return w.Kind == Running || w.Kind == EventLoop && w.Timer > 0 && t.At+w.Timer < testAlarm
	}
	waitsForMore := t.parents[pid] || slices.ContainsFunc(p.Threads, isDue) || h.finding.obstacle == outcome.Peer || h.finding.plain
	if !found || d.Verdict == outcome.Prompt || d.Closed || !knot.Deadlock && (!knot.AllWait || waitsForMore) {
		return d
	}
	return outcome.Diagnosis{Verdict: outcome.Blocked, Wait: outcome.Blocked, Quiet: d.Quiet, Subject: named(p), Obstacle: outcome.Deadlock}
}

// describeWork tells loops that may never end from other work.
func (h *History) describeWork(d *outcome.Diagnosis) {
	s := h.latest
	var cpu time.Duration
	for _, p := range s.Processes {
		cpu += p.CPU + p.ChildCPU
	}
	long := s.At-h.first >= minEvidence && s.At-h.lastIO >= s.At/2
	d.OnlyComputes = d.Verdict == outcome.Working && long && s.any(isRunning)
	var lines []string
	if h.finding.rank == sleeps && cpu < s.At/4 {
		if s.At-s.LastOutput >= s.At/2 {
			d.Retries = h.wakeUps >= retryCount
		} else {
			lines = h.printed.repeated()
		}
	}
	d.Repeats = lines != nil
	d.Holder = named(newTree(s, nil, nil).leftHolder())
	ticks := func(p Process) bool {
		return slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.Timer > 0 && w.Timer <= maxTick })
	}
	choseToSleep := func(p Process) bool { return p.Alarm || len(p.Threads) > 0 && p.Threads[0].Kind == Sleep }
	d.Idles = d.Verdict == outcome.Sleeping && !d.Retries && h.Quiet() >= longIdle && s.any(ticks) && !s.any(choseToSleep)
	d.AtWork = h.lastWork > 0 && h.lastWork >= s.At/2 && !d.Retries && !slices.ContainsFunc(lines, trouble().MatchString)
}

func named(p Process) outcome.Process {
	return outcome.Process{PID: p.PID, Name: p.Name, Command: p.Name}
}
