package changes

import (
	"bufio"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
)

// The two ends of a span together wait for less than 2 s. Tests on a busy machine give them longer.
var (
	saveTime  = 900 * time.Millisecond  // until when Begin lets the saver catch up before it looks
	beginTime = 1200 * time.Millisecond // until when it looks, and lets the saver copy what it found
	spanTime  = 1850 * time.Millisecond
)

// A Span is the time in which one command runs. It gathers what changes meanwhile.
type Span struct {
	tracker          *Tracker
	session, command string
	began            time.Time
	waited           time.Duration
	isBlind          bool    // it began before the first look was over
	entries          []Entry // in order; under the tracker's turn
	isJob, isShared  bool    // under the tracker's mu
}

// Begin returns when the files are saved as they are now, or its time is over. The span must End.
// session and command are for the list of changes.
func (t *Tracker) Begin(session, command string) *Span {
	began, looked := time.Now(), true
	if t.Off() == 0 {
		t.saver.await(began.Add(saveTime))
		_, looked = ioqueue.Within(beginTime-time.Since(began), func() bool {
			t.turn.Lock()
			defer t.turn.Unlock()
			if t.tree != nil {
				t.checkStore()
				t.look(nil)
			}
			return true
		})
		t.saver.await(began.Add(beginTime))
	}
	// After a look that came too late, the span also gets what had changed before it.
	s := &Span{tracker: t, session: session, command: command, waited: time.Since(began), isBlind: !t.isReady.Load(), isShared: !looked}
	t.add(s)
	return s
}

func (t *Tracker) add(s *Span) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.began = time.Now()
	if t.spans = append(t.spans, s); len(t.spans) > 1 {
		for _, other := range t.spans {
			other.isShared = true
		}
	} else if t.presence != nil {
		t.presence.setRunning(true)
	}
}

// remove leaves next in the place of s, unless that is nil.
func (t *Tracker) remove(s, next *Span) (isJob, isShared bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.spans = slices.DeleteFunc(t.spans, func(other *Span) bool { return other == s }); next != nil {
		next.isShared = len(t.spans) > 0
		t.spans = append(t.spans, next)
	}
	if len(t.spans) == 0 && t.presence != nil {
		t.presence.setRunning(false)
	}
	return s.isJob, s.isShared
}

// Detach says that the command goes on as a job.
func (s *Span) Detach() {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	s.isJob = true
}

// Drop takes the place of End for a command that did not start.
func (s *Span) Drop() { s.tracker.remove(s, nil) }

// End records what has changed, and returns it. What takes too long is finished afterwards.
func (s *Span) End() *outcome.Changes { return s.end(nil) }

// Split is like End for a command whose children go on. The span that it returns is theirs.
func (s *Span) Split() (*outcome.Changes, *Span) {
	next := &Span{tracker: s.tracker, session: s.session, command: s.command, began: time.Now(), isJob: true}
	return s.end(next), next
}

func (s *Span) end(next *Span) *outcome.Changes {
	t := s.tracker
	var latest atomic.Pointer[outcome.Changes]
	latest.Store(&outcome.Changes{Unknown: outcome.StillLooking})
	t.ending.Add(1)
	limit := spanTime - s.waited
	if s.isBlind && t.Off() == 0 && !t.isReady.Load() {
		limit = 0
	}
	ioqueue.Within(limit, func() bool {
		defer t.ending.Done()
		s.record(next, latest.Store)
		return true
	})
	switch {
	case t.Off() != 0:
		return &outcome.Changes{Unknown: t.Off()}
	case s.isBlind:
		return &outcome.Changes{Unknown: outcome.StartedEarly}
	}
	return latest.Load()
}

// record gives publish the report, and a better one each time that more is sure to be saved.
func (s *Span) record(next *Span, publish func(*outcome.Changes)) {
	t := s.tracker
	t.turn.Lock()
	defer t.turn.Unlock()
	if t.tree != nil {
		t.look(s)
	}
	isJob, isShared := t.remove(s, next)
	if t.tree == nil {
		return
	}
	c := &Change{Header: Header{Time: time.Now(), Session: s.session, Command: s.command}, entries: s.entries}
	isKept, isUndo := false, false
	if len(c.entries) > 0 {
		t.checkStore()
		t.store.refresh()
		isShared = isShared || t.presence.othersRanSince(s.began, t.tree.root)
		c.Shared = isShared || isJob
		if c.ID = s.undoThatDid(c.entries); c.ID != "" {
			isKept, isUndo = true, true
		} else {
			c.ID, c.entries = newID(), withCompanions(c.entries, t.tree.state)
			isKept = t.options.Limit > 0 && t.store.write(c) == nil
		}
	}
	unwatched := t.tree.firstUnwatched()
	tell := func(promised map[*State]heldFile) {
		r := report(c, func(e Entry) bool {
			_, isPromised := promised[e.before]
			return isKept && (!e.needsCopy() || isPromised || t.store.has(e.before.sum))
		})
		r.Summary.Unwatched, r.Summary.Job, r.Summary.Shared, r.Summary.NoCopies = unwatched, isJob, isShared, t.options.Limit == 0
		r.Summary.CanRestore = r.Summary.CanRestore && !isUndo // It has said so itself.
		publish(r)
	}
	tell(nil)
	if isKept {
		t.saver.rescue(c, tell)
		t.saver.wake(true) // The record itself takes room.
	}
	t.releaseFiles()
}

// undoThatDid returns the ID of an undo that ran in this span, if that accounts for all of entries.
func (s *Span) undoThatDid(entries []Entry) string {
	store := s.tracker.store
	names := store.records()
	if len(names) == 0 {
		return ""
	}
	f, _ := os.Open(store.path(recordsFolder, names[0]))
	defer f.Close()
	r := bufio.NewReader(f)
	h, _ := decodeHeader(r)
	if h.Undoes == "" || h.Session != s.session || h.Time.Before(s.began) {
		return ""
	}
	alike := func(a, b *State) bool { return same(a, b) || a.is(folder) && b.is(folder) }
	explained := 0
	_ = readLines(r, func(its Entry) {
		if e, found := find(entries, its.Path); found && alike(its.before, e.before) && alike(its.after, e.after) {
			explained++
		}
	})
	if explained < len(entries) {
		return ""
	}
	return h.ID
}
