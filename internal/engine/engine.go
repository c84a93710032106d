// Package engine takes each call through its steps, and knows no transport.
package engine

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/confine"
	"shellhelper/internal/explain"
	"shellhelper/internal/platform"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
	"shellhelper/internal/session"
	"shellhelper/schema"
	"shellhelper/validate"
)

const (
	// Version must equal the Python package's.
	Version = "0.2.0"
	// protocol changes only if a client could break. A version of docs/spec that only adds leaves it alone.
	protocol = 1
)

// spareTime is how long a keeper waits for another command. The model test shortens it.
var spareTime = 5 * time.Second

// An Engine runs tool calls. A program has one, because it owns the program's children.
type Engine struct {
	settings   *policy.Settings
	levers     explain.Levers
	validator  *validate.Validator
	log        audit.Log
	runner     *run.Runner
	sessions   *session.Table
	inherited  secret.Set    // what redact finds in the helper's own variables, withheld ones too
	unconfined session.Place // what an escalated command starts with
	withheld   []string
	clean      atomic.Bool
	commands   atomic.Int64
	jobIDs     atomic.Uint32
}

// New starts no process, unless there is a sandbox or an init_script, whose start ctx can end. The caller must Close the engine.
func New(ctx context.Context, settings *policy.Settings) (*Engine, error) {
	log, err := audit.Open(settings.AuditLog)
	if err != nil {
		return nil, err
	}
	runner, err := run.NewRunner(ctx, settings, spareTime)
	if err != nil {
		return nil, err
	}
	options := Options(settings)
	e := &Engine{
		settings: settings, log: log, validator: validate.New(options),
		runner: runner, sessions: session.NewTable(settings, log),
		withheld: settings.Withheld(os.Environ()), inherited: secret.Find(settings.Redact, os.Environ()),
		levers: explain.Levers{
			Ceiling: settings.MaxTimeout, Unlimited: settings.AllowUnlimited, Jobs: settings.Jobs, JobTime: settings.MaxJobTime,
			MaxConcurrent: settings.MaxConcurrent, Escalate: options.Escalate,
			PowerShell: options.Language != string(script.POSIX), NoTerminal: options.NoTerminal,
		},
	}
	e.jobIDs.Store(rand.Uint32()) // An id from an earlier helper must name no job of this one.
	e.unconfined = e.sessions.Find("").State.Place()
	if sandbox := runner.Sandbox(); sandbox != nil {
		e.levers.Writable = sandbox.Writable()
		e.sessions.StartFrom(session.Place{Dir: e.unconfined.Dir, Env: sandbox.Environment(e.unconfined.Env)})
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
	return e, nil
}

// Close ends every call, job and session at once, and returns when their processes are gone.
func (e *Engine) Close() {
	e.sessions.CloseAll(e.settings.KeepJobs && e.clean.Load())
	e.runner.Close()
}

// Sandbox returns nil if there is none.
func (e *Engine) Sandbox() *confine.Sandbox { return e.runner.Sandbox() }

// secrets returns what is masked for a command that starts in place.
func (e *Engine) secrets(place session.Place) secret.Set {
	if len(e.settings.Redact) == 0 {
		return nil
	}
	return secret.Find(e.settings.Redact, place.Environ("", nil)).With(e.inherited)
}

// MarkClean notes that the host is closing on purpose, and has not died. Only then does keep_jobs apply.
func (e *Engine) MarkClean() { e.clean.Store(true) }

// Options returns what the tool definitions say under settings.
func Options(s *policy.Settings) schema.Options {
	language, title := script.Describe(s.Shell)
	return schema.Options{
		Language: string(language), NoTerminal: !platform.HasTerminals,
		Shell: cmp.Or(title, s.Shell), DefaultTimeout: s.DefaultTimeout, MaxTimeout: s.MaxTimeout, IdleTimeout: s.IdleTimeout,
		Clamp: s.OverMax == "clamp", AllowUnlimited: s.AllowUnlimited, VerbatimArgs: s.ArgsMode == "verbatim",
		IgnoreUnknown: s.UnknownArguments == "ignore", Jobs: s.Jobs, TimeoutsMakeJobs: s.OnTimeout == "background",
		StallsMakeJobs: s.OnStall == "background" && s.Jobs, Xterm: s.Terminal == "xterm",
		Persistent: s.Persistent, KeepsAll: s.KeepState == "all", Escalate: s.Approve && s.Sandbox != "off",
	}
}

// Tools returns the tool definitions that a session's model should see.
func (e *Engine) Tools(format, sessionID string) ([]map[string]any, *Reply) {
	s := e.sessions.Find(sessionID)
	if s == nil {
		return nil, new(unknownSession())
	}
	o := Options(e.settings)
	o.DefaultTimeout, o.IdleTimeout, o.Persistent = s.Limits.For(nil).Seconds, s.Limits.Idle, s.State.Persistent
	if s.Terms.NoJobs {
		o.Jobs, o.TimeoutsMakeJobs, o.StallsMakeJobs = false, false, false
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
		Version: Version, Protocol: protocol, Go: runtime.Version(), PID: os.Getpid(), Containment: e.runner.Containment(),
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
