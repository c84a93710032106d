//go:build linux

package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/script"
	"shellhelper/schema"
)

type arguments = map[string]any

type modelSession struct {
	id         string
	persistent bool
	budgetEnd  time.Time // no later than the real one; zero without a budget
	closing    atomic.Bool
	endingJobs atomic.Int32 // jobs that tasks have left to the session's end

	saved     string     // the folder and variable that the first unchecked command should see
	late      []string   // what it may see instead, if a job's end was reported before it started
	unchecked []*command // in the order of their admission
}

func (s *modelSession) mayHaveEnded() bool {
	return s.closing.Load() || !s.budgetEnd.IsZero() && time.Now().After(s.budgetEnd)
}

// A pending is a call that has been admitted.
type pending struct {
	session  *modelSession
	text     string
	cancel   context.CancelFunc
	answered chan struct{}
	reply    Reply // set before answered is closed
}

func (p *pending) isAnswered() bool {
	select {
	case <-p.answered:
		return true
	default:
		return false
	}
}

// A command is a call of the shell tool. It first records the state that it finds, and then changes that.
type command struct {
	*pending
	seenFile   string
	leaves     string // its state, in the form of modelSession.saved
	nap        string // the argument of its sleep, which tells its processes from others
	background bool
	leftover   bool
	racesClock bool // it exits by itself, perhaps just after it has become a job
}

// admit may be used by any goroutine.
func (m *model) admit(s *modelSession, tool, text string, args arguments) *pending {
	raw, _ := json.Marshal(args)
	ctx, cancel := context.WithCancel(context.Background())
	p := &pending{session: s, text: text, cancel: cancel, answered: make(chan struct{})}
	answer := m.engine.Admit(Request{Tool: tool, Arguments: raw, Session: s.id, Output: func(string, []byte) {
		if p.isAnswered() {
			m.Errorf("%s: output came after the reply", p.text)
		}
	}})
	go func() {
		defer close(p.answered)
		p.reply = answer(ctx)
		m.noteFiles(p.reply.Result)
	}()
	return p
}

// start admits a command. In body, NAP stands for a sleep that outlasts the engine.
func (m *model) start(s *modelSession, body string, args arguments) *command {
	m.commands++
	n, folder := strconv.Itoa(m.commands), filepath.Join(m.dir, strconv.Itoa(m.commands%3))
	c := &command{
		seenFile: filepath.Join(m.dir, "seen", n), leaves: folder + " " + n + "\n", nap: "300." + n, background: args["background"] == true,
	}
	if !c.background {
		delete(args, "background") // Without jobs, there is no such argument.
	}
	text := fmt.Sprintf("the command %s (%s) with %v", n, body, args)
	args["command"] = fmt.Sprintf(`echo "$PWD $MODEL_VALUE" >>%s; cd %s; export MODEL_VALUE=%s; %s`,
		script.Quote(c.seenFile), script.Quote(folder), n, strings.ReplaceAll(body, "NAP", "sleep "+c.nap))
	c.pending = m.admit(s, schema.Shell, text, args)
	s.unchecked = append(s.unchecked, c)
	return c
}

func (m *model) act(s *modelSession, action, job string, args arguments) *pending {
	if args["action"] = action; job != "" {
		args["job"] = job
	}
	return m.admit(s, schema.ShellJob, fmt.Sprint(args), args)
}

// The kinds of reply that have no cause.
const (
	failedStart outcome.Cause = "not started"
	refusal     outcome.Cause = "refused"
)

func kindOf(r Reply) outcome.Cause {
	switch {
	case r.Result != nil:
		return r.Result.Cause
	case r.Failure == NotStarted:
		return failedStart
	case r.Failure == Refused:
		return refusal
	}
	return outcome.Cause(fmt.Sprint("error ", r.Failure))
}

