package mcpserver

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A host talks to the SDK's server through our connection. The server's one tool returns when it is cancelled.
type host struct {
	t   *testing.T
	in  io.Writer
	out *bufio.Reader
}

func connect(t *testing.T, revision string) host {
	serverIn, in := io.Pipe()
	out, serverOut := io.Pipe()
	conn := newConnection(serverIn, serverOut)
	server := mcp.NewServer(&mcp.Implementation{Name: "test"}, nil)
	server.AddTool(&mcp.Tool{Name: "wait", InputSchema: map[string]any{"type": "object"}},
		func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			conn.placed(req.ID)
			<-ctx.Done()
			return &mcp.CallToolResult{}, nil
		})
	if _, err := server.Connect(t.Context(), conn, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = in.Close(), out.Close() })
	h := host{t, in, bufio.NewReader(out)}
	if revision != "" {
		h.ask(`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + revision +
			`","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`)
	}
	return h
}

// ask sends lines, and sums up the next line that comes as "ID:CODE", or as a sorted list of those.
func (h host) ask(lines ...string) string {
	h.t.Helper()
	go func() { _, _ = io.WriteString(h.in, strings.Join(lines, "\n")+"\n") }()
	line, err := h.out.ReadBytes('\n')
	if err != nil {
		h.t.Fatal(err)
	}
	isBatch := line[0] == '['
	if !isBatch {
		line = fmt.Appendf(nil, "[%s]", line)
	}
	var responses []struct {
		ID    json.RawMessage
		Error struct{ Code int }
	}
	if err := json.Unmarshal(line, &responses); err != nil {
		h.t.Fatal(err)
	}
	var summary []string
	for _, r := range responses {
		summary = append(summary, fmt.Sprintf("%s:%d", r.ID, r.Error.Code))
	}
	if slices.Sort(summary); isBatch {
		return fmt.Sprint(summary)
	}
	return summary[0]
}

func ping(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"ping"}`, id) }

func batch(messages ...string) string { return "[" + strings.Join(messages, ",") + "]" }

func TestEachRevisionGetsItsOwnAnswers(t *testing.T) {
	const (
		initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
		// A float would round this id.
		wait   = `{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"wait"}}`
		cancel = `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":9007199254740993}}`
	)
	for _, c := range []struct {
		what, revision string
		lines          []string
		want           string
	}{
		{"a batch", batchRevision, []string{batch(ping(1), initialized, ping(2))}, "[1:0 2:0]"},
		{"a batch of notifications", batchRevision, []string{batch(initialized), ping(1)}, "1:0"},
		{"a batch with bad members", batchRevision, []string{batch(ping(1), "7", ping(1))}, "[1:-32600 1:0 null:-32600]"},
		{"a batch with a cancelled call", batchRevision, []string{batch(wait, ping(1)), cancel}, "[1:0]"},
		{"a batch that waits", batchRevision, []string{batch(wait, ping(1)), ping(2)}, "2:0"},
		{"an empty batch", batchRevision, []string{"[]"}, "null:-32600"},
		{"a huge batch", batchRevision, []string{batch(slices.Repeat([]string{"7"}, maxBatch+1)...)}, "null:-32600"},
		{"a batch too late", "2025-06-18", []string{batch(ping(1))}, "null:-32600"},
		{"no id", "2025-06-18", []string{"hello"}, "null:-32700"},
		{"no id", noNullRevision, []string{"hello"}, ":-32700"},
		{"no id", "1999-01-01", []string{"hello"}, ":-32700"},
		{"no id", "", []string{"hello"}, ":-32700"},
		{"a known id", noNullRevision, []string{`{"id":1,`}, "1:-32700"},
	} {
		t.Run(c.what+" under "+c.revision, func(t *testing.T) {
			if got := connect(t, c.revision).ask(c.lines...); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
