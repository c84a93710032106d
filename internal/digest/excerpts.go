package digest

import (
	"cmp"
	"slices"

	"shellhelper/internal/outcome"
)

const (
	maxExcerpts = 20
	// maxAlike is how many errors of one kind are kept. Of lesser lines, it is one.
	maxAlike = 6
	// A kind that comes more often than this is routine, and only its first line is shown.
	routine = 50
	// Next to errors, mentions only fill the list up to this length.
	enough      = 8
	linesBefore = 6
	linesAfter  = 5
	// The context goes on for up to maxTrace lines while they are indented, as those of a stack trace are.
	maxTrace = 60
	// These bound the bytes of an excerpt's own line, and of each of its neighbours.
	lineWidth    = 700
	contextWidth = 160
)

type excerpt struct {
	outcome.Excerpt
	rank rank
	kind *kind
	next int64 // the number of the line that may be added to its context
}

// excerpts keeps the best lines so far, with their neighbours. Among equals, the earlier line stays.
type excerpts struct {
	kept   []excerpt                 // in the order of the stream
	recent [linesBefore]outcome.Line // by their numbers
	next   int64                     // the largest of those of kept
}

// see takes the next line. A fold ends any context.
func (e *excerpts) see(line outcome.Line, k *kind) {
	if line.Alike > 0 {
		return
	}
	if line.Number == e.next {
		context := narrow(line, contextWidth)
		indented := context.Text[0] == ' ' || context.Text[0] == '\t'
		for i := range e.kept {
			x := &e.kept[i]
			if after := line.Number - x.Line.Number; x.next == line.Number && (after <= linesAfter || indented && after <= maxTrace) {
				x.Context, x.next, e.next = append(x.Context, context), line.Number+1, line.Number+1
			}
		}
	}
	if r := e.admit(k); r != plain {
		e.next = line.Number + 1
		added := excerpt{Excerpt: outcome.Excerpt{Line: narrow(line, lineWidth)}, rank: r, kind: k, next: e.next}
		for _, before := range e.recent {
			if before.Number >= max(1, line.Number-linesBefore) {
				added.Context = append(added.Context, narrow(before, contextWidth))
			}
		}
		e.kept = append(e.kept, added)
	}
	e.recent[line.Number%linesBefore] = line
}

// admit makes room for a line and returns the rank to keep it under, or plain if it is not worth keeping.
func (e *excerpts) admit(k *kind) rank {
	r := k.rank
	if r == plain {
		return plain
	}
	alike, worst := 0, 0
	for i := range e.kept {
		if e.kept[i].kind == k {
			alike++
		}
		if e.kept[i].rank <= e.kept[worst].rank {
			worst = i
		}
	}
	if alike > 0 {
		if r < logged || alike >= maxAlike {
			return plain
		}
		r = repeat
	}
	if len(e.kept) == maxExcerpts {
		if r <= e.kept[worst].rank {
			return plain
		}
		e.kept = slices.Delete(e.kept, worst, worst+1)
	}
	return r
}

// best returns the excerpts by rank. Where an error is reported, lesser lines get less context or no room.
func (e *excerpts) best() []outcome.Excerpt {
	slices.SortStableFunc(e.kept, func(a, b excerpt) int { return cmp.Compare(b.rank, a.rank) })
	var best []outcome.Excerpt
	for _, x := range e.kept {
		distance := func(line outcome.Line) int64 { return max(line.Number-x.Line.Number, x.Line.Number-line.Number) }
		slices.SortFunc(x.Context, func(a, b outcome.Line) int { return cmp.Compare(distance(a), distance(b)) })
		switch {
		case x.rank >= logged && x.kind.count <= routine, e.kept[0].rank < logged:
		case x.rank == warning, x.rank == mention && len(best) >= enough, x.rank == repeat && x.kind.count > routine:
			continue
		case x.rank == repeat:
			x.Context = x.Context[:min(2, len(x.Context))]
		case x.rank < verdict && x.rank < e.kept[0].rank:
			x.Context = nil
		}
		x.Sure = x.kind.rank >= logged && isReport(x.Line.Text)
		best = append(best, x.Excerpt)
	}
	return best
}

// narrow returns a line without its colours, in about width bytes.
func narrow(line outcome.Line, width int) outcome.Line {
	clipped, _, _ := Clip(line, len(line.Text))
	text, more := visible([]byte(clipped)), ""
	if len(text) > width {
		text, more = text[:WholeRunes(text[:width])], "…"
	}
	line.Text, line.Missing = string(text)+more+"\n", 0
	return line
}
