package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"shellhelper/internal/audit"
	"shellhelper/internal/engine"
	"shellhelper/internal/policy"
)

// withEngine runs front, which must close the engine, under a context that ends on a signal to
// stop or when the host is gone.
func withEngine(settings *policy.Settings, front func(context.Context, *engine.Engine) (int, error)) (int, error) {
	stderr := newQueuedLog(os.Stderr)
	log.SetOutput(stderr)
	defer stderr.flush()
	defer audit.Flush()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	// Notify, because commands would inherit signal.Ignore.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var received atomic.Int32
	go func() {
		received.Store(int32((<-signals).(syscall.Signal)))
		stop()
	}()
	go func() {
		awaitNoReader()
		stop()
	}()

	e, err := engine.New(ctx, settings)
	if err != nil {
		return exitUsage, err
	}
	status, err := front(ctx, e)
	if number := int(received.Load()); number != 0 {
		return 128 + number, err
	}
	return status, err
}
