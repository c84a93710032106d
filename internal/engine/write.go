package engine

import (
	"context"
	"errors"
	"strings"
	"time"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/run"
	"shellhelper/validate"
)

// These are the most that a write takes when it gives no timeout and no until, in seconds. An xterm's
// wait can be longer, since it ends as soon as the program reads again.
const dumbAnswerTime, xtermAnswerTime = 1.0, 5.0

// write returns a refusal if nothing was written.
func (c *call) write(ctx context.Context, job *run.Run, parsed validate.JobCall, limit outcome.Limit) (w waited, refusal string) {
	mode := job.Input.Mode()
	if mode.LineLimit > 0 && longestLine(parsed.Input) > mode.LineLimit {
		return w, explain.LineTooLong(mode.LineLimit)
	}
	unasked := parsed.Timeout == nil && parsed.Until == nil
	if unasked {
		if limit = (outcome.Limit{Seconds: dumbAnswerTime}); job.Plan.Xterm {
			limit.Seconds = xtermAnswerTime
		}
	}
	a, w := c.planJobWait(parsed, limit)
	if parsed.Until == nil { // A prompt is a stall, so a program that reads again ends this wait.
		a.Input, a.Stall = time.Now(), job.Plan.Xterm
	}
	writing, release := c.session.Bound(ctx)
	defer release()
	if !a.Time.IsZero() {
		defer time.AfterFunc(time.Until(a.Time), release).Stop()
	}
	switch written, err := job.Input.Write(writing, parsed.Input); {
	case errors.Is(err, run.ErrNoInput):
		return w, explain.NoInput(parsed.Job, c.levers)
	case err != nil:
		return waited{notes: []string{explain.ShortWrite(written, len(parsed.Input))}}, ""
	}
	if w.event = c.await(ctx, job, a); unasked || parsed.Until == nil && !job.Plan.Xterm {
		w.limit = 0
	}
	if !job.Plan.Xterm && mode.Keys && !mode.Signals && strings.HasSuffix(parsed.Input, "\n") && !job.Ended() {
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
