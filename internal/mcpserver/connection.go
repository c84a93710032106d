package mcpserver

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shellhelper/internal/lines"
)

const (
	// batchRevision is the one revision of MCP that has batches.
	batchRevision = "2025-03-26"
	// noNullRevision is the first in which an error leaves out an id that is not known.
	noNullRevision = "2025-11-25"
	// maxBatch bounds the refusals that one line can cause.
	maxBatch = 1000
)

// A connection carries MCP's messages, one a line. The SDK's own ends the session, and every call, at
// the first line that it cannot decode, and it answers calls that were cancelled.
type connection struct {
	out      io.Writer
	incoming chan jsonrpc.Message
	closed   context.Context // Its cause is what Read returns.
	close    context.CancelCauseFunc
	placing  sync.Map // what pass waits on, by the id of its call

	mu       sync.Mutex // guards the rest, and writes to out
	revision string     // Empty without a handshake, which the newest revision does not have.
	calls    map[jsonrpc.ID]*openCall
}

// An openCall is a request that the SDK has not answered.
type openCall struct {
	answer    *answer
	cancelled bool
}

// An answer gathers the responses to one line.
type answer struct {
	isBatch   bool
	awaited   int
	responses []json.RawMessage
}

func newConnection(in io.Reader, out io.Writer) *connection {
	c := &connection{out: out, incoming: make(chan jsonrpc.Message), calls: map[jsonrpc.ID]*openCall{}}
	c.closed, c.close = context.WithCancelCause(context.Background())
	go func() { c.close(c.readLines(bufio.NewReader(in))) }()
	return c
}

func (c *connection) Connect(context.Context) (mcp.Connection, error) { return c, nil }

func (c *connection) SessionID() string { return "" }

func (c *connection) Close() error {
	c.close(io.EOF)
	return nil
}

func (c *connection) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-c.incoming:
		return message, nil
	case <-c.closed.Done():
		return nil, context.Cause(c.closed)
	}
}

func (c *connection) readLines(in *bufio.Reader) error {
	for {
		line, err := lines.Read(in)
		if err != nil {
			return err
		}
		messages, err := c.admit(line)
		if err != nil {
			return err
		}
		for _, message := range messages {
			c.pass(message)
		}
	}
}

// pass hands a message to the SDK. That runs each call on a goroutine of its own, so tool calls keep their order of
// arrival only if the next message waits until this one has its place in its session, or has been answered.
func (c *connection) pass(message jsonrpc.Message) {
	placed := make(chan struct{})
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method == "tools/call" {
		c.placing.Store(request.ID, placed)
		defer func() { <-placed }()
	}
	c.incoming <- message
}

// placed lets the next message through, if that waits for the tool call with this id.
func (c *connection) placed(id jsonrpc.ID) {
	if placed, waits := c.placing.LoadAndDelete(id); waits {
		close(placed.(chan struct{}))
	}
}

// admit returns the messages of a line that are for the SDK, and refuses the others.
func (c *connection) admit(line []byte) (messages []jsonrpc.Message, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	a, parts := &answer{}, []json.RawMessage{line}
	var batch []json.RawMessage
	if c.revision == batchRevision && len(line) <= lines.Max && json.Unmarshal(line, &batch) == nil && len(batch) > 0 && len(batch) <= maxBatch {
		a.isBatch, parts = true, batch
	}
	for _, part := range parts {
		message, fault := decode(part)
		if request, ok := message.(*jsonrpc.Request); ok {
			fault = c.note(request, a)
		}
		if fault != nil {
			a.responses = append(a.responses, c.refusal(part, fault))
		} else {
			messages = append(messages, message)
		}
	}
	return messages, c.sendIfWhole(a)
}

func decode(text []byte) (jsonrpc.Message, *jsonrpc.Error) {
	if len(text) > lines.Max {
		return nil, refused(jsonrpc.CodeInvalidRequest, lines.TooLong)
	}
	if err := json.Unmarshal(text, new(json.RawMessage)); err != nil {
		return nil, refused(jsonrpc.CodeParseError, fmt.Sprintf("The line is not JSON: %v.", err))
	}
	message, err := jsonrpc.DecodeMessage(text)
	if err != nil {
		return nil, refused(jsonrpc.CodeInvalidRequest, fmt.Sprintf(
			"A line must be one JSON-RPC message, or under MCP %s a batch of up to %d: %.200v.", batchRevision, maxBatch, err))
	}
	return message, nil
}

func refused(code int64, why string) *jsonrpc.Error {
	return &jsonrpc.Error{Code: code, Message: "Refused; nothing ran. " + why}
}

// note records what a request means for the responses to come.
func (c *connection) note(request *jsonrpc.Request, a *answer) *jsonrpc.Error {
	// The SDK deals with params that do not fit.
	switch {
	case request.Method == "initialize" && c.revision == "":
		var params struct{ ProtocolVersion string }
		if json.Unmarshal(request.Params, &params) == nil && slices.Contains(mcp.SupportedProtocolVersions(), params.ProtocolVersion) {
			c.revision = params.ProtocolVersion
		}
	case request.Method == "notifications/cancelled":
		var params struct{ RequestID any }
		decoder := json.NewDecoder(bytes.NewReader(request.Params))
		decoder.UseNumber()
		_ = decoder.Decode(&params)
		if id, err := jsonrpc.MakeID(params.RequestID); err == nil && c.calls[id] != nil {
			c.calls[id].cancelled = true
		}
	}
	if request.IsCall() {
		if c.calls[request.ID] != nil {
			return refused(jsonrpc.CodeInvalidRequest, "A request with this id is under way.")
		}
		c.calls[request.ID] = &openCall{answer: a}
		a.awaited++
	}
	return nil
}

func (c *connection) refusal(text []byte, fault *jsonrpc.Error) json.RawMessage {
	response := map[string]any{"jsonrpc": "2.0", "error": fault}
	if id := lines.LeadingID(text); id != nil || (c.revision != "" && c.revision < noNullRevision) {
		response["id"] = id
	}
	encoded, _ := json.Marshal(response) // The id is valid JSON.
	return encoded
}

func (c *connection) Write(_ context.Context, message jsonrpc.Message) error {
	encoded, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	response, ok := message.(*jsonrpc.Response)
	if !ok || c.calls[response.ID] == nil {
		return c.send(encoded)
	}
	call := c.calls[response.ID]
	delete(c.calls, response.ID)
	c.placed(response.ID)
	if call.answer.awaited--; !call.cancelled {
		call.answer.responses = append(call.answer.responses, encoded)
	}
	return c.sendIfWhole(call.answer)
}

func (c *connection) sendIfWhole(a *answer) error {
	switch {
	case a.awaited > 0 || len(a.responses) == 0:
		return nil
	case a.isBatch:
		encoded, _ := json.Marshal(a.responses) // Each is valid JSON.
		return c.send(encoded)
	}
	return c.send(a.responses[0])
}

func (c *connection) send(line []byte) error {
	_, err := c.out.Write(append(line, '\n'))
	return err
}
