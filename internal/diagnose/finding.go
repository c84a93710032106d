package diagnose

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"shellhelper/internal/outcome"
)

const (
	// deliberateSleep is longer than the naps that runtimes take in their own threads.
	deliberateSleep = 100 * time.Millisecond
	// A sleep of up to maxNap may be one turn of a loop that polls, and one of idleSleep only keeps a program alive.
	maxNap, idleSleep = 2 * time.Second, 50 * time.Minute
	// startUp is less than any test runner takes to reach its summary.
	startUp = 100 * time.Millisecond
)

// A finding explains why one quiet process is quiet.
type finding struct {
	rank     rank
	process  Process
	obstacle outcome.Obstacle
	files    []File // what it listens on or waits for

	// The rest is known only of the finding that speaks for a tree.
	other  Process // the member that holds the lock or the other end
	ends   bool    // an end is in sight
	closed bool    // no wait has a time limit, and only the tree itself could end them
	plain  bool    // more time would show nothing new, as of a listener whose output names its address
}

// The finding with the lowest rank speaks for a tree. A wait that will end by itself mostly
// outranks one that will not, since the second may only be waiting for the first.
type rank int

const (
	readsInput     rank = iota // its main thread waits for the command's input and nothing else
	cannotBeSeen               // it might be doing anything
	sleeps                     // the program itself chose to
	awaitsOutsider             // a lock or a peer keeps it from going on
	listens
	watches
	acceptsInput // input is one of the things that would wake it
	hasTimer     // the timer may be only its runtime's
	keepsConnection
	cannotProceed  // a full pipe, a named pipe with one end, its own threads or a signal
	listensLocally // on a Unix socket that it has not named, as a program's own helpers do
	awaitsMember   // data or a lock that another member should give
	awaitsChild
)

var verdicts = map[rank]outcome.Verdict{
	readsInput: outcome.Prompt, acceptsInput: outcome.Prompt, cannotBeSeen: outcome.Unknown, awaitsChild: outcome.Unknown,
	sleeps: outcome.Sleeping, hasTimer: outcome.Sleeping, listens: outcome.Serving, listensLocally: outcome.Serving, watches: outcome.Watching,
	awaitsOutsider: outcome.Blocked, keepsConnection: outcome.Blocked, cannotProceed: outcome.Blocked, awaitsMember: outcome.Blocked,
}

func (f finding) verdict() outcome.Verdict {
	if f.ends {
		return outcome.Sleeping
	}
	return verdicts[f.rank]
}

// explain returns the finding that speaks for the tree, and how sure it is.
func (t tree) explain() finding {
	f := t.foremost()
	if verdicts[f.rank] == outcome.Unknown {
		return f
	}
	if verdicts[f.rank] == outcome.Prompt {
		f.plain = !f.process.wakesFrom(Input) || !t.printed.endsLine()
		return f
	}
	if client, connection := t.request(); connection != nil && verdicts[f.rank] == outcome.Serving {
		f = finding{rank: awaitsMember, process: client, obstacle: outcome.Peer, files: connection, ends: t.any(Process.hasTimer)}
	}
	// Some clients always handle the alarm's signal. A wait on an outsider is offered more time anyway, so it need not guess.
	f.ends = f.ends || t.any(func(p Process) bool { return p.Alarm || p.MayAlarm && f.rank != awaitsOutsider })
	f.other = t.otherEnd(f)
	// A member that will wake by itself may then give what is awaited.
	f.ends = f.ends || len(f.other.Threads) > 0 && f.other.Threads[0].isTimed()
	f.plain = f.rank == listens && slices.ContainsFunc(f.files, t.printed.names) ||
		f.rank == watches && (!f.process.wakesFrom(Watcher) || t.printed.awaitsChanges()) || f.obstacle == outcome.NoTerminal
	if f.verdict() == outcome.Blocked && (!f.process.TakesCues || t.dumps[f.process.PID].AllWait) {
		switch closed := !t.any(t.isOpen); {
		case closed && f.obstacle == outcome.Signal: // An alarm with no handler does not show, and would end just such a wait.
			f.obstacle, f.plain = outcome.Nothing, true
		case closed:
			f.closed = true
		case f.obstacle == outcome.OwnThreads && !t.parents[f.process.PID] && f.process.waitsAlone():
			f.obstacle = outcome.Deadlock // Another process's timer could only end it.
		}
	}
	if t.outlivesSummary(f.process) {
		f.rank, f.obstacle, f.files = cannotProceed, outcome.AfterSummary, nil
	}
	return f
}

