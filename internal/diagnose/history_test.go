package diagnose

import (
	"slices"
	"testing"
	"time"

	"shellhelper/internal/outcome"
)

const second = time.Second

var (
	input   = File{Kind: Input, ID: "input"}
	port    = File{Kind: Listener, ID: "port", Port: 80}
	peer    = File{Kind: Connection, ID: "peer", Name: "127.0.0.1:81"}
	pipe    = File{Kind: Pipe, ID: "pipe"}
	socket  = File{Kind: UnixSocket, ID: "socket"}
	lock    = File{Kind: Regular, ID: "lock", Name: "/lock"}
	watcher = File{Kind: Watcher, ID: "watcher"}
	inlet   = File{Kind: Pipe, ID: "pipe", Writes: true}
	// These are the two ends of a connection to port.
	client   = File{Kind: Connection, ID: "client", Far: "accepted", FarPort: 80}
	accepted = File{Kind: Connection, ID: "accepted", Far: "client", FarPort: 40000}

	asleep   = Wait{Kind: Sleep, Timer: 40 * time.Minute}
	nap      = Wait{Kind: Sleep, Timer: second}
	deadlock = Wait{Kind: Futex}
	running  = Wait{Kind: Running}
	serves   = Wait{Kind: EventLoop, Timer: second, On: []File{port, socket}}
)

func on(kind WaitKind, files ...File) Wait { return Wait{Kind: kind, On: files} }

// member returns a process that holds the files that its threads wait for.
func member(threads ...Wait) Process {
	p := Process{Threads: threads}
	for _, w := range threads {
		p.Files = append(p.Files, w.On...)
	}
	return p
}

func holding(f File, p Process) Process {
	p.Files = append(p.Files, f)
	return p
}

// A story is a shell with children, and how that tree changes as time passes.
type story struct {
	children []Process
	change   func(s *Sample, first *Process) // may be nil
}

func of(children ...Process) story { return story{children: children} }

func (st story) with(change func(s *Sample, first *Process)) story { return story{st.children, change} }

// play samples the story from h's latest sample until limit, as sparsely as the helper does.
func (st story) play(h *History, limit time.Duration) *History {
	for at := max(second, h.latest.At+1); ; at += min(at/8, second) {
		s := Sample{At: min(at, limit), Processes: []Process{{PID: 1, Threads: []Wait{{Kind: Child}}}}}
		for i, p := range st.children {
			p.PID, p.Parent = i+2, 1
			s.Processes = append(s.Processes, p)
		}
		if st.change != nil {
			st.change(&s, &s.Processes[1])
		}
		if h.Add(s); at >= limit {
			return h
		}
	}
}

func (st story) until(limit time.Duration) *History {
	return st.play(&History{StallTime: 10 * second}, limit)
}

// printing returns the story of a tree that printed text soon after its start.
func (st story) printing(text string) story {
	return st.with(func(s *Sample, first *Process) {
		s.Printed, s.LastOutput, first.Age = text, second/2, s.At
		if st.change != nil {
			st.change(s, first)
		}
	})
}

func locks(holder int) func(*Sample, *Process) {
	return func(s *Sample, _ *Process) { s.Locks = map[string]int{lock.ID: holder} }
}

// napping returns a thread that wakes each second.
func napping(s *Sample) []Wait { return []Wait{{Kind: Sleep, Timer: second, Runs: seconds(s)}} }

func seconds(s *Sample) uint64 { return uint64(s.At / second) }

func printsEvery(period time.Duration) func(*Sample, *Process) {
	return func(s *Sample, _ *Process) { s.LastOutput = max(1, s.At.Truncate(period)) }
}

func writesEachSecond(size uint64) func(*Sample, *Process) {
	return func(s *Sample, p *Process) { p.Writes, p.Written = seconds(s), size*seconds(s) }
}

