package diagnose

import (
	"testing"
	"time"

	"shellhelper/internal/outcome"
)

const (
	soon  = 3 * second
	later = 11 * second
	never = time.Hour
)

func changed(p Process, change func(*Process)) Process {
	change(&p)
	return p
}

// family makes the first child the parent of the second.
func family(parent, child Process) story {
	return of(parent, child).with(func(s *Sample, _ *Process) { s.Processes[2].Parent = 2 })
}

func outsider(change func(*Sample, *Process)) func(*Sample, *Process) {
	return func(s *Sample, _ *Process) {
		s.Outsiders = []Process{{PID: 99, Threads: []Wait{asleep}}}
		change(s, &s.Outsiders[0])
	}
}

func TestHowSoonAndHowSurelyATreeStalls(t *testing.T) {
	const address, summary = "http://localhost:\x1b[1m80\x1b[0m/\n", "  2 passing (5ms)\n  1 failing\n1\n2\n3\n4\n5\n6\n7\n8\n9\n"
	server, waiter := member(serves), member(Wait{Kind: Child})
	loop := func(timer time.Duration, files ...File) Process {
		return member(Wait{Kind: EventLoop, Timer: timer, On: files})
	}
	selfServer := member(on(EventLoop, port, client, accepted), Wait{Kind: Futex, Timer: time.Minute})
	local := func(name string) File { return File{Kind: Listener, ID: "local", Name: name} }
	for name, c := range map[string]struct {
		story  story
		when   time.Duration
		closed bool
	}{
		"a deadlock":                    {of(member(deadlock)), soon, true},
		"a loop that only it can wake":  {of(member(on(EventLoop, File{Kind: Event}))), soon, true},
		"a pipe between members":        {of(holding(pipe, waiter), member(on(Write, inlet))), soon, true},
		"a lock that a member holds":    {of(waiter, member(on(FileLock, lock))).with(locks(2)), soon, true},
		"a lock that one only has open": {of(holding(lock, waiter), member(on(FileLock, lock))), later, false},
		"a pipe that leads outside":     {of(member(on(Read, pipe))), later, false},
		"a pipe with a name":            {of(holding(inlet, waiter), member(on(Read, File{Kind: Pipe, ID: "pipe", Name: "/p"}))), later, false},
		"a semaphore with a name":       {of(member(Wait{Kind: Futex, Shared: true, On: []File{{}}})), later, false},
		"a signal could end it":         {of(changed(member(deadlock), func(p *Process) { p.TakesCues = true })), later, false},
		"its parent has a timer":        {family(member(Wait{Kind: Child}, Wait{Kind: Futex, Timer: time.Minute}), member(deadlock)), soon, false},
		"a pause":                       {of(member(on(Signal))), soon, false},
		"an idle worker":                {family(loop(time.Minute), member(Wait{Kind: Futex, Shared: true})), never, false},
		"an idle helper":                {family(holding(inlet, loop(time.Minute)), member(on(Read, pipe))), never, false},
		"it keeps waking":               {of(member(deadlock)).with(func(s *Sample, p *Process) { p.CPU = s.At / 1e4 }), later, false},
		"a mutex under a test runner":   {of(member(Wait{Kind: Futex, Timer: time.Minute}, Wait{Kind: Futex, Mutex: true})), soon, false},
		"a mutex whose holder sleeps":   {of(member(deadlock, Wait{Kind: Futex, Mutex: true}, asleep)), never, false},

		"a server names its address":    {of(server).printing(address), soon, false},
		"it names another number":       {of(server).printing("8080 files\n"), later, false},
		"it names its socket":           {of(member(on(Read, local("/run/app.sock")))).printing("on /run/app.sock.\n"), soon, false},
		"a reloader polls above it":     {family(holding(port, member(nap)), server).printing(address), soon, false},
		"it polls at some cost":         {of(member(nap, serves)).with(func(s *Sample, p *Process) { p.CPU = s.At / 5 }).printing(address), soon, false},
		"its helper has a timer":        {family(server, loop(time.Minute)).printing(address), soon, false},
		"a sleep only keeps it alive":   {of(member(Wait{Kind: Sleep, Timer: 24 * time.Hour}, serves)).printing(address), soon, false},
		"it keeps an idle connection":   {of(selfServer).printing(address), soon, false},
		"another thread's timer is due": {of(member(serves, Wait{Kind: Futex, Timer: 20 * second})).printing(address), 21 * second, false},
		"its main thread sleeps in a loop": {of(member(asleep, serves)).with(func(s *Sample, p *Process) {
			p.Threads = []Wait{{Kind: Sleep, Timer: 5 * second, Runs: seconds(s) / 5}, serves}
		}).printing(address), later + second, false},
		"a timer is about to fire":        {of(loop(25*second, port)), 26 * second, false},
		"a runtime's hidden socket":       {of(member(deadlock, on(Read, local("/tmp/.tool")), Wait{Kind: Futex, Timer: second})), never, false},
		"a helper's socket":               {of(member(on(Read, local("/tmp/x/sock"))), loop(time.Minute)), never, false},
		"a watcher with no wake-up":       {of(member(on(Read, watcher))), soon, false},
		"a watcher with one":              {of(loop(second, watcher)), later, false},
		"that says it has settled":        {of(loop(second, watcher)).printing("Watching for file changes.\n"), soon, false},
		"a build that reads keys":         {of(loop(second, input)).printing("building\n"), later, false},
		"a timer outlives the summary":    {of(loop(second)).printing(summary), later, false},
		"a later sleep is no part of it":  {of(member(asleep)).printing(summary), never, false},
		"a later process is no part too":  {of(loop(second)).printing(summary).with(func(s *Sample, _ *Process) { s.Printed, s.LastOutput = summary, second/2 }), never, false},
		"it reads keys from its own pipe": {of(member(Wait{Kind: Read, On: []File{inlet}, ForData: true})), soon, false},

		"a timeout above a server":    {family(changed(member(on(Signal)), func(p *Process) { p.Alarm = true }), server).printing(address), never, false},
		"a parent's limit on a child": {family(member(Wait{Kind: Read, Timer: time.Minute, On: []File{pipe}}), server).printing(address), never, false},
		"a parent polls its child":    {family(member(nap), server).printing(address), never, false},
		"a client's timer beside it":  {of(server, loop(time.Minute)).printing(address), never, false},
		"its main thread sleeps":      {of(member(asleep, serves)).printing(address), never, false},
		"a request to its own server": {of(selfServer).with(func(s *Sample, _ *Process) { s.Traffic = map[string]Flow{"client": {Asked: true}} }).printing(address), never, false},
		"a handler for an alarm":      {of(changed(member(deadlock), func(p *Process) { p.MayAlarm = true })), never, false},
		"that a client always has":    {of(changed(member(on(Read, peer)), func(p *Process) { p.MayAlarm = true })), later, false},
		"a peer computes":             {of(member(on(Read, peer))).with(outsider(func(s *Sample, p *Process) { p.CPU = s.At / 2 })), never, false},
		"a holder writes":             {of(member(on(FileLock, lock))).with(outsider(writesEachSecond(3))), never, false},
		"a peer is about to wake":     {of(member(on(Read, peer))).with(outsider(func(_ *Sample, p *Process) { p.Threads = []Wait{{Kind: Sleep, Timer: 30 * second}} })), 31 * second, false},
		"a holder sleeps":             {of(member(on(FileLock, lock))).with(outsider(func(s *Sample, p *Process) { p.ChildFaults = seconds(s) })), later, false},
	} {
		h := c.story.until(second)
		if got := c.story.stallsAfter(h); (got-c.when).Abs() > second || h.Diagnosis().Closed != c.closed {
			t.Errorf("%s: it stalled after %v, want %v: %+v", name, got, c.when, h.Diagnosis())
		}
	}
}

