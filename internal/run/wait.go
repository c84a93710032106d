package run

import (
	"context"
	"regexp"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
)

// An Answer says when a wait is over. The run's end always is, and each field is off when it is zero.
type Answer struct {
	Exit  bool           // its shell exits
	Match *regexp.Regexp // its unread output matches
	Stall bool           // it is stuck, and the model has not been told
	Cued  bool           // its output is expected, so it is not stuck for being a server or a watcher at rest
	Input time.Time      // it has answered what was written to it at that time
	Time  time.Time
}

// An Event is what ended a wait.
type Event int

// The events.
const (
	Ended     Event = iota // the run has
	Exited                 // its shell has
	Outlived               // it has reached its call's limit, and goes on
	Matched                // or it has answered its input
	Stalled                // or its shell has exited and left only a quiet daemon
	Late                   // the Answer's time has come
	Cancelled              // the wait's context has ended
)

// Wait is the one way to wait for a run.
func (r *Run) Wait(ctx context.Context, a Answer) Event {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var exited, outlived, answered, matched <-chan struct{}
	var late <-chan time.Time
	if a.Exit {
		exited, outlived = r.tree.Exited, r.life.outlived
	}
	if !a.Input.IsZero() {
		answered = r.Watcher.Answered(ctx, a.Input, r.Plan.Xterm)
	}
	if !a.Time.IsZero() {
		late = time.After(time.Until(a.Time))
	}
	catchUp := func(then Event) Event { return then }
	if a.Match != nil {
		search := r.Output.Search(ctx, a.Match)
		matched = search.Matched
		catchUp = func(then Event) Event { // What was printed before the event may still match.
			select {
			case <-search.CatchUp():
			case <-late:
			case <-ctx.Done():
			}
			if ioqueue.IsClosed(matched) {
				return Matched
			}
			return then
		}
	}
	for {
		var stalled <-chan struct{}
		if a.Stall {
			stalled = r.Watcher.Stalled()
		}
		select {
		case <-r.ended:
			return catchUp(Ended)
		case <-exited:
			return Exited
		case <-outlived:
			return Outlived
		case <-matched:
			return Matched
		case <-answered:
			return Matched
		case <-stalled:
			if !r.Watcher.ConfirmStall() {
				continue
			}
			if v := r.Watcher.Known().Verdict; !a.Cued || v != outcome.Serving && v != outcome.Watching {
				return catchUp(Stalled)
			}
			r.Watcher.MarkAnnounced()
		case <-late:
			return Late
		case <-ctx.Done():
			return Cancelled
		}
	}
}

// Attend waits as the plan says, and returns the outcome, without its output, that answers the call.
// Unless the run has ended, it goes on and must be adopted. newJob gives it an id if it needs one.
func (r *Run) Attend(ctx context.Context, newJob func() string) (o outcome.Outcome, event Event) {
	p := r.Plan
	defer r.Input.feed(ctx, p.Input, func() { r.request(stop{cause: outcome.Cancelled, unread: true}) })()
	event = r.Wait(ctx, p.Answer)
	var left []outcome.Process
	var diagnosis outcome.Diagnosis
	switch event {
	case Matched: // What matched may be the last words of a command that is about to end.
		left, diagnosis = r.Watcher.Linger()
	case Outlived, Stalled, Late:
		left, diagnosis = r.Watcher.Examine()
	}
	if event != Ended && p.Answer.Exit && ioqueue.IsClosed(r.tree.Exited) { // It wins over whatever came at the same moment.
		event = Exited
		left, diagnosis = r.Watcher.Linger()
	}
	goesOn, tooMany := false, false
	switch {
	case event == Cancelled:
		r.request(stop{cause: outcome.Cancelled, unread: true})
	case ioqueue.IsClosed(r.tree.Empty):
	case event == Exited && !r.shellEnd().reachedCommand:
		r.request(stop{cause: outcome.Exited})
	case p.Jobs:
		goesOn = r.life.detach(nil, newJob())
	case r.runner.leftovers.take():
		goesOn = r.life.detach(r.runner.leftovers, "")
	default:
		tooMany = true
		r.request(stop{cause: outcome.Exited})
	}
	if goesOn {
		return r.goOn(event, left, diagnosis), event
	}
	<-r.ended
	if tooMany && !r.final.Stopped() {
		r.final.TooManyLeftovers, r.final.Processes = true, left
	}
	if p.Until != nil && r.final.Cause != outcome.Cancelled || p.Background && r.final.Succeeded() { // A job was asked for.
		r.final.Job = newJob()
	}
	return r.final, event
}

// goOn settles how long a run that has been detached may live, and describes it for its call.
func (r *Run) goOn(event Event, left []outcome.Process, diagnosis outcome.Diagnosis) outcome.Outcome {
	p := r.Plan
	// An early answer leaves the call's deadline in force. After a stall that is so only for the model's
	// own timeout, and not for what is meant to wait: a server, a watcher or a prompt.
	holds := event == Late || event == Stalled && p.End.Limit.Source == outcome.ByCall && diagnosis.Verdict == outcome.Blocked
	if own := p.End.Limit.Seconds; !holds || own == 0 || own >= p.End.JobLimit.Seconds {
		r.life.replaceOwnLimit(p.End.JobLimit, time.Now())
	}
	if r.Watcher.MarkJob(); event == Stalled || event == Exited && !p.Background {
		r.Watcher.MarkAnnounced()
	}
	o := r.describe(outcome.Running)
	switch {
	case event == Exited && (!p.Background || o.ExitCode == nil || *o.ExitCode != 0):
		o = r.describe(outcome.Exited)
		o.Processes = left
	case p.Background:
		if o.Diagnosis = diagnosis; p.Until != nil && event != Matched { // What was waited for has not come, and this may say why.
			o.Processes = left
		}
	default:
		o.Diagnosis = diagnosis
		o.Handback = map[Event]outcome.Handback{Stalled: outcome.AtStall, Late: outcome.AtAnswerTime, Outlived: outcome.AtLimit}[event]
	}
	o.JobTime, o.Limit = o.Limit.Seconds, p.End.Limit
	for _, addEffects := range p.Effects {
		addEffects(&o, false)
	}
	return o
}
