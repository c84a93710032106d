package diagnose

import (
	"slices"
	"strconv"
	"time"

	"shellhelper/internal/outcome"
)

// deliberateSleep is longer than the naps that runtimes take in their own threads.
const deliberateSleep = 100 * time.Millisecond

// A finding explains why one quiet process is quiet.
type finding struct {
	rank     rank
	process  Process
	obstacle outcome.Obstacle
	files    []File // what it listens on or waits for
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
	cannotProceed // a full pipe, a named pipe with one end, its own threads or a signal
	awaitsMember  // data or a lock that another member should give
	awaitsChild
)

var verdicts = map[rank]outcome.Verdict{
	readsInput: outcome.Prompt, acceptsInput: outcome.Prompt, cannotBeSeen: outcome.Unknown, awaitsChild: outcome.Unknown,
	sleeps: outcome.Sleeping, hasTimer: outcome.Sleeping, listens: outcome.Serving, watches: outcome.Watching,
	awaitsOutsider: outcome.Blocked, keepsConnection: outcome.Blocked, cannotProceed: outcome.Blocked, awaitsMember: outcome.Blocked,
}

func (f finding) verdict() outcome.Verdict { return verdicts[f.rank] }

// explainQuiet returns the finding that speaks for a tree in which nothing runs. Among equals, that
// is the youngest, since its parents most likely wait for it.
func explainQuiet(s Sample) finding {
	if s.Partial || len(s.Processes) == 0 {
		return finding{rank: cannotBeSeen}
	}
	parents := map[int]bool{}
	for _, p := range s.Processes {
		parents[p.Parent] = true
	}
	best := finding{rank: awaitsChild}
	for _, p := range s.Processes {
		f := explainProcess(p, parents[p.PID])
		if f.obstacle == outcome.Lock && s.otherHolder(f).PID != 0 {
			f.rank = awaitsMember
		}
		if f.process = p; f.rank <= best.rank {
			best = f
		}
	}
	return best
}

func explainProcess(p Process, hasChildren bool) finding {
	if len(p.Threads) == 0 || p.waitsIn(Unseen, Disk) {
		return finding{rank: cannotBeSeen}
	}
	main := p.Threads[0]
	direct := func(kind FileKind) []File {
		if main.Kind == EventLoop {
			return nil
		}
		return ofKind(main.On, kind)
	}
	switch locked := p.firstWait(FileLock); {
	case main.Kind == Stopped:
		return finding{rank: cannotProceed, obstacle: outcome.Suspended}
	case main.Kind == Read && len(direct(Input)) > 0 && !slices.ContainsFunc(main.On, leadsOutside):
		return finding{rank: readsInput}
	case locked != nil:
		return finding{rank: awaitsOutsider, obstacle: outcome.Lock, files: locked.On}
	case len(direct(Connection)) > 0 && len(direct(Listener)) == 0 && len(direct(Input)) == 0:
		return finding{rank: awaitsOutsider, obstacle: outcome.Peer, files: direct(Connection)}
	case len(p.awaited(Listener)) > 0:
		return finding{rank: listens, files: ofKind(p.Files, Listener)}
	case len(p.awaited(Watcher)) > 0:
		return finding{rank: watches}
	case p.sleepsOnPurpose():
		return finding{rank: sleeps}
	case len(p.awaited(Input)) > 0:
		return finding{rank: acceptsInput}
	case len(p.awaited(Connection)) > 0:
		return finding{rank: keepsConnection, obstacle: outcome.Peer, files: p.awaited(Connection)}
	}
	return explainInnerWait(p, hasChildren)
}

// explainInnerWait is for a process that waits for nothing outside its tree.
func explainInnerWait(p Process, hasChildren bool) finding {
	switch main, write, open := p.Threads[0], p.firstWait(Write), p.firstWait(OpenPipe); {
	case open != nil:
		return finding{rank: cannotProceed, obstacle: outcome.LonePipe, files: open.On}
	case write != nil:
		return finding{rank: cannotProceed, obstacle: outcome.FullPipe, files: write.On}
	case main.Kind == Traced, hasChildren && (main.Kind != Futex || p.hasTimer() || p.waitsIn(Child)):
		return finding{rank: awaitsChild}
	case p.hasTimer():
		return finding{rank: hasTimer}
	case main.Kind == Futex:
		return finding{rank: cannotProceed, obstacle: outcome.OwnThreads}
	case main.Kind == Signal:
		return finding{rank: cannotProceed, obstacle: outcome.Signal}
	case main.Kind == EventLoop:
		return finding{rank: awaitsMember, obstacle: outcome.OwnThreads}
	case main.Kind == Read && slices.ContainsFunc(main.On, isChannel):
		return finding{rank: awaitsMember, obstacle: outcome.EmptyPipe, files: main.On[slices.IndexFunc(main.On, isChannel):]}
	case main.Kind == Child: // Its child has only just ended.
		return finding{rank: awaitsChild}
	}
	return finding{rank: cannotBeSeen}
}

func leadsOutside(f File) bool {
	return f.Kind == Listener || f.Kind == Connection || f.Kind == Watcher
}

func isChannel(f File) bool { return f.Kind == Pipe || f.Kind == UnixSocket }

func (p Process) firstWait(kind WaitKind) *Wait {
	if i := slices.IndexFunc(p.Threads, func(w Wait) bool { return w.Kind == kind }); i >= 0 {
		return &p.Threads[i]
	}
	return nil
}

func (p Process) sleepsOnPurpose() bool {
	if main := p.Threads[0]; main.Kind == Sleep || main.Kind == Futex && main.Timer > 0 {
		return true
	}
	return slices.ContainsFunc(p.Threads, func(w Wait) bool { return w.Kind == Sleep && w.Timer >= deliberateSleep })
}

// otherHolder returns a member that has f's file open and does not wait for it as f's process does.
func (s Sample) otherHolder(f finding) Process {
	same := func(other File) bool { return other.ID == f.files[0].ID }
	for _, p := range s.Processes {
		waits := slices.ContainsFunc(p.Threads, func(w Wait) bool { return slices.ContainsFunc(w.On, same) })
		if !waits && slices.ContainsFunc(p.Files, same) {
			return p
		}
	}
	return Process{}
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
