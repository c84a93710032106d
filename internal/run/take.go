package run

import "shellhelper/internal/outcome"

// WithOutput adds to o the output that no earlier reply gave.
func (r *Run) WithOutput(o outcome.Outcome) outcome.Outcome {
	r.output.stdout.Flush(false)
	r.output.stderr.Flush(false)
	o.Stdout, o.Stderr = r.output.stdout.Take(), r.output.stderr.Take()
	return o
}

// DiscardOutput drops the unread output, and closes its spill files.
func (r *Run) DiscardOutput() { r.WithOutput(outcome.Outcome{}) }
