//go:build linux

package engine

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

const earlyTime = 200 * time.Millisecond

// earlyAnswers are the ways in which a call is answered while its shell runs.
var earlyAnswers = []struct {
	set       func(*policy.Settings)
	arguments func() arguments
	byClock   bool
}{
	{func(s *policy.Settings) { s.AnswerWithin = earlyTime.Seconds() }, func() arguments { return arguments{} }, true},
	{func(s *policy.Settings) { s.OnTimeout = policy.BackgroundOnTimeout }, func() arguments { return arguments{"timeout": earlyTime.Seconds()} }, true},
	{func(s *policy.Settings) { s.OnStall = policy.BackgroundOnStall }, func() arguments { return arguments{"tty": true} }, false},
	{func(*policy.Settings) {}, func() arguments { return arguments{"until": "ready"} }, false},
	{func(*policy.Settings) {}, func() arguments { return arguments{"background": true} }, false},
}

// earlyAnswer shows whose state holds after each kind of early answer, and what becomes of a call behind it.
func (m *model) earlyAnswer() {
	kind, overtaken := earlyAnswers[m.earlyAnswers%len(earlyAnswers)], pick(m, true, false)
	if !m.settings.Jobs {
		return
	}
	m.earlyAnswers++
	m.settle() // No call may read the settings while they change.
	settings, before := m.settings, *m.settings
	kind.set(settings)
	s, began, args, body := m.openSession(SessionParams{Persistent: true}), time.Now(), kind.arguments(), "echo ready; NAP; :"
	if args["tty"] == true {
		body = "NAP & read answer; wait"
	}
	c := m.start(s, body, args)
	if kind.byClock {
		behind := m.start(s, ":", arguments{})
		wasQueued := time.Since(began) < earlyTime
		if <-behind.answered; wasQueued && behind.reply.Text != explain.HeldBack && behind.reply.Text != explain.StillQueued {
			m.Errorf("%s has overtaken %s: %s", behind.text, c.text, behind.reply.Text)
		}
		overtaken = overtaken || !wasQueued
	}
	m.expect(c.pending, outcome.Running)
	settings.AnswerWithin, settings.OnTimeout, settings.OnStall = before.AnswerWithin, before.OnTimeout, before.OnStall
	if overtaken {
		m.expect(m.start(s, ":", arguments{}).pending, outcome.Exited)
	}

	m.endNap(c)
	if args["tty"] == true {
		m.expect(m.act(s, "write", c.job(), arguments{"input": "\n"}), outcome.Running, outcome.Exited)
	}
	m.expect(m.act(s, "wait", c.job(), arguments{}), outcome.Exited)
	if m.checkState(s); !overtaken && !c.background {
		s.saved = c.leaves
	}
	m.expect(m.start(s, ":", arguments{}).pending, outcome.Exited)
	m.closeSession(s)
}

// childrenStatus shows that a job's exit code is its shell's if that failed, and otherwise that of what the shell left.
func (m *model) childrenStatus() {
	shell, child := pick(m, 0, 0, 5), pick(m, 0, 3, 7)
	if !m.settings.Jobs {
		return
	}
	s := m.openSession(SessionParams{})
	c := m.start(s, fmt.Sprintf("(NAP; exit %d) & exit %d", child, shell), arguments{})
	if r := m.expect(c.pending, outcome.Exited); r != nil && *r.ExitCode != shell {
		m.Errorf("%s gives %+v", c.text, r)
	}
	m.endNap(c)
	want := map[bool]int{true: child, false: shell}[shell == 0]
	if r := m.expect(m.act(s, "wait", c.job(), arguments{}), outcome.Exited); r != nil && (r.ExitCode == nil || *r.ExitCode != want) {
		m.Errorf("the job of %s is told: %s", c.text, r.Text)
	}
	m.closeSession(s)
}

func (m *model) endNap(c *command) {
	m.eventually(func() string {
		if nap, found := findNap(c); found && nap.Signal(unix.SIGKILL) {
			return ""
		}
		return c.text + " has no sleep"
	})
}
