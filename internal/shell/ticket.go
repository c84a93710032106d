package shell

import (
	"cmp"
	"context"

	"shellhelper/internal/audit"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/schema"
	"shellhelper/validate"
)

const maxAction = 1000

// A ticket is one call's place in its session.
type ticket struct {
	*session
	tool   string
	number int             // 0 for a call that came after the budget was spent
	action string          // for the transcript
	after  <-chan struct{} // the call that must finish first, or nil
	done   chan struct{}
}

// admit returns nil if s is nil or shut.
func (s *session) admit(tool string) *ticket {
	if s == nil {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shutAs != "" {
		return nil
	}
	t := &ticket{session: s, tool: tool, done: make(chan struct{})}
	s.work.Add(1)
	s.underWay++
	if s.ctx.Err() == nil {
		s.calls++
		t.number = s.calls
	}
	if s.persistent && tool == schema.Shell {
		t.after, s.lastTurn = s.lastTurn, t.done
	}
	return t
}

func (t *ticket) refuse(r *validate.Refusal, arguments []byte) Reply {
	t.action = audit.Shorten(string(arguments), maxAction)
	t.log.Refusal(t.tool, r.Argument, r.Message, arguments)
	return refused(r.Argument, r.Message)
}

// awaitTurn returns nil when the call may go ahead, and otherwise its reply.
func (t *ticket) awaitTurn(ctx context.Context, e *Engine, limit outcome.Limit) *Reply {
	if t.after != nil {
		select {
		case <-t.after:
		case <-ctx.Done():
		case <-t.ctx.Done():
		}
	}
	switch {
	case ctx.Err() == nil && t.ctx.Err() == nil:
		return nil
	case t.endCause() == outcome.Budget:
		return new(notStarted(explain.BudgetSpent))
	}
	return new(e.reply(CodeCancelled, outcome.Outcome{Cause: outcome.Cancelled, Limit: limit}, []string{explain.CancelledEarly}))
}

// leave gives up the call's place. If the session has ended, it adds the handover to the reply.
func (t *ticket) leave(reply *Reply) {
	defer t.work.Done()
	if t.after == nil {
		close(t.done)
	} else {
		go func() { // a call that gave up waiting must not let the next one overtake
			<-t.after
			close(t.done)
		}()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.underWay--
	if t.id == "" {
		return
	}
	if t.number > 0 {
		t.record(*reply)
	}
	if t.ctx.Err() == nil {
		return
	}
	t.saveTranscript()
	if reply.Result != nil {
		reply.Result.handover = t.handover
	} else if reply.Code == CodeNotStarted {
		reply.Detail = t.handover
	}
}

// record needs mu.
func (t *ticket) record(reply Reply) {
	cause := map[int64]string{CodeRefused: "refused", CodeBug: string(outcome.Crashed)}[reply.Code]
	if reply.Result != nil {
		cause = string(reply.Result.Cause)
	}
	t.transcript.Add(audit.Entry{
		Call: t.number, Tool: t.tool, Action: t.action, Cause: cmp.Or(cause, "not_started"), Text: reply.Text,
	})
	if reply.Result != nil {
		t.handover.LastAction = audit.Shorten(t.action, maxAction)
	}
}