func TestAWatcherSettlesAsSoonAfterARerun(t *testing.T) {
	const edit = 20 * second
	st := of(member(on(EventLoop, watcher), Wait{Kind: Futex, Timer: time.Minute})).with(printsEvery(edit))
	if got := st.stallsAfter(st.play(&History{StallTime: 10 * second, IsJob: true}, edit)); got > edit+soon {
		t.Errorf("it stalled after %v", got-edit)
	}
}

func TestADumpSeesThroughARuntimesTimers(t *testing.T) {
	jvm := of(changed(member(deadlock, Wait{Kind: Futex, Timer: second}), func(p *Process) { p.DumpsAlive, p.TakesCues = true, true }))
	for knot, want := range map[Knot]outcome.Diagnosis{
		{}:                              {Verdict: outcome.Sleeping},
		{AllWait: true}:                 {Verdict: outcome.Blocked, Obstacle: outcome.OwnThreads, Closed: true},
		{Deadlock: true}:                {Verdict: outcome.Blocked, Obstacle: outcome.Deadlock},
		{Deadlock: true, AllWait: true}: {Verdict: outcome.Blocked, Obstacle: outcome.Deadlock, Closed: true},
	} {
		h, asked := jvm.until(second), 0
		for at := 2 * second; at < 10*time.Minute; at += second {
			if p := h.WantsDump(); p.PID != 0 {
				asked++
				h.Dumped(p.PID, knot)
			}
			jvm.play(h, at)
		}
		if d := h.Diagnosis(); d.Verdict != want.Verdict || d.Obstacle != want.Obstacle || d.Closed != want.Closed || asked < 2 || asked > 10 {
			t.Errorf("%+v, asked for %d times, gives %+v", knot, asked, d)
		}
	}
}