// expect waits for a reply of one of the kinds, and returns its result. It returns nil if there is
// none, or if the end of the session may have cut the call short.
func (m *model) expect(p *pending, kinds ...outcome.Cause) *Result {
	m.Helper()
	select {
	case <-p.answered:
	case <-time.After(patience):
		m.Errorf("%s has no answer", p.text)
		return nil
	}
	ended := p.session.mayHaveEnded()
	if ended {
		kinds = append(kinds, outcome.Cancelled, outcome.Budget, failedStart, refusal)
	}
	if m.isHeldBack(p) {
		return nil // checkState sees to it that such a call has not run.
	}
	if kind := kindOf(p.reply); !slices.Contains(kinds, kind) {
		m.Errorf("%s is answered as %q, want one of %q: %s", p.text, kind, kinds, p.reply.Text)
		return nil
	}
	if ended {
		return nil
	}
	return p.reply.Result
}

// isHeldBack reports whether an answered call was refused because the clock answered one ahead of it.
func (m *model) isHeldBack(p *pending) bool {
	return p.reply.Text == explain.HeldBack && p.session.persistent && m.answersByClock()
}

// finish follows a command that may become a job, and checks that its tree is gone in the end.
func (m *model) finish(c *command, action string, kinds ...outcome.Cause) {
	m.Helper()
	m.expect(c.pending, kinds...)
	if !c.isAnswered() {
		return
	}
	if r := c.reply.Result; r != nil && r.Job != "" {
		m.expect(m.act(c.session, action, r.Job, arguments{}), outcome.Exited, outcome.Cancelled, outcome.Timeout)
		if c.session.mayHaveEnded() {
			c.session.endingJobs.Add(1) // The action may have been turned away.
			return
		}
	}
	m.checkGone(c)
}

// hold starts a command whose tree goes on until a later step ends it. It returns once its sleep runs.
func (m *model) hold(s *modelSession, body string, args arguments) *command {
	c := m.start(s, body, args)
	m.eventually(func() string {
		if c.isAnswered() && m.isHeldBack(c.pending) {
			c = m.start(s, body, args) // That is what the text asks for.
		}
		if _, found := findNap(c); found || s.mayHaveEnded() {
			return ""
		}
		if c.isAnswered() {
			return fmt.Sprintf("%s does not run: %s", c.text, c.reply.Text)
		}
		return c.text + " does not start"
	})
	m.held = append(m.held, c)
	return c
}

// job returns the id of a held command, or "" if it is no job.
func (c *command) job() string {
	if c.isAnswered() && c.reply.Result != nil {
		return c.reply.Result.Job
	}
	return ""
}

// forget is for a held command that a step has ended, or whose session is ending.
func (m *model) forget(c *command) {
	if c.session.mayHaveEnded() {
		return // The close of its session does that.
	}
	m.held = slices.DeleteFunc(m.held, func(other *command) bool { return other == c })
	if c.leftover && !m.settings.Jobs {
		m.settle() // No reply tells when such a tree is gone.
	}
	m.checkGone(c)
}

func (m *model) openSession(p SessionParams) *modelSession {
	s := &modelSession{persistent: p.Persistent, saved: m.dir + " none\n"}
	if p.Budget != nil {
		s.budgetEnd = time.Now().Add(time.Duration(*p.Budget * float64(time.Second)))
	}
	opened, refused := m.engine.OpenSession(p)
	if refused != nil {
		m.Fatal(refused.Text)
	}
	s.id, m.sessions = opened.Session, append(m.sessions, s)
	return s
}

func (m *model) closeSession(s *modelSession) {
	s.closing.Store(true)
	if _, refused := m.engine.CloseSession(s.id)(); refused != nil {
		m.Fatal(refused.Text)
	}
	for _, c := range slices.Concat(m.held, s.unchecked) {
		if c.session == s {
			m.checkGone(c)
			m.expect(c.pending, outcome.Exited, outcome.Running, outcome.Timeout, outcome.Crashed)
		}
	}
	m.checkState(s)
	m.held = slices.DeleteFunc(m.held, func(c *command) bool { return c.session == s })
	m.sessions = slices.DeleteFunc(m.sessions, func(other *modelSession) bool { return other == s })
	if late := m.engine.Admit(Request{Tool: schema.Shell, Session: s.id})(m.Context()); late.Text != m.engine.noSession().Text {
		m.Errorf("a closed session answers: %s", late.Text)
	}
}
