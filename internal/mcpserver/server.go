// Package mcpserver is the MCP front: the same tools, validation and texts as package rpc.
package mcpserver

import (
	"context"
	"os"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shellhelper/internal/engine"
	"shellhelper/schema"
)

// progressEvery is short, for the clients that restart their time limit at each report. Most do not.
const progressEvery = 2 * time.Second

// Serve offers tools until in or ctx ends, either of which ends every call. It closes e.
func Serve(ctx context.Context, e *engine.Engine, tools []schema.Tool, in, out *os.File) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "shellhelper", Version: engine.Version}, nil)
	conn := newConnection(in, out)
	for _, tool := range tools {
		// The method, unlike the generic function, puts no validator of the SDK's before ours.
		server.AddTool(listed(tool), func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			call := e.Admit(engine.Request{Tool: req.Params.Name, Arguments: withoutHostsArgument(req.Params.Arguments)})
			conn.placed(req.ID)
			ctx, done := context.WithCancel(ctx)
			defer done()
			if token := req.Params.GetProgressToken(); token != nil {
				go reportProgress(ctx, req.Session, token)
			}
			return result(call(ctx), req.ClientInfo()), nil
		})
	}
	ended := make(chan error, 1)
	go func() { ended <- server.Run(context.WithoutCancel(ctx), conn) }()
	defer e.Close()
	select {
	case err := <-ended:
		if err == nil {
			e.MarkCleanUnlessEnded(ctx)
		}
		return err
	case <-ctx.Done():
		return nil
	}
}

// result has no structured content as a rule, since some hosts show that in place of the text.
func result(reply engine.Reply, client *mcp.Implementation) *mcp.CallToolResult {
	r := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply.Text}}, IsError: reply.Failure != 0}
	// Given none, Gemini CLI parses the text as JSON to make some, and fails the call if that is no object, as "42" is not.
	if client != nil && client.Name == "gemini-cli-mcp-client" {
		r.StructuredContent = map[string]string{"text": reply.Text}
	}
	return r
}

func reportProgress(ctx context.Context, session *mcp.ServerSession, token any) {
	for began := time.Now(); ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(progressEvery):
			_ = session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: time.Since(began).Seconds(), Message: "running",
			})
		}
	}
}
