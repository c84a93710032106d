// Package rpc is the stdio JSON-RPC front. docs/spec/protocol.md is its contract.
package rpc

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/engine"
)

// lastWords is how long a helper that was told to stop waits for the host to take its replies.
const lastWords = time.Second

// Serve answers requests from in until it ends and the calls under way are answered. It stops at
// once when ctx ends or out breaks, and with stopOnEOF when in ends. It closes engine.
func Serve(ctx context.Context, e *engine.Engine, in io.Reader, out io.Writer, stopOnEOF bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &stream{
		in: bufio.NewReaderSize(in, 64<<10), out: newOutbox(out, stop), ended: make(chan struct{}), done: make(chan struct{}),
	}
	s.host = &host{out: s.out, gone: s.ended, waiting: map[string]chan json.RawMessage{}}
	defer close(s.done)
	defer s.out.close()
	h := &handler{engine: e, stream: s, stop: stop, calls: map[jsonrpc2.ID]context.CancelFunc{}}
	jsonrpc2.NewConn(context.WithoutCancel(ctx), s, h)

	await(ctx, func() {
		if <-s.ended; stopOnEOF {
			stop()
		}
		h.awaitIdle()
	})
	if !stopOnEOF {
		e.MarkCleanUnlessEnded(ctx)
	}
	e.Close()
	h.awaitIdle()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, s.out.close) })()
	s.out.drainTo(0)
}

// await returns when wait has, or ctx has ended.
func await(ctx context.Context, wait func()) {
	ctx, done := context.WithCancel(ctx)
	go func() {
		wait()
		done()
	}()
	<-ctx.Done()
}
