// Package audit writes the audit log and sessions' transcripts. docs/spec/files.md has their formats.
package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"log"
	"maps"
	"os"
	"reflect"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
	"shellhelper/internal/secret"
)

const (
	formatVersion = 1
	maxRefused    = 2000
	flushWait     = time.Second
)

// logQueue orders the lines, and holds them while the disk does not answer.
var logQueue = ioqueue.Queue{Limit: 16 << 20}

// A Log appends to the audit log. The zero value records nothing. It is safe for concurrent use.
// Its methods return once the line is written, or the disk has stalled. They report a failure on stderr.
type Log struct {
	file    *logFile
	session string
	secrets secret.Set
}

// Open creates the file if need be. An empty path gives the zero Log. A disk that does not answer is no error.
func Open(path string) (Log, error) {
	if path == "" {
		return Log{}, nil
	}
	file := &logFile{path: path}
	if err := logQueue.Do(0, file.open); err != nil && !errors.Is(err, ioqueue.ErrStalled) {
		return Log{}, err
	}
	return Log{file: file}, nil
}

// Flush gives a slow disk a short time to take the lines that still wait. Call it before the program exits.
func Flush() {
	if !logQueue.Flush(flushWait) {
		log.Printf("%d bytes of the audit log are lost: %v", logQueue.Size(), ioqueue.ErrStalled)
	}
}

// For returns a Log that marks its lines with a session.
func (l Log) For(session string) Log { return Log{file: l.file, session: session} }

// Masking returns a Log that keeps secrets out of its lines.
func (l Log) Masking(secrets secret.Set) Log {
	l.secrets = secrets
	return l
}

type fields map[string]any

// write returns nil only if the line is in the file, or there is no log. It has reported any error.
func (l Log) write(event string, f fields, limit *outcome.Limit) error {
	if l.file == nil {
		return nil
	}
	for name, value := range f {
		if text, isText := value.(string); isText {
			f[name] = l.secrets.Mask(text)
		}
	}
	f["session"] = l.session
	maps.DeleteFunc(f, func(_ string, value any) bool { return reflect.ValueOf(value).IsZero() })
	f["version"], f["time"], f["helper"], f["event"] = formatVersion, time.Now().UTC(), os.Getpid(), event
	if limit != nil {
		f["timeout_requested"], f["timeout"] = limit.Requested, limit.Applied()
		f["timeout_source"], f["timeout_clamped"] = limit.Source, limit.Clamped
	}
	data := line(f)
	err := logQueue.Do(len(data), func() error {
		err := l.file.append(data)
		if err != nil { // reported here, since the caller may have stopped waiting
			log.Printf("cannot add to the audit log: %v", err)
		}
		return err
	})
	switch {
	case errors.Is(err, ioqueue.ErrStalled):
		log.Printf("a line of the audit log has to wait: %v", err)
	case errors.Is(err, ioqueue.ErrFull):
		log.Printf("cannot add to the audit log: %v", err)
	}
	return err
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
	_ = l.write("session_start", fields{"cwd": cwd, "budget": budget, "persistent": persistent}, &limit)
}

// SessionEnd records that a session was closed.
func (l Log) SessionEnd(cause outcome.Cause, duration float64, transcript string) {
	_ = l.write("session_end", fields{"cause": cause, "duration": duration, "transcript": transcript}, nil)
}

// Refusal records a call that was not let through.
func (l Log) Refusal(tool, argument, message string, arguments []byte) {
	arguments = []byte(l.secrets.Mask(string(arguments))) // This comes before the cut, which could halve a secret.
	_ = l.write("refusal", fields{
		"tool": tool, "argument": argument, "message": message, "arguments": string(arguments[:min(len(arguments), maxRefused)]),
	}, nil)
}

// CommandStart records a command before it is spawned.
func (l Log) CommandStart(call int64, command, description, cwd string, limit outcome.Limit) error {
	return l.write("command_start", fields{"call": call, "command": command, "description": description, "cwd": cwd}, &limit)
}

// Approval records the approver's decision on a command, or on a write to its job.
func (l Log) Approval(call int64, tool, command, cwd, escalate string, approved bool, reason string) {
	_ = l.write("approval", fields{
		"call": call, "tool": tool, "command": command, "cwd": cwd, "escalate": escalate, "approved": &approved, "reason": reason,
	}, nil)
}

// NotStarted records that a command could not be spawned.
func (l Log) NotStarted(call int64, message string) {
	_ = l.write("command_end", fields{"call": call, "cause": "not_started", "message": message}, nil)
}

// CommandEnd records what a call was told.
func (l Log) CommandEnd(call int64, o outcome.Outcome) { l.end("command_end", call, o) }

// JobEnd records the end of what a call left running.
// One that goes on after the helper is recorded as kept.
func (l Log) JobEnd(call int64, o outcome.Outcome) {
	if o.Cause == outcome.Running {
		l.end("job_kept", call, o)
		return
	}
	l.end("job_end", call, o)
}

// File records that the host is about to read or write a file.
func (l Log) File(write bool, path string) error {
	return l.write(map[bool]string{false: "file_read", true: "file_write"}[write], fields{"path": path}, nil)
}

// JobInput records what was written to a job, which may be a shell.
func (l Log) JobInput(call int64, job, input string) error {
	return l.write("job_input", fields{"call": call, "job": job, "input": input}, nil)
}

// HiddenJobInput records only the length, in bytes, of input that may be a passphrase.
func (l Log) HiddenJobInput(call int64, job string, length int) error {
	return l.write("job_input", fields{"call": call, "job": job, "input_bytes": length}, nil)
}

func (l Log) end(event string, call int64, o outcome.Outcome) {
	_ = l.write(event, fields{
		"call": call, "cause": o.Cause, "exit_code": o.ExitCode, "signal": o.Signal, "duration": o.Duration, "job": o.Job,
		"killed": named(o.Killed), "sigkill": o.Forced, "survivors": named(o.Survivors), "git_changes": o.GitChanges,
	}, &o.Limit)
}

// named leaves out the processes' arguments, which may hold expanded variables.
func named(processes []outcome.Process) (list []fields) {
	for _, p := range processes {
		list = append(list, fields{"pid": p.PID, "name": p.Name})
	}
	return list
}
