package digest

import (
	"bytes"
	"cmp"
	"slices"

	"shellhelper/internal/outcome"
)

const (
	maxExcerpts = 20
	// maxAlike is how many errors of one shape are kept. Of lesser lines, it is one.
	maxAlike = 6
	// A shape that comes more often than this is routine, and only its first line is shown.
	routine = 50
	// Next to errors, mentions only fill the list up to this length.
	enough      = 8
	linesBefore = 6
	linesAfter  = 5
	// These bound the bytes of an excerpt's own line, and of each of its neighbours.
	lineWidth    = 700
	contextWidth = 160
)

// A place says where a line is: its number in the stream, and its bytes in the short form.
type place struct {
	number, offset int64
	size           int
	context        string // its text as context, once an excerpt needs it; they all share it
}

type excerpt struct {
	outcome.Excerpt
	rank       rank
	shape      uint32
	later      int   // how many lines of its shape came after it
	contextEnd int64 // the value of seen at its last line of context
}

// excerpts keeps the best lines so far, with their neighbours. Among equals, the earlier line stays.
type excerpts struct {
	kept       []excerpt // in the order of the stream
	recent     [linesBefore]place
	seen       int64
	contextEnd int64 // the value of seen up to which some excerpt wants context
}

// see takes the next line. The short form so far ends with tail, and tail ends with this line.
func (e *excerpts) see(at place, r rank, shape uint32, tail []byte) {
	e.seen++
	if r != plain || e.seen <= e.contextEnd {
		e.use(&at, r, shape, tail)
	}
	e.recent[uint64(e.seen)%linesBefore] = at
}

func (e *excerpts) use(at *place, r rank, shape uint32, tail []byte) {
	tailOffset := at.offset + int64(at.size-len(tail))
	text := func(p *place, width int) string { return narrow(tail[p.offset-tailOffset:][:p.size], width) }
	asContext := func(p *place) outcome.Line {
		if p.context == "" {
			p.context = text(p, contextWidth)
		}
		return outcome.Line{Number: p.number, Offset: p.offset, Text: p.context}
	}
	for i := len(e.kept) - 1; i >= 0 && e.seen <= e.kept[i].contextEnd; i-- {
		e.kept[i].Context = append(e.kept[i].Context, asContext(at))
	}
	if r = e.admit(r, shape); r == plain {
		return
	}
	e.contextEnd = e.seen + linesAfter
	added := excerpt{rank: r, shape: shape, contextEnd: e.contextEnd}
	added.Line = outcome.Line{Number: at.number, Offset: at.offset, Text: text(at, lineWidth)}
	added.Context = make([]outcome.Line, 0, linesBefore+linesAfter)
	for i := range e.recent {
		if e.recent[i].size > 0 {
			added.Context = append(added.Context, asContext(&e.recent[i]))
		}
	}
	e.kept = append(e.kept, added)
}

// admit makes room for a line and returns the rank to keep it under, or plain if it is not worth keeping.
func (e *excerpts) admit(r rank, shape uint32) rank {
	if r == plain {
		return plain
	}
	alike, worst := 0, 0
	for i := range e.kept {
		if e.kept[i].shape == shape {
			alike++
			e.kept[i].later++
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

// interrupt says that the next line is no neighbour of the last.
func (e *excerpts) interrupt() {
	e.recent = [linesBefore]place{}
	e.seen += linesAfter
}

// best returns the excerpts by rank. Where an error is reported, lesser lines get less context or no room.
func (e *excerpts) best() []outcome.Excerpt {
	slices.SortStableFunc(e.kept, func(a, b excerpt) int { return cmp.Compare(b.rank, a.rank) })
	var best []outcome.Excerpt
	for _, x := range e.kept {
		switch {
		case x.rank >= logged && x.later <= routine, e.kept[0].rank < logged:
		case x.rank == warning, x.rank == mention && len(best) >= enough, x.rank == repeat && x.later > routine:
			continue
		case x.rank == repeat:
			x.Context = slices.DeleteFunc(x.Context, func(line outcome.Line) bool {
				return line.Number < x.Line.Number-1 || line.Number > x.Line.Number+1
			})
		case x.rank < verdict && x.rank < e.kept[0].rank:
			x.Context = nil
		}
		best = append(best, x.Excerpt)
	}
	return best
}

// narrow returns what a terminal would show of a line, in about width bytes, and then its count if it is folded.
func narrow(text []byte, width int) string {
	line, count, _ := bytes.Cut(text, []byte("\n"))
	if line = visible(line); len(line) > width {
		return string(line[:WholeRunes(line[:width])]) + "…\n" + string(count)
	}
	return string(line) + "\n" + string(count)
}
