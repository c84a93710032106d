package run

import (
	"context"
	"io"
)

// feed copies the plan's input to the command, and then closes it. stop ends that at once.
func (r *Run) feed(ctx context.Context) (stop func()) {
	if r.Plan.Input == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	stdin := r.tree.Stdin
	go func() {
		// A command that has had enough is no fault. But it must not take a part of its input for the whole.
		source := &failureNoting{Reader: r.Plan.Input(ctx)}
		if _, _ = io.Copy(stdin, source); source.failed {
			if ctx.Err() == nil {
				close(r.inputLost)
			}
			return
		}
		_ = stdin.Close()
	}()
	return func() {
		cancel()
		_ = stdin.Close()
	}
}

type failureNoting struct {
	io.Reader
	failed bool
}

func (f *failureNoting) Read(p []byte) (int, error) {
	n, err := f.Reader.Read(p)
	f.failed = err != nil && err != io.EOF
	return n, err
}