func TestVerdictsHoldForShortAndLongLimits(t *testing.T) {
	server := of(member(serves))
	for verdict, stories := range map[outcome.Verdict]map[string]story{
		outcome.Working: {
			"a server prints":         server.with(printsEvery(2 * second)),
			"a server computes":       server.with(func(s *Sample, p *Process) { p.CPU = s.At / 5 }),
			"a server reads much":     server.with(func(s *Sample, p *Process) { p.Read = seconds(s) << 20 }),
			"a server appends":        server.with(writesEachSecond(3)),
			"a server reaps children": server.with(func(s *Sample, p *Process) { p.ChildFaults = seconds(s) }),
			"processes come and go":   server.with(func(s *Sample, p *Process) { p.Start = seconds(s) }),
			"a download trickles":     of(member(on(Read, peer))).with(func(s *Sample, _ *Process) { s.Traffic = map[string]Flow{"peer": {Bytes: seconds(s)}} }),
			"a filter is fed":         of(member(on(Read, pipe))).with(func(s *Sample, p *Process) { p.CPU = s.At / 1e4 }),
			"one member is starved":   of(member(deadlock), member(serves), member(running)),
			"an open file grows by 8 B": server.with(func(s *Sample, p *Process) {
				writesEachSecond(wakeUpSize)(s, p)
				p.Files = []File{{Kind: Regular, Size: int64(p.Written)}}
			}),
		},
		outcome.Sleeping: {
			"a sleep":                    of(member(asleep)),
			"a sleep that holds a port":  of(holding(port, member(asleep))),
			"a sleep beside a server":    of(member(serves), member(asleep)),
			"a sleep beside a deadlock":  of(member(asleep), member(deadlock)),
			"a thread sleeps":            of(member(deadlock, asleep)),
			"an event loop with a timer": of(member(Wait{Kind: EventLoop, Timer: time.Hour})),
			"a lock's holder sleeps":     of(holding(lock, member(asleep)), member(on(FileLock, lock))).with(locks(2)),
		},
		outcome.Serving: {
			"an idle server":       server,
			"it reads keys too":    of(member(on(Read, port, input))),
			"it wakes itself":      server.with(writesEachSecond(wakeUpSize)),
			"its runtime ticks":    server.with(func(s *Sample, p *Process) { p.CPU = s.At / 100 }),
			"it trades heartbeats": server.with(func(s *Sample, p *Process) { writesEachSecond(13)(s, p); p.Read = p.Written }),
			"a busy machine shows its ticks": server.with(func(s *Sample, p *Process) {
				if s.At > 2*second {
					p.Threads = []Wait{serves, {Kind: Running, Pauses: uint64(s.At)}}
				}
			}),
		},
		outcome.Watching: {"a watcher feeds a filter": of(member(on(Read, watcher)), member(on(Read, pipe)))},
		outcome.Prompt: {
			"a read":        of(member(on(Read, input)), member(serves)),
			"an event loop": of(member(Wait{Kind: EventLoop, Timer: second, On: []File{input}})),
		},
		outcome.Blocked: {"a deadlock": of(member(deadlock))},
		outcome.Unknown: {
			"a hidden member":  of(member(deadlock), member()),
			"an unseen thread": of(member(deadlock, Wait{})),
			"a disk":           of(member(Wait{Kind: Disk})),
			"a debugger's":     of(member(Wait{Kind: Traced})),
			"some other file":  of(member(on(Read, File{}))),
			"only parents":     of(member(Wait{Kind: Child})),
			"a partial sample": of(member(deadlock)).with(func(s *Sample, _ *Process) { s.Partial = true }),
		},
	} {
		for name, st := range stories {
			for _, limit := range []time.Duration{5 * second, 30 * time.Minute} {
				h := st.until(limit)
				if _, stalled := h.Stall(); h.Verdict() != verdict || limit > h.StallTime && stalled != verdict.Stuck() {
					t.Errorf("%s, after %v: got %s and stalled = %t, want %s", name, limit, h.Verdict(), stalled, verdict)
				}
			}
		}
	}
}

func TestTheCauseIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		story          story
		obstacle       outcome.Obstacle
		subject, other int
		places         []string
	}{
		"a port":            {of(holding(port, member(serves))), 0, 2, 0, []string{"80"}},
		"an outside lock":   {of(member(on(FileLock, lock))), outcome.Lock, 2, 0, []string{"/lock"}},
		"a stuck holder":    {of(member(on(FileLock, lock)), holding(lock, member(deadlock))).with(locks(3)), outcome.OwnThreads, 3, 0, nil},
		"a peer":            {of(member(on(Read, peer))), outcome.Peer, 2, 0, []string{peer.Name}},
		"a loop's peer":     {of(member(on(EventLoop, peer))), outcome.Peer, 2, 0, []string{peer.Name}},
		"a full pipe":       {of(holding(pipe, member(Wait{Kind: Child})), member(on(Write, inlet))), outcome.FullPipe, 3, 2, nil},
		"an empty pipe":     {of(member(on(Read, pipe))), outcome.EmptyPipe, 2, 0, nil},
		"a lone pipe":       {of(member(on(OpenPipe, pipe))), outcome.LonePipe, 2, 0, nil},
		"a filter's feeder": {of(member(deadlock), member(on(Read, pipe))), outcome.Deadlock, 2, 0, nil},
		"an empty loop":     {of(member(on(EventLoop))), outcome.OwnThreads, 2, 0, nil},
		"a signal":          {of(member(on(Signal, File{}))), outcome.Signal, 2, 0, nil},
		"a pause":           {of(member(on(Signal))), outcome.Nothing, 2, 0, nil},
		"a stop":            {of(member(on(Stopped))), outcome.Suspended, 2, 0, nil},
	} {
		d := c.story.until(5 * second).Diagnosis()
		if d.Obstacle != c.obstacle || d.Subject.PID != c.subject || d.Other.PID != c.other || !slices.Equal(d.Places, c.places) {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestTooFewSamplesAreNoProofOfBeingStuck(t *testing.T) {
	if got := new(History).Verdict(); got != outcome.Unknown {
		t.Errorf("with no sample: got %s", got)
	}
	if got := of(member(deadlock)).until(second).Verdict(); got != outcome.Unknown {
		t.Errorf("with one sample: got %s", got)
	}
}

// stallsAfter returns when the story next stalls, to the second, or an hour if it does not within five minutes.
func (st story) stallsAfter(h *History) time.Duration {
	for at, end := h.latest.At+second, h.latest.At+5*time.Minute; at < end; at += second {
		if _, stalled := st.play(h, at).Stall(); stalled {
			return at
		}
	}
	return time.Hour
}

func TestWhenAStallComes(t *testing.T) {
	collects := func(cpu time.Duration) story {
		return of(member(serves)).with(func(s *Sample, p *Process) {
			if s.At >= 8*second {
				p.CPU = cpu
			}
		})
	}
	wakesAt := func(at time.Duration) story {
		return of(member(serves)).with(func(s *Sample, _ *Process) { s.LastOutput = min(at, s.At.Truncate(at)) })
	}
	for name, c := range map[string]struct {
		story      story
		isJob      bool
		from, want time.Duration
	}{
		"at stall_time":                      {of(member(on(Read, peer))), false, 0, 11 * second},
		"a small collection changes nothing": {collects(100 * time.Millisecond), false, 0, 11 * second},
		"a large one puts it off once":       {collects(second), false, 0, 22 * second},
		"never, once pauses are a habit":     {of(member(serves)).with(printsEvery(time.Minute)), false, time.Minute, time.Hour},
		"a job that the model has woken":     {wakesAt(10 * time.Minute), true, 10 * time.Minute, 10*time.Minute + 10*second},
	} {
		h := c.story.play(&History{StallTime: 10 * second, IsJob: c.isJob}, max(second, c.from))
		if got := c.story.stallsAfter(h); (got - c.want).Abs() > second {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestOneStallHasOneBeginningUntilInputComes(t *testing.T) {
	prompt := of(member(on(Read, input)))
	h := prompt.until(2 * second)
	first, _ := h.Stall()
	if later, stalled := prompt.play(h, time.Minute).Stall(); !stalled || later != first {
		t.Errorf("it began at %v, and then at %v", first, later)
	}
	if h.Fed(time.Minute); h.Verdict().Stuck() {
		t.Error("input did not end the stall")
	}
	if next, stalled := prompt.play(h, time.Minute+second).Stall(); !stalled || next == first {
		t.Errorf("the next prompt began at %v, with stalled = %t", next, stalled)
	}
}

func TestAPromptAfterASlowStartIsSeenAtOnce(t *testing.T) {
	readline := of(member(Wait{Kind: EventLoop, Timer: second, On: []File{input}}))
	h := readline.with(func(s *Sample, _ *Process) { s.LastOutput = 900 * time.Millisecond }).until(1400 * time.Millisecond)
	if _, stalled := h.Stall(); !stalled {
		t.Errorf("got %s", h.Verdict())
	}
}

func TestLoopsAreToldFromOtherWork(t *testing.T) {
	computes := of(member(running)).with(func(s *Sample, p *Process) { p.CPU = s.At })
	retries := of(member(asleep)).with(func(s *Sample, p *Process) { p.Threads = napping(s) })
	for name, c := range map[string]struct {
		story                 story
		onlyComputes, retries bool
	}{
		"it computes":            {computes, true, false},
		"it computes and prints": {computes.with(printsEvery(second)), false, false},
		"it wakes in silence":    {retries, false, true},
		"it sleeps once":         {of(member(asleep)), false, false},
	} {
		if d := c.story.until(time.Minute).Diagnosis(); d.OnlyComputes != c.onlyComputes || d.Retries != c.retries {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}
