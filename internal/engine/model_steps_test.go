//go:build linux

package engine

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

type step struct {
	name   string
	weight int
	take   func(*model)
}

var allSteps = []step{
	{"plain", 6, (*model).plainCall},
	{"cut output", 3, (*model).cutOutput},
	{"timeout", 3, (*model).timeout},
	{"1 ms limit", 2, (*model).tinyLimit},
	{"cancel", 4, (*model).cancelSoon},
	{"failed start", 3, (*model).failedStart},
	{"command kills keeper", 1, (*model).commandKillsKeeper},
	{"short job", 2, (*model).shortJob},
	{"early answer", 3, (*model).earlyAnswer},
	{"status of children", 2, (*model).childrenStatus},
	{"hold call", 2, (*model).holdCall},
	{"hold job", 3, (*model).holdJob},
	{"hold leftover", 2, (*model).holdLeftover},
	{"job action", 4, (*model).jobAction},
	{"release", 2, func(m *model) { m.withHeld(m.release) }},
	{"kill keeper", 2, func(m *model) { m.withHeld(m.killKeeper) }},
	{"kill idle keepers", 1, (*model).killIdleKeepers},
	{"fill slots", 1, (*model).fillSlots},
	{"open session", 3, (*model).openAnySession},
	{"close session", 2, (*model).closeBusySession},
	{"spend budget", 1, (*model).spendBudget},
	{"pause", 1, func(*model) { time.Sleep(longPause) }},
	{"settle", 2, (*model).settle},
}

// drawSteps shuffles the whole list again and again, so that even a short run takes every step.
func drawSteps(random *rand.Rand, count int) (drawn []step) {
	for len(drawn) < count {
		from := len(drawn)
		for _, s := range allSteps {
			drawn = append(drawn, slices.Repeat([]step{s}, s.weight)...)
		}
		random.Shuffle(len(drawn)-from, func(i, j int) { drawn[from+i], drawn[from+j] = drawn[from+j], drawn[from+i] })
	}
	return drawn[:count]
}

// pick draws one number whatever the length, so that a race does not shift the later draws.
func pick[T any](m *model, from ...T) T { return from[m.random.Uint64()%uint64(len(from))] }

func (m *model) anySession() *modelSession { return pick(m, m.sessions...) }

func (m *model) maybeBackground() bool { return pick(m, true, false) && m.settings.Jobs }

func (m *model) withHeld(do func(*command)) {
	if c := pick(m, append(m.living(), nil)...); c != nil {
		do(c)
	}
}

func (m *model) plainCall() {
	code := pick(m, 0, 0, 1, 7)
	body := fmt.Sprintf(pick(m, "echo hi; exit %d", "echo hi; (exit %d)", "sleep 0.08; echo hi; (exit %d)"), code)
	c := m.start(m.anySession(), body, arguments{})
	m.task(func() {
		if r := m.expect(c.pending, outcome.Exited); r != nil && (r.Stdout != "hi\n" || *r.ExitCode != code || r.Job != "") {
			m.Errorf("%s gives %+v", c.text, r)
		}
	})
}

func (m *model) cutOutput() {
	c := m.start(m.anySession(), "seq 20000; seq 1000 >&2", arguments{})
	m.task(func() {
		if r := m.expect(c.pending, outcome.Exited); r != nil && (r.StdoutFile == "" || r.StderrFile == "" || r.StdoutBytes != 108894) {
			m.Errorf("%s gives %+v", c.text, r)
		}
	})
}

// stubborn are commands that run until they are ended.
var stubborn = []string{"NAP", "NAP; :", "trap '' TERM; NAP", "(setsid NAP &); NAP", "seq 1000; NAP | cat"}

// timeout goes on with a plain call, which shows the state that the timeout has left.
func (m *model) timeout() {
	s, want := m.anySession(), outcome.Timeout
	if m.settings.OnTimeout == policy.BackgroundOnTimeout {
		want = outcome.Running
	}
	c, next := m.start(s, pick(m, stubborn...), arguments{"timeout": 0.08}), m.start(s, ":", arguments{})
	m.task(func() { m.finish(c, "stop", want) })
	m.task(func() { m.expect(next.pending, outcome.Exited) })
}

