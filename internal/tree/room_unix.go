//go:build unix

package tree

import (
	"context"
	"math"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
)

// A start takes one of these turns, and a start that must be alone takes them all.
const allTurns = math.MaxInt32

// room keeps keepers from using up the limit on processes, which would leave no shell a place.
type room struct {
	turns         *semaphore.Weighted
	tight         atomic.Bool // the limit has been met, so one idle keeper is all that stays
	failedRetries atomic.Int64
}

// startInRoom tries once more, alone, if it meets the limit on processes. Starts that run together
// near the limit can each get a part of what they need, so that none gets all.
func (p *Pool) startInRoom(ctx context.Context, c Command, choice keeperChoice) (*Tree, *outcome.StartError) {
	r := &p.room
	if failure := r.await(ctx, c, 1); failure != nil {
		return nil, failure
	}
	t, failure := p.start(ctx, c, choice)
	failedBefore := r.failedRetries.Load()
	if r.turns.Release(1); failure == nil || failure.Reason != keeper.ProcessLimit {
		return t, failure
	}

	r.tight.Store(true)
	if late := r.await(ctx, c, allTurns); late != nil {
		return nil, late
	}
	defer r.turns.Release(allTurns)
	if r.failedRetries.Load() != failedBefore { // A call ahead of this one has just found no room.
		return nil, failure
	}
	p.shed()
	if t, failure = p.start(ctx, c, choice); failure != nil && failure.Reason == keeper.ProcessLimit {
		r.failedRetries.Add(1)
	}
	return t, failure
}

// await is bounded, because a start that holds a turn may be waiting for a mount that hangs.
func (r *room) await(ctx context.Context, c Command, turns int64) *outcome.StartError {
	patience, cancel := context.WithTimeout(ctx, c.startTime())
	defer cancel()
	switch {
	case r.turns.Acquire(patience, turns) == nil:
		return nil
	case ctx.Err() != nil:
		return &outcome.StartError{Fault: outcome.NoAnswer}
	}
	return &outcome.StartError{Fault: outcome.Shortage, Reason: keeper.ProcessLimit}
}

// shed ends all idle keepers but one where room is tight, and returns when their threads are gone.
func (p *Pool) shed() {
	for p.room.tight.Load() {
		k := p.popIdle(1)
		if k == nil {
			return
		}
		k.retire()
		p.discard(k, keeper.KillPatience)
	}
}
