package run

import "shellhelper/internal/outcome"

// WithOutput adds to o the output that no earlier reply gave.
func (r *Run) WithOutput(o outcome.Outcome) outcome.Outcome {
	o.Stdout, o.Stderr = r.takeOutput()
	o.Display = r.output.display.take()
	o.Denial = r.denial(o)
	if o.NeedsDigest() {
		// Both streams share one short text, so a stream that dropped nothing may be cut there too.
		o.Stdout, o.Stderr = r.output.stdout.WithCopy(o.Stdout), r.output.stderr.WithCopy(o.Stderr)
	}
	return o
}

// HasUnread reports whether the run has printed anything that no reply gave.
func (r *Run) HasUnread() bool { return !r.output.stdout.IsEmpty() || !r.output.stderr.IsEmpty() }

// DiscardOutput drops the unread output, and closes its spill files.
func (r *Run) DiscardOutput() {
	r.takeOutput()
	r.output.display.take()
}

func (r *Run) takeOutput() (stdout, stderr outcome.Stream) {
	r.output.stdout.Flush(false)
	r.output.stderr.Flush(false)
	return r.output.stdout.Take(), r.output.stderr.Take()
}
