package diagnose

import (
	"maps"
	"slices"
	"time"
)

const (
	// An idle runtime uses up to idleShare of a core, and up to idleBurst more when it collects garbage.
	idleShare = 0.02
	idleBurst = 150 * time.Millisecond
	// A server that polls its source files for changes uses up to pollShare.
	pollShare = 0.35
	// A process outside the tree may have other callers, so it must use outsiderShare to count as at work.
	outsiderShare = 0.05
	// busyBytes is the rate, in bytes a second, from which any reading or writing counts as work.
	busyBytes = 32 << 10
	// wakeUpSize is the size of the write with which an event loop wakes itself.
	wakeUpSize = 8
)

// A change is what a tree did between two samples.
type change struct {
	cpu       time.Duration
	runnable  bool // a thread has run, or waited for a core, all the time
	transfers bool // data moved
	turnover  bool // processes began or ended
}

func compare(before, now Sample) (c change) {
	earlier := map[int]Process{}
	for _, p := range before.Processes {
		earlier[p.PID] = p
	}
	c.turnover = len(before.Processes) != len(now.Processes) && !before.Partial && !now.Partial
	c.transfers = !maps.Equal(before.Traffic, now.Traffic)
	var unread int64 // of what holders of Unix sockets wrote
	for _, p := range now.Processes {
		was, known := earlier[p.PID]
		if !known || was.Start != p.Start || was.Name != p.Name {
			c.turnover = c.turnover || known || !before.Partial
			continue
		}
		if was.ChildFaults != p.ChildFaults { // Its counts now hold those of a child, whose reads were mostly its start-up.
			c.turnover, c.transfers = true, c.transfers || wroteData(was, p) && now.LastOutput == before.LastOutput
			continue
		}
		c.cpu += p.CPU - was.CPU
		c.runnable = c.runnable || neverPaused(was, p)
		c.transfers = c.transfers || transferred(was, p, now.At-before.At)
		if wroteData(was, p) {
			unread += int64(p.Written - was.Written)
		}
		if p.holds(UnixSocket) {
			unread -= int64(p.Read - was.Read)
		}
	}
	// Node and its helpers send each other heartbeats over Unix sockets. What they do not read went elsewhere.
	c.transfers = c.transfers || unread > 0
	return c
}

// outsiderWorks reports whether the holder of what the tree waits for is at work. One that starts a sleep after each sleep is not.
func outsiderWorks(before, now Sample) bool {
	var cpu time.Duration
	for _, p := range now.Outsiders {
		i := slices.IndexFunc(before.Outsiders, func(was Process) bool { return was.PID == p.PID && was.Start == p.Start })
		if i < 0 {
			continue
		}
		was := before.Outsiders[i]
		cpu += p.CPU + p.ChildCPU - was.CPU - was.ChildCPU
		// What a process with sockets writes may be for its other callers.
		if neverPaused(was, p) || wroteData(was, p) && !p.holds(Listener) && !p.holds(Connection) && !p.holds(UnixSocket) {
			return true
		}
	}
	return float64(cpu) > outsiderShare*float64(max(now.At-before.At, minEvidence*2))
}

// neverPaused finds work that a busy machine starves. An idle runtime's threads are caught running too, but pause in between.
func neverPaused(was, p Process) bool {
	for i, w := range p.Threads[:min(len(p.Threads), len(was.Threads))] {
		if earlier := was.Threads[i]; w.Kind == Running && earlier.Kind == Running && w.Pauses == earlier.Pauses {
			return true
		}
	}
	return false
}

// wroteData reports whether p wrote more than the wake-ups of an event loop.
func wroteData(was, p Process) bool {
	return p.Written-was.Written != wakeUpSize*(p.Writes-was.Writes)
}

// transferred tells the moving of data from the wake-ups and heartbeats of an idle program.
func transferred(was, p Process, elapsed time.Duration) bool {
	written := p.Written - was.Written
	switch {
	case float64(written+p.Read-was.Read) > busyBytes*max(1, elapsed.Seconds()):
		return true
	case p.CPU > was.CPU && awaitsOnlyData(was) && awaitsOnlyData(p): // Nothing else could have woken it.
		return true
	case written == 0:
		return false
	case !slices.Equal(ofKind(was.Files, Regular), ofKind(p.Files, Regular)):
		return true
	}
	return wroteData(was, p) && !p.holds(UnixSocket)
}

func awaitsOnlyData(p Process) bool {
	return len(p.Threads) == 1 && p.waitsIn(Read, Write) && !p.hasTimer()
}

func (s Sample) any(test func(Process) bool) bool { return slices.ContainsFunc(s.Processes, test) }

func isRunning(p Process) bool { return p.waitsIn(Running) }
