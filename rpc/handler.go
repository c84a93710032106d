package rpc

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/engine"
	"shellhelper/schema"
)

// maxNotifyBacklog is how many bytes the host may fall behind before notifications are dropped.
const maxNotifyBacklog = 1 << 20

// noMethod is a failure that only this front has.
const noMethod engine.Failure = -1

// codes are the error codes of docs/spec/protocol.md.
var codes = map[engine.Failure]int64{
	engine.Refused: jsonrpc2.CodeInvalidParams, engine.Bug: jsonrpc2.CodeInternalError, noMethod: jsonrpc2.CodeMethodNotFound,
	engine.Stopped: -32001, engine.NotStarted: -32002, engine.BadFile: -32003, engine.Cancelled: -32800,
}

type handler struct {
	engine  *engine.Engine
	stream  *stream
	talking context.Context // ends with the input
	asked   atomic.Int64    // how many requests we have made
	stop    func()          // ends the helper
	working sync.RWMutex    // read-locked by each request under way
	calls   sync.Map        // the context.CancelFunc of each, by its id
}

// A work is the part of a request that may wait. It returns a result or a failure.
type work func(context.Context) (any, *engine.Reply)

func (h *handler) awaitIdle() {
	h.working.Lock()
	defer h.working.Unlock()
}

// Handle runs on the read loop and never waits. It registers a request before starting its
// goroutine, so that a cancel cannot overtake it.
func (h *handler) Handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) {
	if _, inUse := h.calls.Load(req.ID); inUse && !req.Notif {
		h.stream.refuse(nil, invalid(fmt.Sprintf("The id %.80s is in use.", req.ID)))
		return
	}
	callCtx, cancel := context.WithCancel(ctx)
	if !req.Notif {
		h.calls.Store(req.ID, cancel)
	}
	h.working.RLock()
	do := h.admit(conn, req)
	go func() {
		growStack(0)
		defer h.working.RUnlock()
		defer cancel()
		result, failure := do(callCtx)
		if req.Notif {
			return
		}
		h.calls.Delete(req.ID)
		if failure == nil {
			_ = conn.Reply(ctx, req.ID, h.withStandIns(result))
			return
		}
		err := &jsonrpc2.Error{Code: codes[failure.Failure], Message: h.stream.standIn(part{text: failure.Text})}
		if failure.Result != nil {
			err.SetError(h.withStandIns(failure.Result))
		} else if failure.Detail != nil {
			err.SetError(failure.Detail)
		}
		_ = conn.ReplyWithError(ctx, req.ID, err)
	}()
}

// withStandIns takes the output out of a result. jsonrpc2 would hold several copies of it as JSON, all at once.
func (h *handler) withStandIns(result any) any {
	text := func(text string) string { return h.stream.standIn(part{text: text}) }
	data := func(data []byte) string { return h.stream.standIn(part{data: data}) }
	switch r := result.(type) {
	case engine.Piece:
		return struct {
			Data string `json:"data"`
			engine.Piece
		}{data(r.Data), r}
	case *engine.Result:
		short := struct {
			engine.Result
			StdoutRaw string `json:"stdout_raw,omitempty"`
			StderrRaw string `json:"stderr_raw,omitempty"`
		}{Result: *r}
		short.Text, short.Stdout, short.Stderr = text(r.Text), text(r.Stdout), text(r.Stderr)
		if r.StdoutRaw != nil {
			short.StdoutRaw, short.StderrRaw = data(r.StdoutRaw), data(r.StderrRaw)
		}
		return short
	}
	return result
}

type toolParams struct {
	Arguments json.RawMessage `json:"arguments"`
	Session   string          `json:"session"`
	Stream    bool            `json:"stream"`
	engine.Controls
}

