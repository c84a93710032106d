// Package audit writes the audit log and sessions' transcripts. docs/spec/files.md has their formats.
package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"reflect"
	"syscall"
	"time"

	"shellhelper/internal/outcome"
)

const (
	formatVersion = 1
	maxRefused    = 2000
)

// A Log appends to the audit log. The zero value records nothing. It is safe for concurrent use.
type Log struct {
	file    *os.File
	session string
}

// Open creates the file if need be. An empty path gives the zero Log.
func Open(path string) (Log, error) {
	if path == "" {
		return Log{}, nil
	}
	// O_NONBLOCK turns a FIFO with no reader into an error, where it would be a hang.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE|syscall.O_NONBLOCK, 0o600)
	if err != nil {
		return Log{}, fmt.Errorf("cannot use audit_log = %q: it must be a file that can be written: %w", path, errors.Unwrap(err))
	}
	// A pipe's reader could hold up every call, and /dev/stdout would mix with the replies.
	if info, err := file.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
		_ = file.Close()
		return Log{}, fmt.Errorf("cannot use audit_log = %q: it must be a file, not a pipe", path)
	}
	return Log{file: file}, nil
}

// For returns a Log that marks its lines with a session.
func (l Log) For(session string) Log { return Log{file: l.file, session: session} }

type fields map[string]any

func (l Log) write(event string, f fields, limit *outcome.Limit) {
	if l.file == nil {
		return
	}
	f["session"] = l.session
	maps.DeleteFunc(f, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() })
	f["version"], f["time"], f["helper"], f["event"] = formatVersion, time.Now().UTC(), os.Getpid(), event
	if limit != nil {
		f["timeout_requested"], f["timeout"] = limit.Requested, limit.Applied()
		f["timeout_source"], f["timeout_clamped"] = limit.Source, limit.Clamped
	}
	if _, err := l.file.Write(line(f)); err != nil {
		log.Printf("cannot add to the audit log: %v", err)
	}
}

// line encodes value on one line, with < > and & left readable.
func line(value any) []byte {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // our records hold only plain values
	return data.Bytes()
}

// SessionStart records that a session was opened.
func (l Log) SessionStart(cwd string, budget *float64, persistent bool, limit outcome.Limit) {
	l.write("session_start", fields{"cwd": cwd, "budget": budget, "persistent": persistent}, &limit)
}

// SessionEnd records that a session was closed.
func (l Log) SessionEnd(cause outcome.Cause, duration float64, transcript string) {
	l.write("session_end", fields{"cause": cause, "duration": duration, "transcript": transcript}, nil)
}

// Refusal records a call that was not let through.
func (l Log) Refusal(tool, argument, message string, arguments []byte) {
	l.write("refusal", fields{
		"tool": tool, "argument": argument, "message": message, "arguments": string(arguments[:min(len(arguments), maxRefused)]),
	}, nil)
}

// CommandStart records a command before it is spawned.
func (l Log) CommandStart(call int64, command, description, cwd string, limit outcome.Limit) {
	l.write("command_start", fields{"call": call, "command": command, "description": description, "cwd": cwd}, &limit)
}

// NotStarted records that a command could not be spawned.
func (l Log) NotStarted(call int64, message string) {
	l.write("command_end", fields{"call": call, "cause": "not_started", "message": message}, nil)
}

// CommandEnd records what a call was told.
func (l Log) CommandEnd(call int64, o outcome.Outcome) { l.end("command_end", call, o) }

// JobEnd records the end of what a call left running.
func (l Log) JobEnd(call int64, o outcome.Outcome) { l.end("job_end", call, o) }

// JobInput records what was written to a job, which may be a shell.
func (l Log) JobInput(call int64, job, input string) {
	l.write("job_input", fields{"call": call, "job": job, "input": input}, nil)
}

// HiddenJobInput records only the length, in bytes, of input that may be a passphrase.
func (l Log) HiddenJobInput(call int64, job string, length int) {
	l.write("job_input", fields{"call": call, "job": job, "input_bytes": length}, nil)
}

func (l Log) end(event string, call int64, o outcome.Outcome) {
	l.write(event, fields{
		"call": call, "cause": o.Cause, "exit_code": o.ExitCode, "signal": o.Signal, "duration": o.Duration, "job": o.Job,
		"killed": named(o.Killed), "sigkill": o.Forced, "survivors": named(o.Survivors),
	}, &o.Limit)
}

// named leaves out the processes' arguments, which may hold expanded variables.
func named(processes []outcome.Process) (list []fields) {
	for _, p := range processes {
		list = append(list, fields{"pid": p.PID, "name": p.Name})
	}
	return list
}
