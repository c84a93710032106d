package engine

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/changes"
	"shellhelper/internal/confine"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/session"
)

const (
	// lookUpTime bounds a look at files on a command's behalf, since their mount may hang.
	lookUpTime = 500 * time.Millisecond
	setUpTime  = 5 * time.Second
	// denialEvidence is how much of each end of a stream is searched for a denial.
	denialEvidence = 4096
	cannotExecute  = 126
)

// makeSandbox makes the rules that the settings call for, if any.
func (e *Engine) makeSandbox() error {
	s := e.settings
	if s.Sandbox == policy.NoSandbox {
		return nil
	}
	p := confine.Policy{
		Workspace: e.unconfined.Dir, Hidden: s.Listed("hidden"), HiddenIfThere: s.Hidden, Guarded: map[string]string{},
		Network: string(s.Network), Private: e.scratch.Dir(), Store: changes.Home(),
	}
	if s.Sandbox == policy.Workspace {
		p.Writable = s.Writable
	}
	for what, path := range map[string]string{"the config file": s.Config, "the audit log": s.AuditLog} {
		if path != "" {
			p.Guarded[path] = what
		}
	}
	type made struct {
		sandbox *confine.Sandbox
		err     error
	}
	m, inTime := ioqueue.Within(setUpTime, func() (m made) {
		if s.TrackChanges { // A confined undo reaches the store through a socket.
			p.Reachable = slices.DeleteFunc([]string{changes.MakeSocketFolder()}, func(dir string) bool { return dir == "" })
		}
		m.sandbox, m.err = confine.New(p)
		return m
	})
	if !inTime {
		return errors.New("a disk that holds one of its paths, or TMPDIR, does not answer")
	}
	e.sandbox = m.sandbox
	return m.err
}

// enterSandbox makes every later command start inside it.
func (e *Engine) enterSandbox(ctx context.Context) error {
	e.levers.Writable = e.sandbox.Writable()
	e.sessions.StartFrom(session.Place{Dir: e.unconfined.Dir, Env: e.sandbox.Environment(e.unconfined.Env)})
	return e.pool.EnterSandbox(ctx)
}

// Sandbox returns nil if there is none.
func (e *Engine) Sandbox() *confine.Sandbox { return e.sandbox }

func (e *Engine) confines(p run.Plan) bool { return e.sandbox != nil && p.Escalate == "" }

// watchGit makes a confined command's outcome list the hooks and config files that have changed since now.
func (e *Engine) watchGit(p *run.Plan) {
	if !e.confines(*p) {
		return
	}
	folders := confine.Folders(p.Command, p.Dir)
	look := func() confine.GitState { // It returns nil if that takes too long.
		state, _ := ioqueue.Within(lookUpTime, func() confine.GitState { return e.sandbox.GitState(folders) })
		return state
	}
	before := look()
	if before == nil {
		return
	}
	p.Effects = append(p.Effects, func(o *outcome.Outcome, ended bool) {
		now := look()
		for _, path := range now.ChangedSince(before) {
			// A job is not blamed at its end for what the reply to some call has already named.
			if !ended || o.Job == "" {
				e.gitNamed.Store(path, now[path])
			} else if named, _ := e.gitNamed.Load(path); named == now[path] {
				continue
			}
			o.GitChanges = append(o.GitChanges, path)
		}
	})
}

// denial finds something that the sandbox did not allow r, for which o holds the output.
func (c *call) denial(r *run.Run, o outcome.Outcome) outcome.Denial {
	p, witness := r.Plan, r.Witness()
	if witness == nil {
		return outcome.Denial{}
	}
	stageFailed := len(o.Stages) > 0 && slices.Max(o.Stages) > 0
	failed := stageFailed || o.ExitCode != nil && *o.ExitCode != 0 || o.Cause == outcome.Signalled
	streams := []outcome.Stream{o.Stderr}
	// After a success, stdout may be a file that tells of some other error. Where it holds stderr
	// too, it counts if it is short, and one part of the command may have hidden the failure of another.
	hasParts := strings.ContainsAny(p.Command, ";\n") || strings.Contains(p.Command, "||")
	if !o.Succeeded() || stageFailed || p.Merge && hasParts && o.Stdout.Bytes < denialEvidence/4 {
		streams = append(streams, o.Stdout)
	}
	var evidence string
	for _, s := range streams {
		text := s.Head + s.Tail
		if len(text) > 2*denialEvidence {
			text = text[:denialEvidence] + "\n" + text[len(text)-denialEvidence:]
		}
		evidence += text + "\n"
	}
	denial, _ := ioqueue.Within(lookUpTime, func() outcome.Denial { return witness.Denial(evidence, confine.Folders(p.Command, p.Dir), failed) })
	// With that code, it was denied running the file, and not writing to it.
	notRun := o.ExitCode != nil && *o.ExitCode == cannotExecute && (denial.Kind == outcome.ReadOnlyPath || denial.Kind == outcome.Unclear)
	if notRun || denial.Kind == outcome.Unclear && c.session.ToldOfSandbox.Swap(true) {
		return outcome.Denial{}
	}
	return denial
}