func TestALastDumpShowsADeadlockUnlessATimerIsDue(t *testing.T) {
	for timer, want := range map[time.Duration]outcome.Verdict{10 * time.Minute: outcome.Blocked, time.Minute: outcome.Sleeping} {
		h := of(member(deadlock, Wait{Kind: EventLoop, Timer: timer})).until(5 * second)
		if d := h.Revised(h.Diagnosis(), 2, Knot{AllWait: true}); d.Verdict != want {
			t.Errorf("with a timer of %v: got %+v", timer, d)
		}
	}
}

func TestWorkIsToldFromTryingAgain(t *testing.T) {
	prints := func(text string) story {
		return of(member(nap)).with(func(s *Sample, _ *Process) { s.Printed, s.LastOutput = text, s.At.Truncate(second) })
	}
	for name, c := range map[string]struct {
		story           story
		atWork, repeats bool
	}{
		"it prints its progress":   {prints("1\n2\n3\n4\n"), true, false},
		"it prints a heartbeat":    {prints("tick\ntick\ntick\n"), true, true},
		"it prints the same error": {prints("fatal: locked\n\nhint\nfatal: locked\n\nhint\nfatal: locked\n\nhint\n"), false, true},
		"it counts its tries":      {prints("try 8: refused\ntry 9: refused\ntry 10: refused\n"), false, true},
		"it counts no errors":      {prints("1: 0 errors\n2: 0 errors\n3: 0 errors\n"), true, false},
		"it worked only at first":  {of(member(asleep)).printing("begun\n"), false, false},
		"it starts only sleeps":    {of(member(nap)).with(func(s *Sample, p *Process) { p.Threads, p.ChildFaults = napping(s), seconds(s) }), false, false},
		"it appends between them": {of(member(nap)).with(func(s *Sample, p *Process) {
			writesEachSecond(3)(s, p)
			p.Threads, p.ChildFaults = napping(s), seconds(s)
		}), true, false},
	} {
		if d := c.story.until(time.Minute).Diagnosis(); d.AtWork != c.atWork || d.Repeats != c.repeats {
			t.Errorf("%s: got %+v", name, d)
		}
	}
}

func TestOnlyALongRestOnALoopsTimerIsIdling(t *testing.T) {
	loop := of(member(Wait{Kind: EventLoop, Timer: second}))
	if early, late := loop.until(20*second).Diagnosis(), loop.until(time.Minute).Diagnosis(); early.Idles || !late.Idles {
		t.Errorf("an event loop gives %+v, and later %+v", early, late)
	}
	if d := of(member(asleep)).until(time.Minute).Diagnosis(); d.Idles {
		t.Errorf("a program that chose to sleep gives %+v", d)
	}
}