// otherEnd returns the member that holds what f waits for, if there is one. A parent stands for those that share a semaphore.
func (t tree) otherEnd(f finding) (other Process) {
	if f.obstacle == outcome.OwnThreads && f.process.Threads[0].Shared && !f.process.DumpsAlive {
		return t.members[f.process.Parent]
	}
	if f.obstacle != 0 && len(f.files) > 0 {
		for _, pid := range t.across(f.files[0]) {
			if other.PID == 0 || pid != f.process.PID {
				other = t.members[pid]
			}
		}
	}
	return other
}

// foremost takes the youngest among equals, since its parents most likely wait for it.
func (t tree) foremost() finding {
	if t.Partial || len(t.Processes) == 0 {
		return finding{rank: cannotBeSeen}
	}
	best := finding{rank: awaitsChild}
	for _, p := range t.Processes {
		f := t.explainProcess(p)
		if f.process = p; f.rank <= best.rank {
			best = f
		}
	}
	return best
}

// outlivesSummary reports whether p has been there since before the tests' summary, and does not wait to run them again.
func (t tree) outlivesSummary(p Process) bool {
	return t.At-p.Age < t.LastOutput-startUp && p.Threads[0].Kind != Sleep &&
		!t.any(func(p Process) bool { return len(p.awaited(Watcher)) > 0 }) && t.printed.endsWithSummary()
}

func (t tree) explainProcess(p Process) finding {
	if len(p.Threads) == 0 || p.waitsIn(Unseen, Disk) {
		return finding{rank: cannotBeSeen}
	}
	main, knot := p.Threads[0], t.dumps[p.PID]
	var direct []File // An event loop watches its files whether or not it needs them now.
	if main.Kind != EventLoop {
		direct = main.On
	}
	peers, listeners := those(p.awaited(Connection, UnixSocket), t.isPeer), those(p.awaited(Listener), isForCallers)
	leadsOutside := func(f File) bool { return f.Kind == Listener || f.Kind == Watcher || t.isPeer(f) }
	switch locked := p.firstWait(FileLock); {
	case main.Kind == Stopped:
		return finding{rank: cannotProceed, obstacle: outcome.Suspended}
	case main.Kind == Read && len(ofKind(direct, Input)) > 0 && !slices.ContainsFunc(direct, leadsOutside):
		return finding{rank: readsInput}
	case locked != nil && t.isInner(locked.On[0]):
		return finding{rank: awaitsMember, obstacle: outcome.Lock, files: locked.On}
	case locked != nil:
		return finding{rank: awaitsOutsider, obstacle: outcome.Lock, files: locked.On}
	case slices.ContainsFunc(direct, t.isPeer) && len(ofKind(direct, Listener)) == 0 && len(ofKind(direct, Input)) == 0:
		return finding{rank: awaitsOutsider, obstacle: outcome.Peer, files: those(direct, t.isPeer)}
	case main.Kind == Read && len(direct) == 1 && direct[0].Writes && main.ForData: // It takes its own output for a terminal.
		return finding{rank: cannotProceed, obstacle: outcome.NoTerminal}
	case knot.Deadlock || p.awaitsMutex():
		return finding{rank: cannotProceed, obstacle: outcome.Deadlock}
	case knot.AllWait:
		return finding{rank: cannotProceed, obstacle: outcome.OwnThreads}
	case p.sleepsLong() && (p.PID != t.looper || !slices.ContainsFunc(listeners, t.printed.names)):
		return finding{rank: sleeps}
	case slices.ContainsFunc(listeners, func(f File) bool { return f.Port != 0 || t.printed.names(f) }):
		return finding{rank: listens, files: those(ofKind(p.Files, Listener), isForCallers)}
	case len(p.awaited(Watcher)) > 0:
		return finding{rank: watches}
	case len(listeners) > 0:
		return finding{rank: listensLocally, files: listeners}
	case p.polls() && t.parents[p.PID]: // A reloader has handed its port to its child.
		return finding{rank: awaitsChild}
	case p.sleepsOnPurpose():
		return finding{rank: sleeps}
	case len(p.awaited(Input)) > 0:
		return finding{rank: acceptsInput}
	case len(peers) > 0:
		return finding{rank: keepsConnection, obstacle: outcome.Peer, files: peers}
	}
	return t.explainInnerWait(p)
}