// admit does the part of a request that must keep the order of arrival.
func (h *handler) admit(conn *jsonrpc2.Conn, req *jsonrpc2.Request) work {
	host := host{conn, h.talking, &h.asked, req.ID}
	switch params := *req.Params; req.Method {
	case schema.Shell, schema.ShellJob:
		return with(params, func(p toolParams) work { return h.admitTool(host, req, p) })
	case "schema":
		return with(params, func(p struct{ Format, Session string }) work {
			tools, failure := h.engine.Tools(cmp.Or(p.Format, "openai"), p.Session)
			return answer(map[string]any{"tools": tools}, failure)
		})
	case "session.open":
		return with(params, func(p engine.SessionParams) work {
			return func(context.Context) (any, *engine.Reply) { return h.engine.OpenSession(p) }
		})
	case "session.close":
		return with(params, func(p struct{ Session string }) work {
			wait := h.engine.CloseSession(p.Session)
			return func(context.Context) (any, *engine.Reply) { return wait() }
		})
	case "read_file":
		return with(params, func(p engine.ReadParams) work {
			return func(ctx context.Context) (any, *engine.Reply) { return h.engine.ReadFile(ctx, p) }
		})
	case "write_file":
		return with(params, func(p engine.WriteParams) work {
			return func(ctx context.Context) (any, *engine.Reply) {
				return struct{}{}, h.engine.WriteFile(ctx, p, host.input)
			}
		})
	case "close":
		h.engine.MarkClean()
		h.stop()
		return answer(struct{}{}, nil)
	case "info":
		return answer(h.engine.Info(), nil)
	case "cancel":
		return with(params, func(p struct{ ID *jsonrpc2.ID }) work {
			if p.ID != nil {
				if cancel, underWay := h.calls.Load(*p.ID); underWay {
					cancel.(context.CancelFunc)()
				}
			}
			return answer(nil, nil)
		})
	}
	return answer(nil, &engine.Reply{Failure: noMethod, Text: fmt.Sprintf(
		"There is no method %.80q. The methods are shell, shell_job, schema, session.open, session.close, read_file, write_file, info, cancel and close.", req.Method)})
}

func answer(result any, failure *engine.Reply) work {
	return func(context.Context) (any, *engine.Reply) { return result, failure }
}

// with decodes params for then. An unknown key is refused, so that a timeout put beside arguments is not lost.
func with[P any](params json.RawMessage, then func(P) work) work {
	var p P
	decoder := json.NewDecoder(bytes.NewReader(params))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&p)
	if params == nil || err == nil {
		return then(p)
	}
	name, why := "params", strings.TrimPrefix(err.Error(), "json: ")
	if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
		name = cmp.Or(strings.ToLower(strings.TrimPrefix(wrong.Field, "Controls.")), name)
		why = fmt.Sprintf("%s cannot be this %s", name, wrong.Value)
	}
	return answer(nil, &engine.Reply{
		Failure: engine.Refused, Text: fmt.Sprintf("Refused; nothing ran. The params are not right: %.200s.", why),
		Detail: map[string]string{"argument": name},
	})
}

func (h *handler) admitTool(host host, req *jsonrpc2.Request, p toolParams) work {
	request := engine.Request{Tool: req.Method, Arguments: p.Arguments, Session: p.Session, Controls: p.Controls}
	request.Pending, request.Approver = host.input, host.approve
	dropped := 0
	if p.Stream && !req.Notif {
		request.Output = func(stream string, data []byte) {
			if h.stream.out.over(maxNotifyBacklog) {
				dropped++
				return
			}
			_ = host.conn.Notify(context.Background(), "output", map[string]any{"id": req.ID, "stream": stream, "data": string(data)})
		}
	}
	call := h.engine.Admit(request)
	return func(ctx context.Context) (any, *engine.Reply) {
		reply := call(ctx)
		if reply.Result != nil {
			reply.Result.DroppedNotifications = dropped
		}
		if reply.Failure != 0 {
			return nil, &reply
		}
		return reply.Result, nil
	}
}
