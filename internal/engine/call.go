package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"log"
	"runtime/debug"
	"time"

	"shellhelper/internal/audit"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/secret"
	"shellhelper/internal/session"
	"shellhelper/schema"
	"shellhelper/validate"
)

// A Request is a call of one of the tools.
type Request struct {
	Tool      string
	Arguments []byte // as the model sent them
	Session   string
	Approver  Approver // must be set if the approve setting is
	Controls  Controls
	Pending   Source          // gives the input that Controls.InputSize promises
	Output    output.Listener // may be nil; never called after the reply
}

// A call is a request that has a turn in its session. It holds what calls of both tools share.
type call struct {
	Request
	engine    *Engine
	session   *session.Session
	turn      *session.Turn
	levers    explain.Levers
	secrets   secret.Set
	log       audit.Log // the session's, which masks secrets
	validator *validate.Validator
	answerBy  time.Time // from answer_within; zero for none
	action    string    // what the transcript says of it

	knownMove *session.Move // the session's last move when the call came
}

// Admit gives a request its place in its session, without waiting. The function that it returns
// makes the call, and must be run once.
func (e *Engine) Admit(req Request) func(context.Context) Reply {
	c := &call{Request: req, engine: e, session: e.sessions.Find(req.Session), levers: e.levers, validator: e.validator}
	if c.session != nil {
		c.knownMove = c.session.State.LastMove.Load()
		c.turn = c.session.Admit(req.Tool == schema.Shell)
	}
	if c.turn == nil {
		return func(context.Context) Reply {
			reply := e.noSession()
			e.log.Masking(e.inherited).Refusal(req.Tool, "session", reply.Text, withoutInput(req))
			return reply
		}
	}
	if t := c.session.Terms; t.Foreign {
		c.validator, c.levers.Terms, c.levers.Jobs = e.validator.In(t), t, e.levers.Jobs && !t.NoJobs
		c.levers.Escalate = false
	}
	if within := e.settings.AnswerWithin; within > 0 && c.levers.Jobs {
		c.answerBy = time.Now().Add(policy.Duration(within))
	}
	fallback := c.session.Limits.For(nil).Seconds
	c.levers.LongDefault = fallback == 0 || fallback > c.levers.Ceiling
	return c.answer
}

func (c *call) answer(ctx context.Context) (reply Reply) {
	defer c.leave(&reply)
	defer func() {
		if reason := recover(); reason != nil {
			log.Printf("panic in a call: %v\n%s", reason, debug.Stack())
			reply = Reply{Failure: Bug, Text: explain.Bug(reason)}
		}
	}()
	c.maskVariables()
	if c.Tool == schema.ShellJob {
		return c.shellJob(ctx)
	}
	return c.shell(ctx)
}

// leave gives up the call's turn. If the session has ended, it adds the handover to the reply.
func (c *call) leave(reply *Reply) {
	if reply.Result == nil {
		reply.Text = c.maskError(reply.Text)
	}
	cause := map[Failure]string{Refused: "refused", Bug: string(outcome.Crashed)}[reply.Failure]
	if reply.Result != nil {
		cause = string(reply.Result.Cause)
	}
	entry := audit.Entry{Tool: c.Tool, Action: c.secrets.Mask(c.action), Cause: cmp.Or(cause, "not_started"), Text: reply.Text}
	switch handover := c.turn.Leave(entry, reply.Result != nil); {
	case handover == nil:
	case reply.Result != nil:
		reply.Result.Handover = *handover
	case reply.Failure == NotStarted:
		reply.Detail = *handover
	}
}

func (c *call) refuse(r *validate.Refusal) Reply {
	arguments := withoutInput(c.Request)
	c.action = audit.Shorten(c.secrets.Mask(string(arguments)), session.MaxAction)
	c.log.Refusal(c.Tool, r.Argument, r.Message, arguments)
	return refused(r.Argument, r.Message)
}

// withoutInput returns what may be recorded of a refused request. Of what may be a write, that is
// the action and the job, since any other part may hold a passphrase.
func withoutInput(req Request) []byte {
	arguments := req.Arguments
	if req.Tool != schema.ShellJob || !bytes.Contains(arguments, []byte("write")) && !bytes.Contains(arguments, []byte("input")) {
		return arguments
	}
	if text := ""; json.Unmarshal(arguments, &text) == nil {
		arguments = []byte(text)
	}
	var kept struct {
		Action string `json:"action,omitempty"`
		Job    string `json:"job,omitempty"`
	}
	_ = json.Unmarshal(arguments, &kept)
	arguments, _ = json.Marshal(kept)
	return arguments
}

// tooLate answers a call that was cancelled, or whose session ended, before anything ran.
func (c *call) tooLate(limit outcome.Limit) Reply {
	if run.EndCause(c.session.Context) == outcome.Budget {
		return notStarted(explain.BudgetSpent)
	}
	return c.reply(Cancelled, outcome.Outcome{Cause: outcome.Cancelled, Limit: limit}, []string{explain.CancelledEarly})
}
