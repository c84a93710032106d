package run

import (
	"errors"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/confine"
	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/policy"
)

const (
	// lookUpTime bounds a look at files on a command's behalf, since their mount may hang.
	lookUpTime = 500 * time.Millisecond
	setUpTime  = 5 * time.Second
	// denialEvidence is how much of each end of a stream is searched for a denial.
	denialEvidence = 4096
	cannotExecute  = 126
)

func newSandbox(s *policy.Settings, private string) (*confine.Sandbox, error) {
	p := confine.Policy{Network: s.Network, Private: private, Guarded: map[string]string{}}
	if s.Sandbox == "workspace" {
		p.Writable = s.Writable
	}
	if p.Hidden = s.Hidden; s.IsDefault("hidden") {
		p.Hidden, p.HiddenIfThere = nil, s.Hidden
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
		m.sandbox, m.err = confine.New(p)
		return m
	})
	if !inTime {
		return nil, errors.New("a disk that holds one of its paths, or TMPDIR, does not answer")
	}
	return m.sandbox, m.err
}

// Sandbox returns nil if there is none.
func (rn *Runner) Sandbox() *confine.Sandbox { return rn.sandbox }

func (r *Run) isConfined() bool {
	return r.runner.sandbox != nil && r.Plan.Escalate == "" && r.Plan.Program == nil
}

func (r *Run) folders() []string { return confine.Folders(r.Plan.Command, r.Plan.Dir) }

// gitState returns nil if it was not looked at, or not in time.
func (r *Run) gitState() confine.GitState {
	if !r.isConfined() {
		return nil
	}
	state, _ := ioqueue.Within(lookUpTime, func() confine.GitState { return r.runner.sandbox.GitState(r.folders()) })
	return state
}

// gitChanges lists the hooks and config files that have changed since the command started.
func (r *Run) gitChanges() []string {
	if r.gitBefore == nil {
		return nil
	}
	return r.gitState().ChangedSince(r.gitBefore)
}

// denial looks in o's output for something that the sandbox did not allow.
func (r *Run) denial(o outcome.Outcome) outcome.Denial {
	if !r.isConfined() {
		return outcome.Denial{}
	}
	streams := []outcome.Stream{o.Stderr}
	// After a success, stdout may be a file that tells of some other error. Where it holds stderr
	// too, it counts if it is short, and one part of the command may have hidden the failure of another.
	hasParts := strings.ContainsAny(r.Plan.Command, ";\n") || strings.Contains(r.Plan.Command, "||")
	if !o.Succeeded() || len(o.Stages) > 0 && slices.Max(o.Stages) > 0 || r.Plan.Merge && hasParts && o.Stdout.Bytes < denialEvidence/4 {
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
	denial, _ := ioqueue.Within(lookUpTime, func() outcome.Denial { return r.runner.sandbox.Denial(evidence, r.folders()) })
	if denial.Kind == outcome.ReadOnlyPath && o.ExitCode != nil && *o.ExitCode == cannotExecute { // Nothing was to be written.
		return outcome.Denial{}
	}
	return denial
}
