package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"shellhelper/internal/explain"
	"shellhelper/internal/files"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/run"
	"shellhelper/internal/session"
)

// fileTime bounds one write, or the read of one piece, in seconds.
const fileTime = 300

// ReadParams are the params of read_file.
type ReadParams struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	Offset  uint32 `json:"offset"`
	Limit   *int64 `json:"limit"`
}

// A Piece is the result of read_file.
type Piece struct {
	Data     []byte `json:"data"`
	Last     bool   `json:"last"`
	Identity string `json:"identity"`
}

// WriteParams are the params of write_file.
type WriteParams struct {
	Session string `json:"session"`
	Path    string `json:"path"`
	Size    uint64 `json:"size"`
	Parents bool   `json:"parents"`
}

// ReadFile returns one piece of a file.
func (e *Engine) ReadFile(ctx context.Context, p ReadParams) (Piece, *Reply) {
	task := files.Task{Path: p.Path, Offset: int64(p.Offset), Size: files.MaxSize}
	if p.Limit != nil {
		task.Size = min(*p.Limit, task.Size)
	}
	data, status, failure := e.runFileTask(ctx, p.Session, task, nil)
	return Piece{Data: []byte(data), Last: len(data) < files.PieceSize, Identity: status.Identity}, failure
}

// WriteFile makes the bytes of content the file's.
func (e *Engine) WriteFile(ctx context.Context, p WriteParams, content Source) *Reply {
	if p.Size > files.MaxSize {
		return fileError(p.Path, "EFBIG")
	}
	_, _, failure := e.runFileTask(ctx, p.Session, files.Task{Path: p.Path, Write: true, Size: int64(p.Size), Parents: p.Parents}, content)
	return failure
}

func fileError(path, errno string) *Reply {
	return &Reply{Failure: BadFile, Text: fmt.Sprintf("Cannot use the file %.300q: %s.", path, errno), Detail: map[string]string{"errno": errno}}
}

func (e *Engine) runFileTask(ctx context.Context, sessionID string, task files.Task, content Source) (string, files.Status, *Reply) {
	var status files.Status
	if strings.ContainsAny(task.Path, session.Unfit) || len(task.Path) > 4096 {
		return "", status, new(refused("path", "A path must be valid Unicode with no NUL or U+FFFD, and at most 4,096 bytes."))
	}
	s := e.sessions.Find(sessionID)
	done := s.Hold()
	if done == nil {
		return "", status, new(e.noSession())
	}
	defer done()
	if s.Context.Err() != nil {
		return "", status, new(notStarted(explain.BudgetSpent))
	}
	place := s.State.Place()
	if task.Path = place.Locate(task.Path); task.Offset == 0 && e.mustRefuse(s.Log.File(task.Write, task.Path)) {
		return "", status, new(notStarted(explain.NotLogged))
	}
	argument, _ := json.Marshal(task)
	plan := run.Plan{
		Program: []string{files.Subcommand, string(argument)}, Dir: "/", Env: ownEnv(place.Env),
		Answer: run.Answer{Exit: true}, End: run.End{Limit: outcome.Limit{Seconds: fileTime}, Lifetime: s.Context}, Output: output.Options{Limit: files.PieceSize},
	}
	if content != nil {
		plan.Input = func(ctx context.Context) io.Reader { return content(ctx, task.Size) }
	}
	_, o, failure := e.runOwn(ctx, s, plan)
	if failure != nil {
		return "", status, new(notStarted(explain.NotStarted(*failure, plan.Dir, "shellhelper", e.levers)))
	}
	switch {
	case o.Cause == outcome.Cancelled:
		return "", status, &Reply{Failure: Cancelled, Text: "Cancelled."}
	case o.Stopped() && o.Cause != outcome.Crashed:
		return "", status, fileError(task.Path, "ETIMEDOUT")
	case json.Unmarshal([]byte(o.Stderr.Head), &status) != nil:
		return "", status, fileError(task.Path, "EIO")
	case status.Errno != "":
		return "", status, fileError(task.Path, status.Errno)
	}
	return o.Stdout.Head, status, nil
}

// ownEnv picks the few variables that this program needs, since others, such as GOMEMLIMIT, could upset it.
func ownEnv(env map[string]string) []string {
	return []string{"TMPDIR=" + env["TMPDIR"], "GOCOVERDIR=" + env["GOCOVERDIR"]}
}
