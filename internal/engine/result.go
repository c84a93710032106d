package engine

import (
	"shellhelper/internal/explain"
	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/session"
)

// A Failure is why a request is answered with an error. The zero value is none.
type Failure int

// The failures, which each front has its own way to say.
const (
	Refused Failure = iota + 1
	NotStarted
	Stopped
	Cancelled
	BadFile
	Bug
)

// A Result is the answer to a tool call, in the form that docs/spec/protocol.md gives.
type Result struct {
	Text           string        `json:"text"`
	Stdout         string        `json:"stdout"`
	Stderr         string        `json:"stderr"`
	ExitCode       *int          `json:"exit_code"`
	Signal         *string       `json:"signal"`
	Cause          outcome.Cause `json:"cause"`
	Duration       float64       `json:"duration"`
	Timeout        *float64      `json:"timeout"`
	TimeoutSource  string        `json:"timeout_source"`
	TimeoutClamped bool          `json:"timeout_clamped"`
	Truncated      bool          `json:"truncated"`
	StdoutBytes    int64         `json:"stdout_bytes"`
	StderrBytes    int64         `json:"stderr_bytes"`

	SuggestedTimeout     float64           `json:"suggested_timeout,omitempty"`
	DroppedBytes         int64             `json:"dropped_bytes,omitempty"`
	StdoutFile           string            `json:"stdout_file,omitempty"`
	StderrFile           string            `json:"stderr_file,omitempty"`
	Processes            []outcome.Process `json:"processes,omitempty"`
	Survivors            []outcome.Process `json:"survivors,omitempty"`
	Job                  string            `json:"job,omitempty"`
	Jobs                 []jobSummary      `json:"jobs,omitzero"`
	DroppedNotifications int               `json:"dropped_notifications,omitempty"`
	Verdict              outcome.Verdict   `json:"verdict,omitempty"`
	Matched              *bool             `json:"matched,omitempty"`
	Notes                []string          `json:"notes,omitempty"`
	ReturnCode           *int              `json:"return_code,omitempty"`
	StdoutRaw            []byte            `json:"stdout_raw,omitzero"`
	StderrRaw            []byte            `json:"stderr_raw,omitzero"`
	Changes              *outcome.Changes  `json:"changes,omitempty"`
	session.Handover

	// CallNotes leave out the notes on how Text shows the output, for a front that has shown that itself.
	CallNotes []string `json:"-"`
}

type jobSummary struct {
	Job      string        `json:"job"`
	Command  string        `json:"command"`
	Cause    outcome.Cause `json:"cause"`
	ExitCode *int          `json:"exit_code"`
	Duration float64       `json:"duration"`
}

// A Reply is how a call is answered: with a result if Failure is 0, and otherwise with an error.
type Reply struct {
	Failure Failure
	Text    string  // for the model
	Result  *Result // nil if nothing ran
	Detail  any     // an error's data where there is no Result; may be nil
}

func refused(argument, message string) Reply {
	return Reply{Failure: Refused, Text: message, Detail: map[string]string{"argument": argument}}
}

// noSession answers a request whose session is not open. None is while the helper stops, and a new helper may run it.
func (e *Engine) noSession() Reply {
	if e.stopping.Load() {
		return Reply{Failure: NotStarted, Text: explain.Stopping, Detail: map[string]bool{"stopping": true}}
	}
	return refused("session", explain.UnknownSession)
}

func notStarted(message string) Reply { return Reply{Failure: NotStarted, Text: message} }

// failureFor gives the failure of a call that was stopped.
func failureFor(cause outcome.Cause) Failure {
	if cause == outcome.Cancelled {
		return Cancelled
	}
	return Stopped
}

func (c *call) reply(failure Failure, o outcome.Outcome, notes []string) Reply {
	r := &Result{
		ExitCode: o.ExitCode, Cause: o.Cause, Duration: o.Duration, ReturnCode: returnCode(o),
		Timeout: o.Limit.Applied(), TimeoutSource: o.Limit.Source, TimeoutClamped: o.Limit.Clamped,
		SuggestedTimeout: explain.Suggestion(o, c.levers),
		Processes:        o.Processes, Survivors: o.Survivors, Job: o.Job, Verdict: o.Diagnosis.Verdict, Changes: o.Changes.IfKnown(),
	}
	if o.Signal != "" {
		r.Signal = &o.Signal
	}
	r.Stdout, r.StdoutRaw, r.StdoutBytes, r.StdoutFile = c.stream(r, o.Stdout)
	r.Stderr, r.StderrRaw, r.StderrBytes, r.StderrFile = c.stream(r, o.Stderr)
	c.addText(r, o, notes)
	return Reply{Failure: failure, Text: r.Text, Result: r}
}

// stream returns the fields of one stream, and counts what is cut of it in r.
func (c *call) stream(r *Result, s outcome.Stream) (text string, raw []byte, size int64, file string) {
	size, dropped := s.Bytes, s.Dropped
	if c.Controls.Raw {
		if raw = []byte{}; s.Exact != nil {
			raw, r.Truncated = s.Exact.Raw, r.Truncated || s.Exact.Dropped > 0
		}
	}
	if text = s.Head; c.Controls.ForProgram && s.Exact != nil {
		text, size, dropped = s.Exact.Text, s.Exact.Bytes, s.Exact.Dropped
	} else if dropped > 0 {
		text += explain.CutMarker(s.Head, dropped) + s.Tail
	}
	if dropped > 0 {
		r.Truncated, r.DroppedBytes, file = true, r.DroppedBytes+dropped, s.File
	}
	return text, raw, size, file
}

// returnCode gives one number for any ending, as a shell and timeout(1) would. It is nil while the command runs.
func returnCode(o outcome.Outcome) *int {
	switch o.Cause {
	case outcome.Timeout, outcome.Idle, outcome.Budget:
		return new(124)
	case outcome.Cancelled, outcome.Crashed, outcome.Resource:
		return new(125)
	case outcome.Signalled:
		return new(128 + keeper.SignalNumber(o.Signal))
	case outcome.Running:
		return nil
	}
	return o.ExitCode
}
