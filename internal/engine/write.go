package engine

import (
	"context"
	"errors"
	"strings"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
	"shellhelper/validate"
)

// These are the most that a write takes when it gives no timeout and no until, in seconds. An xterm's
// wait can be longer, since it ends as soon as the program reads again.
const (
	answerTime      = 1.0
	xtermAnswerTime = 5.0
)

// write returns a refusal if nothing was written.
func (c *call) write(ctx context.Context, job *run.Run, parsed validate.JobCall, limit outcome.Limit) (w waited, refusal string) {
	mode := job.InputMode()
	if mode.LineLimit > 0 && longestLine(parsed.Input) > mode.LineLimit {
		return w, explain.LineTooLong(mode.LineLimit)
	}
	input := job.Prepare(parsed.Input, mode)
	if parsed.Timeout == nil && parsed.Until == nil {
		if limit = (outcome.Limit{Seconds: answerTime}); job.Plan.Xterm {
			limit.Seconds = xtermAnswerTime
		}
	}
	ctx, cancel := c.waitContext(ctx, limit)
	defer cancel()
	awaitAnswer, stop := job.ExpectAnswer()
	defer stop()

	written, err := job.Write(ctx, input)
	if errors.Is(err, run.ErrNoInput) {
		return w, explain.NoInput(parsed.Job, c.levers)
	}
	switch {
	case err != nil:
		return waited{notes: []string{explain.ShortWrite(written, len(parsed.Input))}, inVain: true}, ""
	case parsed.Until != nil:
		w = c.awaitJob(ctx, job, parsed.Until, limit, c.handsBackStalls())
	default:
		w.notes = explain.Clamped(limit, c.levers)
		event := awaitAnswer(ctx)
		if w.stalled = event == run.Stalled; event == run.WaitOver && job.Plan.Xterm && parsed.Timeout != nil {
			w.timedOut, w.inVain = c.waitLimit(limit), true
		}
	}
	if !job.Plan.Xterm && mode.WantsReturn && strings.HasSuffix(parsed.Input, "\n") && job.State() != run.Ended {
		w.notes = append(w.notes, explain.WantsReturn)
	}
	return w, ""
}

// longestLine counts as a terminal does, where Ctrl-D also hands a line over.
func longestLine(input string) (size int) {
	for line := range strings.FieldsFuncSeq(input, func(r rune) bool { return strings.ContainsRune("\n\r\x04", r) }) {
		size = max(size, len(line))
	}
	return size
}
