// Package rpc is the stdio JSON-RPC front. docs/spec/protocol.md is its contract.
package rpc

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"log"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/engine"
)

// lastWords is how long a helper that was told to stop waits for the host to take its replies.
const lastWords = time.Second

// Serve answers requests from in until it ends and the calls under way are answered. It stops at
// once when ctx ends or out breaks, and with stopOnEOF when in ends. It closes e.
func Serve(ctx context.Context, e *engine.Engine, in io.Reader, out io.Writer, stopOnEOF bool) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	talking, ended := context.WithCancel(context.Background())
	s := &stream{
		in: bufio.NewReaderSize(in, 64<<10), out: newOutbox(out, stop), ended: ended, done: make(chan struct{}), mark: rand.Text(),
	}
	defer close(s.done)
	defer s.out.close()
	h := &handler{engine: e, stream: s, talking: talking, stop: stop}
	quiet := jsonrpc2.SetLogger(log.New(io.Discard, "", 0)) // It would log each late answer of the host's.
	jsonrpc2.NewConn(context.WithoutCancel(ctx), s, h, jsonrpc2.OnRecv(s.restorePayload), quiet)

	answering, answered := context.WithCancel(ctx)
	context.AfterFunc(talking, func() {
		if stopOnEOF {
			stop()
		}
		h.awaitIdle()
		answered()
	})
	<-answering.Done()
	if !stopOnEOF {
		e.MarkCleanUnlessEnded(ctx)
	}
	e.Close()
	h.awaitIdle()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastWords, s.out.close) })()
	s.out.drainTo(0)
}