func (m *model) tinyLimit() {
	s, body := m.anySession(), pick(m, ":", "NAP")
	c := m.start(s, body, arguments{"timeout": 0.001, "background": m.maybeBackground()})
	c.racesClock = body == ":"
	m.task(func() { m.finish(c, "stop", outcome.Exited, outcome.Timeout, outcome.Running) })
}

func (m *model) cancelSoon() {
	c := m.start(m.anySession(), pick(m, append(stubborn, ":", ":")...), arguments{"background": m.maybeBackground()})
	time.AfterFunc(time.Duration(m.random.Float64()*float64(pick[time.Duration](m, 0, 2, 20, 250)*time.Millisecond)), c.cancel)
	m.task(func() { m.finish(c, "stop", outcome.Cancelled, outcome.Exited, outcome.Running) })
}

func (m *model) failedStart() {
	c := m.start(m.anySession(), "NAP", arguments{
		"cwd": pick(m, m.dir+"/missing", os.DevNull), "background": m.maybeBackground(), "timeout": pick(m, 0.001, 60),
	})
	m.task(func() { m.expect(c.pending, failedStart) })
}

func (m *model) commandKillsKeeper() {
	c := m.start(m.anySession(), "kill -KILL $PPID; NAP", arguments{})
	m.task(func() { m.finish(c, "stop", outcome.Crashed) })
}

func (m *model) shortJob() {
	if !m.settings.Jobs {
		m.expect(m.act(m.anySession(), "list", "", arguments{}), refusal)
		return
	}
	body := pick(m, "true", "false", "sleep 0.2; seq 1000", "sleep 0.1 & exit 1", "sleep 0.25 &")
	c := m.start(m.anySession(), body, arguments{"background": true})
	m.task(func() { m.finish(c, "wait", outcome.Exited, outcome.Running) })
}

// holdCall avoids persistent sessions, whose later calls would wait for it.
func (m *model) holdCall() {
	plain := slices.DeleteFunc(slices.Clone(m.sessions), func(s *modelSession) bool { return s.persistent })
	m.hold(pick(m, plain...), "NAP; :", arguments{})
}

// holdJob starts a job that repeats its input.
func (m *model) holdJob() {
	if !m.settings.Jobs {
		m.holdLeftover()
		return
	}
	c := m.hold(m.anySession(), "exec 5<&0; cat <&5 & NAP; kill $!", arguments{"background": true})
	m.expect(c.pending, outcome.Running)
}

func (m *model) holdLeftover() {
	c := m.hold(m.anySession(), pick(m, "NAP &", "(setsid NAP &)"), arguments{})
	c.leftover = true
	if r := m.expect(c.pending, outcome.Exited); r != nil && (len(r.Processes) == 0 || (r.Job != "") != m.settings.Jobs) {
		m.Errorf("%s gives %+v", c.text, r)
	}
}

func (m *model) jobAction() {
	action := pick(m, "read", "wait", "cancelled wait", "write", "list", "stop")
	c := pick(m, append(slices.DeleteFunc(m.living(), func(c *command) bool { return c.job() == "" }), nil)...)
	if c == nil {
		m.expect(m.act(m.anySession(), "read", "job-none", arguments{}), refusal)
		return
	}
	s, job := c.session, c.job()
	switch {
	case action == "stop":
		m.expect(m.act(s, "stop", job, arguments{}), outcome.Cancelled)
		m.forget(c)
	case action == "wait":
		m.expect(m.act(s, "wait", job, arguments{"timeout": 0.01}), outcome.Running)
	case action == "cancelled wait":
		p := m.act(s, "wait", job, arguments{"until": "never"})
		time.AfterFunc(time.Millisecond, p.cancel)
		m.expect(p, outcome.Running, outcome.Cancelled)
	case action == "write" && c.background:
		r := m.expect(m.act(s, "write", job, arguments{"input": "ping\n", "until": `ping\n`}), outcome.Running)
		if r != nil && r.Stdout != "ping\n" {
			m.Errorf("%s answers %q", c.text, r.Stdout)
		}
	case action == "list":
		r := m.expect(m.act(s, "list", "", arguments{}), outcome.Running)
		if r != nil && !slices.ContainsFunc(r.Jobs, func(j jobSummary) bool { return j.Job == job && j.Cause == outcome.Running }) {
			m.Errorf("%s is not listed as running: %s", job, r.Text)
		}
	default:
		m.expect(m.act(s, "read", job, arguments{}), outcome.Running)
	}
}

