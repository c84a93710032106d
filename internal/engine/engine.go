// Package engine takes each call through its steps, and knows no transport.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/confine"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/platform"
	"shellhelper/internal/policy"
	"shellhelper/internal/proc"
	"shellhelper/internal/run"
	"shellhelper/internal/scratch"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
	"shellhelper/internal/session"
	"shellhelper/internal/tree"
	"shellhelper/schema"
	"shellhelper/validate"
)

const (
	// Version must equal the Python package's.
	Version = "0.3.0"
	// protocol changes only if a client could break. A version of docs/spec that only adds leaves it alone.
	protocol = 1
)

// spareTime is how long a keeper waits for another command. The model test shortens it.
var spareTime = 5 * time.Second

// An Engine runs tool calls. A program has one, because it owns the program's children.
type Engine struct {
	settings        *policy.Settings
	levers          explain.Levers
	validator       *validate.Validator
	log             audit.Log
	scratch         *scratch.Folder
	saved           *output.Store
	sandbox         *confine.Sandbox // nil if there is none
	tracking        *tracking        // nil unless changes are tracked
	pool            *tree.Pool
	runner          *run.Runner
	sessions        *session.Table
	secretRules     *secret.Rules // nil if nothing is masked
	inherited       secret.Set    // what redact finds in the helper's own variables, withheld ones too
	unconfined      session.Place // what an escalated command starts with
	withheld        []string
	clean, stopping atomic.Bool
	gitNamed        sync.Map // the state of each hook or config file of git when a reply last named it
	commands        atomic.Int64
	jobIDs          atomic.Uint32
}

// New starts no process, unless there is a sandbox or an init_script, whose start ctx can end. The caller must Close the engine.
func New(ctx context.Context, settings *policy.Settings) (*Engine, error) {
	log, err := audit.Open(settings.AuditLog)
	if err != nil {
		return nil, err
	}
	if settings.MaxMemory > 0 && !proc.ShowsMemory {
		return nil, errors.New("cannot use max_memory: it needs Linux")
	}
	if settings.Cwd != "" {
		if failure := session.CheckFolder(settings.Cwd); failure != nil {
			return nil, fmt.Errorf("cannot use cwd = %q: it must be a folder that can be entered: %s", settings.Cwd, cmp.Or(failure.Reason, "it gives no answer"))
		}
	}
	options := Options(settings)
	rules := secret.NewRules(settings.Redact, settings.Listed("redact"))
	e := &Engine{
		settings: settings, log: log, validator: validate.New(options),
		scratch: scratch.New(), sessions: session.NewTable(settings, log),
		withheld: settings.Withheld(os.Environ()), secretRules: rules, inherited: rules.Find(secret.Entries(os.Environ())),
		levers: explain.Levers{
			Ceiling: settings.MaxTimeout, Unlimited: settings.AllowUnlimited, Jobs: settings.Jobs, JobTime: settings.MaxJobTime,
			MaxConcurrent: settings.MaxConcurrent, Escalate: options.Escalate,
			PowerShell: options.Language != string(script.POSIX), NoTerminal: options.NoTerminal,
		},
	}
	e.jobIDs.Store(rand.Uint32()) // An id from an earlier helper must name no job of this one.
	e.unconfined = e.sessions.Find("").State.Place()
	err = e.makeSandbox()
	e.pool = tree.NewPool(tree.Options{Grace: policy.Duration(settings.KillGrace), SpareTime: spareTime, Scratch: e.scratch, Sandbox: e.sandbox})
	e.saved = output.NewStore(e.scratch, int64(settings.MaxSpill))
	e.runner = run.NewRunner(e.pool, e.saved, settings.Shell, settings.MaxConcurrent)
	if err == nil && e.sandbox != nil {
		err = e.enterSandbox(ctx)
	}
	if err != nil {
		e.Close()
		return nil, fmt.Errorf("cannot use sandbox = %q: %w", settings.Sandbox, err)
	}
	if settings.InitScript != "" {
		root := e.sessions.Find("")
		start, err := e.sourceInitScript(ctx, root.State.Place(), root)
		if err != nil {
			e.Close()
			return nil, fmt.Errorf("cannot use init_script = %q: %w", settings.InitScript, err)
		}
		e.sessions.StartFrom(start)
	}
	e.tracking = newTracking(settings)
	e.tracking.open(e.sessions.Find(""))
	return e, nil
}

