// Package shell is the engine: calls, sessions and jobs. It knows no transport.
package shell

import (
	"context"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"

	"shellhelper/internal/audit"
	"shellhelper/internal/capture"
	"shellhelper/internal/explain"
	"shellhelper/internal/keeper"
	"shellhelper/internal/policy"
	"shellhelper/schema"
	"shellhelper/validate"
)

const (
	// Version must equal the Python package's, whose client checks it.
	Version = "0.1.0"
	// protocol is the version of docs/spec.
	protocol = 1
)

// An Engine runs tool calls. A program has one, because it owns the program's children.
type Engine struct {
	settings  *policy.Settings
	levers    explain.Levers
	validator *validate.Validator
	pool      *keeper.Pool
	store     *capture.Store
	log       audit.Log
	slots     chan struct{} // one element for each running tree
	shellPath atomic.Pointer[string]
	commands  atomic.Int64
	jobIDs    atomic.Uint32
	root      *session // for calls that name none

	mu       sync.Mutex // guards sessions, which is nil once the engine is closed
	sessions map[string]*session
}

// New starts no process. The caller must Close the engine.
func New(settings *policy.Settings) (*Engine, error) {
	auditLog, err := audit.Open(settings.AuditLog)
	if err != nil {
		return nil, err
	}
	e := &Engine{
		settings: settings, log: auditLog, validator: validate.New(Options(settings)),
		store: capture.NewStore(int64(settings.MaxSpill)), slots: make(chan struct{}, settings.MaxConcurrent),
		levers: explain.Levers{
			Ceiling: settings.MaxTimeout, Unlimited: settings.AllowUnlimited, Jobs: settings.Jobs, JobTime: settings.MaxJobTime,
		},
	}
	e.pool = keeper.NewPool(policy.Duration(settings.KillGrace), e.store.Dir())
	e.jobIDs.Store(rand.Uint32()) // so that an id from an earlier helper names no job of this one
	e.root = e.newSession("", SessionParams{}, place{startDir(), settings.Environment(os.Environ())})
	e.sessions = map[string]*session{"": e.root}
	return e, nil
}

// Close ends every call, job and session at once, and returns when their processes are gone.
func (e *Engine) Close() {
	e.mu.Lock()
	sessions := slices.Collect(maps.Values(e.sessions))
	e.sessions = nil
	e.mu.Unlock()
	for _, s := range sessions {
		s.shut()
	}
	for _, s := range sessions {
		s.summary()
	}
	e.pool.Close()
	e.store.Close()
}

// Options returns what the tool definitions say under settings.
func Options(s *policy.Settings) schema.Options {
	return schema.Options{
		Shell: s.Shell, DefaultTimeout: s.DefaultTimeout, MaxTimeout: s.MaxTimeout, IdleTimeout: s.IdleTimeout,
		Clamp: s.OverMax == "clamp", AllowUnlimited: s.AllowUnlimited, VerbatimArgs: s.ArgsMode == "verbatim",
		IgnoreUnknown: s.UnknownArguments == "ignore", Jobs: s.Jobs, TimeoutsMakeJobs: s.OnTimeout == "background",
	}
}

// Tools returns the tool definitions that a session's model should see.
func (e *Engine) Tools(format, sessionID string) ([]map[string]any, *Reply) {
	s := e.session(sessionID)
	if s == nil {
		return nil, new(unknownSession())
	}
	o := Options(e.settings)
	o.DefaultTimeout, o.IdleTimeout, o.Persistent = s.limit(nil).Seconds, s.idle, s.persistent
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
		Running: len(e.slots), Goroutines: runtime.NumGoroutine(), Settings: e.settings.Values(),
	}
}

// A Listener is shown output as it comes, one piece at a time, and must not keep it. While it runs, that output is not read.
type Listener func(stream string, data []byte)

// A Request is a call of one of the tools.
type Request struct {
	Tool      string
	Arguments []byte // as the model sent them
	Session   string
	Output    Listener // may be nil; never called after the reply
}

// Admit gives a request its place in its session, without waiting. The function that it returns
// makes the call, and must be run once.
func (e *Engine) Admit(req Request) func(context.Context) Reply {
	t := e.session(req.Session).admit(req.Tool)
	return func(ctx context.Context) (reply Reply) {
		if t == nil {
			e.log.Refusal(req.Tool, "session", explain.UnknownSession, req.Arguments)
			return unknownSession()
		}
		defer t.leave(&reply)
		defer func() {
			if reason := recover(); reason != nil {
				log.Printf("panic in a call: %v\n%s", reason, debug.Stack())
				reply = Reply{Code: CodeBug, Text: explain.Bug(reason)}
			}
		}()
		if req.Tool == schema.ShellJob {
			return e.callJob(ctx, t, req)
		}
		return e.callShell(ctx, t, req)
	}
}