// release lets a held command end by itself.
func (m *model) release(c *command) {
	if nap, found := findNap(c); found {
		nap.Signal(unix.SIGKILL)
	}
	m.awaitEnd(c, outcome.Exited)
	if c.session.mayHaveEnded() {
		m.closeSession(c.session)
	}
}

func (m *model) killKeeper(c *command) {
	if !c.session.budgetEnd.IsZero() {
		return // The keeper could have another command by the time the signal came.
	}
	for _, k := range keepers() {
		if slices.ContainsFunc(descendants(k.PID), c.isNap) {
			k.Signal(unix.SIGKILL)
		}
	}
	m.awaitEnd(c, outcome.Crashed)
}

func (m *model) awaitEnd(c *command, want outcome.Cause) {
	switch {
	case c.job() != "":
		m.expect(m.act(c.session, "wait", c.job(), arguments{}), want)
	case !c.leftover:
		m.expect(c.pending, want)
	}
	m.forget(c)
}

func (m *model) killIdleKeepers() {
	m.settle()
	for _, k := range keepers() {
		if len(descendants(k.PID)) == 0 && k.Signal(unix.SIGKILL) {
			m.eventually(func() string {
				if _, there := k.Again(); there {
					return "a killed keeper is not reaped"
				}
				return ""
			})
		}
	}
}

// fillSlots shows that every free slot can be had, and no more.
func (m *model) fillSlots() {
	for _, s := range slices.Clone(m.sessions) {
		if !s.budgetEnd.IsZero() {
			m.closeSession(s)
		}
	}
	m.settle()
	s, free := m.openSession(SessionParams{}), maxRunning
	for _, c := range m.held {
		if !c.leftover || m.settings.Jobs {
			free--
		}
	}
	for range free {
		m.hold(s, "NAP", arguments{})
	}
	extra := m.start(s, ":", arguments{})
	if m.expect(extra.pending, failedStart); !m.Failed() && !strings.Contains(extra.reply.Text, "Too many") {
		m.Errorf("a call over the limit is told: %s", extra.reply.Text)
	}
	m.closeSession(s)
}

func (m *model) openAnySession() {
	m.openSession(SessionParams{Persistent: pick(m, true, true, false), Budget: pick(m, nil, nil, nil, new(0.4))})
}

// closeBusySession spares the first two sessions, so that a plain and a persistent one live long.
func (m *model) closeBusySession() {
	if len(m.sessions) == 2 {
		m.openAnySession()
	}
	s := pick(m, m.sessions[2:]...)
	for range pick(m, 0, 1, 3) {
		c := m.start(s, pick(m, stubborn...), arguments{})
		m.task(func() { m.expect(c.pending) })
	}
	time.Sleep(pick[time.Duration](m, 0, 1, 20) * time.Millisecond)
	m.closeSession(s)
}

func (m *model) spendBudget() {
	s := m.openSession(SessionParams{Persistent: pick(m, true, false), Budget: new(pick(m, 0.001, 0.01, 0.1))})
	for range 2 {
		c := m.start(s, pick(m, stubborn...), arguments{})
		m.task(func() {
			if m.finish(c, "stop"); c.isAnswered() && kindOf(c.reply) == outcome.Cancelled && !s.closing.Load() {
				m.Errorf("%s is answered as cancelled, and its budget is spent: %s", c.text, c.reply.Text)
			}
		})
	}
}