// Close ends every call, job and session at once, and returns when their processes are gone.
func (e *Engine) Close() {
	e.stopping.Store(true)
	e.sessions.CloseAll(e.settings.KeepJobs && e.clean.Load())
	e.pool.Close()
	e.saved.Close()
	e.tracking.close()
	if !e.sandbox.HasHeir() {
		e.scratch.Close()
	}
}

func (e *Engine) newJob() string { return fmt.Sprintf("job-%06x", e.jobIDs.Add(1)&0xffffff) }

// runOwn runs a plan of the helper's own in s, until its shell has exited. If the run goes on, s must adopt it.
func (e *Engine) runOwn(ctx context.Context, s *session.Session, plan run.Plan) (*run.Run, outcome.Outcome, *outcome.StartError) {
	ctx, release := s.Bound(ctx)
	defer release()
	r, _, failure := e.runner.Start(ctx, plan, nil)
	if failure != nil {
		return nil, outcome.Outcome{}, failure
	}
	o, _ := r.Attend(ctx, e.newJob)
	return r, r.Output.AddTo(o), nil
}

// MarkClean notes that the host is closing on purpose, and has not died. Only then does keep_jobs apply.
func (e *Engine) MarkClean() { e.clean.Store(true) }

// Options returns what the tool definitions say under settings.
func Options(s *policy.Settings) schema.Options {
	language, title := script.Describe(s.Shell)
	return schema.Options{
		Language: string(language), NoTerminal: !platform.HasTerminals,
		Shell: cmp.Or(title, s.Shell), DefaultTimeout: s.DefaultTimeout, MaxTimeout: s.MaxTimeout, IdleTimeout: s.IdleTimeout,
		Clamp: s.OverMax == policy.ClampOverMax, AllowUnlimited: s.AllowUnlimited, VerbatimArgs: s.ArgsMode == policy.VerbatimArgs,
		IgnoreUnknown: s.UnknownArguments == policy.IgnoreUnknown, Jobs: s.Jobs, TimeoutsMakeJobs: s.OnTimeout == policy.BackgroundOnTimeout,
		ExtendsWork: s.OnTimeout == policy.ExtendOnTimeout && s.Jobs, StallsMakeJobs: s.OnStall == policy.BackgroundOnStall && s.Jobs, Xterm: s.Terminal == policy.Xterm,
		Persistent: s.Persistent, KeepsAll: s.KeepState == policy.KeepAll, Escalate: s.Approve && s.Sandbox != policy.NoSandbox,
	}
}

// Tools returns the tool definitions that a session's model should see.
func (e *Engine) Tools(format, sessionID string) ([]map[string]any, *Reply) {
	s := e.sessions.Find(sessionID)
	if s == nil {
		return nil, new(e.noSession())
	}
	o := Options(e.settings)
	o.DefaultTimeout, o.IdleTimeout, o.Persistent = s.Limits.For(nil).Seconds, s.Limits.Idle, s.State.Persistent
	if s.Terms.NoJobs {
		o.Jobs, o.TimeoutsMakeJobs, o.StallsMakeJobs, o.ExtendsWork = false, false, false, false
	}
	tools, err := schema.Export(format, o)
	if err != nil {
		return nil, new(refused("format", err.Error()))
	}
	return tools, nil
}

// Info is the result of the info method.
type Info struct {
	Version     string         `json:"version"`
	Protocol    int            `json:"protocol"`
	Go          string         `json:"go"`
	PID         int            `json:"pid"`
	Containment string         `json:"containment"`
	Running     int            `json:"running"`
	Goroutines  int            `json:"goroutines"`
	Settings    map[string]any `json:"settings"`
}

// Info never waits.
func (e *Engine) Info() Info {
	return Info{
		Version: Version, Protocol: protocol, Go: runtime.Version(), PID: os.Getpid(), Containment: e.pool.Containment(),
		Running: e.runner.Running(), Goroutines: runtime.NumGoroutine(), Settings: e.settings.Values(),
	}
}

// MarkCleanUnlessEnded is for a front whose input has ended. A host that has died also stops
// reading, which ends ctx a moment later.
func (e *Engine) MarkCleanUnlessEnded(ctx context.Context) {
	const moment = 200 * time.Millisecond
	if !e.settings.KeepJobs {
		return
	}
	select {
	case <-ctx.Done():
	case <-time.After(moment):
		e.MarkClean()
	}
}