// explainInnerWait is for a process that waits for nothing outside its tree.
func (t tree) explainInnerWait(p Process) finding {
	main, hasChildren := p.Threads[0], t.parents[p.PID]
	channels := those(main.On, func(f File) bool { return f.Kind == Pipe || f.Kind == UnixSocket || f.Kind == Connection })
	switch write, open := p.firstWait(Write), p.firstWait(OpenPipe); {
	case open != nil:
		return finding{rank: cannotProceed, obstacle: outcome.LonePipe, files: open.On}
	case write != nil:
		return finding{rank: cannotProceed, obstacle: outcome.FullPipe, files: write.On}
	case hasChildren && len(p.Threads) == 1 && main.isLong() && !p.holds(Listener): // It has set its child a time limit.
		return finding{rank: sleeps}
	case main.Kind == Traced, hasChildren && (main.Kind != Futex || p.hasTimer() || p.waitsIn(Child)):
		return finding{rank: awaitsChild}
	case p.hasTimer() && main.Timer < idleSleep && !t.isHelper(p):
		return finding{rank: sleeps}
	case p.hasTimer():
		return finding{rank: hasTimer}
	case main.Kind == Futex:
		return finding{rank: cannotProceed, obstacle: outcome.OwnThreads}
	case main.Kind == Signal:
		return finding{rank: cannotProceed, obstacle: outcome.Signal}
	case main.Kind == EventLoop:
		return finding{rank: awaitsMember, obstacle: outcome.OwnThreads}
	case main.Kind == Read && len(channels) > 0 && channels[0].Kind == Connection:
		return finding{rank: awaitsMember, obstacle: outcome.Peer, files: channels}
	case main.Kind == Read && len(channels) > 0:
		return finding{rank: awaitsMember, obstacle: outcome.EmptyPipe, files: channels}
	case main.Kind == Child: // Its child has only just ended.
		return finding{rank: awaitsChild}
	}
	return finding{rank: cannotBeSeen}
}

// isForCallers leaves out a hidden socket, which a runtime keeps for its tools.
func isForCallers(listener File) bool {
	return listener.Port != 0 || !strings.HasPrefix(path.Base(listener.Name), ".")
}

func (p Process) firstWait(kind WaitKind) *Wait {
	if i := slices.IndexFunc(p.Threads, func(w Wait) bool { return w.Kind == kind }); i >= 0 {
		return &p.Threads[i]
	}
	return nil
}

func (w Wait) isSleep() bool { return w.Timer > 0 && (w.Kind == Sleep || w.Kind == Futex) }

func (w Wait) isLong() bool { return w.Timer > maxNap && w.Timer < idleSleep }

func (p Process) sleepsOnPurpose() bool {
	if main := p.Threads[0]; main.isSleep() {
		return main.Timer < idleSleep
	}
	return slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.Kind == Sleep && w.Timer >= deliberateSleep })
}

// sleepsLong reports whether the main thread sleeps for longer than a poll would, or waits while another does.
func (p Process) sleepsLong() bool {
	main := p.Threads[0]
	return main.isSleep() && main.isLong() ||
		main.Kind == Futex && slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.Kind == Sleep && w.isLong() })
}

// polls reports whether p holds a port or a socket for callers while its main thread naps, as a reloader's does.
func (p Process) polls() bool {
	return len(p.Threads) > 0 && p.Threads[0].isSleep() && p.Threads[0].Timer <= maxNap && p.holds(Listener)
}

// awaitsMutex reports whether a thread waits for a lock while all that could hold it wait for each other.
// The main thread may have a timer, as a test runner's has.
func (p Process) awaitsMutex() bool {
	return slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.Mutex }) && p.Threads[0].Kind == Futex &&
		!slices.ContainsFunc(p.Threads[1:], func(w Wait) bool { return w.Kind != Futex || w.isTimed() })
}

// waitsAlone reports whether each thread waits for another of the same process, with no time limit.
func (p Process) waitsAlone() bool {
	return !slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.Kind != Futex || w.Shared || w.isTimed() })
}

// wakesFrom reports whether a timer is set for the main thread, or for one that waits for a kind of file.
func (p Process) wakesFrom(kind FileKind) bool {
	return p.Threads[0].isTimed() || slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.isTimed() && len(ofKind(w.On, kind)) > 0 })
}

// places names what f's process listens on or waits for.
func (f finding) places() (names []string) {
	for _, file := range f.files {
		name := file.Name
		if file.Port != 0 {
			name = strconv.Itoa(file.Port)
		}
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// threads names those that wait for each other, unless a runtime's own are among them.
func (f finding) threads() (names []string) {
	if f.obstacle != outcome.OwnThreads && f.obstacle != outcome.Deadlock || f.process.DumpsAlive {
		return nil
	}
	for _, w := range f.process.Threads[1:] {
		if w.Kind != Futex {
			return nil
		}
		if w.Thread != f.process.Threads[0].Thread && !slices.Contains(names, w.Thread) {
			names = append(names, w.Thread)
		}
	}
	return names
}
