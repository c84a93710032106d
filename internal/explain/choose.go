package explain

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"shellhelper/internal/digest"
	"shellhelper/internal/outcome"
)

// choose returns what fits of the digest: its start, the lines that seem to say what went wrong, and its end.
func (v *view) choose() (head, middle, tail []outcome.Line) {
	lines, room := v.digest.Lines, v.room
	start, end := edge{next: 1, step: 1}, edge{next: v.digest.Count, step: -1}
	// grow adds to an end the lines that are next to it, and fit in a share of the room. Its first line may take more.
	grow := func(e *edge, share int) {
		for share = min(share, room); start.taken+end.taken < len(lines); e.taken++ {
			line := lines[start.taken]
			near, far := line.Number, line.Last
			if e == &end {
				line = lines[len(lines)-1-end.taken]
				near, far = line.Last, line.Number
			}
			cost := v.cost(line, e.folded)
			if near != e.next || cost > share && (e.taken > 0 || cost > room) {
				return
			}
			share, room, e.next, e.folded = share-cost, room-cost, far+e.step, e.folded || line.Alike > 0
		}
	}
	if grow(&start, room); start.next > v.digest.Count {
		return lines, nil, nil
	}
	start, room = edge{next: 1, step: 1}, v.room
	grow(&end, v.room/4)
	grow(&start, v.room/6)
	middle, room = v.pick(start.next, end.next, room)
	// A failure is mostly explained at the end, and a file is read from its start.
	if v.failed {
		grow(&end, room)
	}
	grow(&start, room)
	grow(&end, room)
	middle = slices.DeleteFunc(middle, func(line outcome.Line) bool { return line.Number < start.next || line.Number > end.next })
	return lines[:start.taken], middle, lines[len(lines)-end.taken:]
}

// An edge is the start or the end of a stream, as far as it has been chosen.
type edge struct {
	taken      int
	next, step int64 // the number of the line that it would take next, and the way that it grows
	folded     bool  // so further lines are numbered
}

// pick returns the best excerpts between two lines that fit, in order, and the room that is left.
func (v *view) pick(from, to int64, room int) ([]outcome.Line, int) {
	picked := map[int64]outcome.Line{}
	add := func(line outcome.Line) bool {
		if line.Number < from || line.Number > to || len(picked[line.Number].Text) >= len(line.Text) {
			return true
		}
		cost := v.cost(line, true)
		if cost > room {
			return false
		}
		room, picked[line.Number] = room-cost, line
		return true
	}
	// Where nothing has failed, the output may be source code, in which words of trouble mean nothing.
	excerpts := slices.DeleteFunc(slices.Clone(v.digest.Excerpts), func(x outcome.Excerpt) bool { return !v.failed && !x.Sure })
	// The lines themselves come first, in up to half of the room, so that no context crowds one out.
	half := room / 2
	for _, x := range excerpts {
		if room > half {
			add(x.Line)
		}
	}
	for _, x := range excerpts {
		for _, line := range slices.Concat([]outcome.Line{x.Line}, x.Context) {
			if !add(line) {
				break
			}
		}
	}
	return slices.SortedFunc(maps.Values(picked), func(a, b outcome.Line) int { return cmp.Compare(a.Number, b.Number) }), room
}

func (v *view) cost(line outcome.Line, numbered bool) int {
	if line.Alike > 0 {
		return len(v.foldNote(line)) + len("\n[]\n")
	}
	text, _, _ := v.clip(line)
	if numbered {
		return len(strconv.FormatInt(line.Number, 10) + ": " + Clean(text))
	}
	return len(Clean(text))
}

// clip shortens a line that would take over two thirds of the room, and returns the offsets of what is missing.
func (v *view) clip(line outcome.Line) (text string, from, to int64) {
	const narrowest = 8
	width, most := len(line.Text), v.room/3*2
	if line.Missing > 0 && v.digest.Clipped > 1 {
		width = digest.ShortClip
	}
	for ; ; width = min(width, most) * 3 / 4 {
		if text, from, to = digest.Clip(line, width); width < narrowest || len(Clean(text)) <= most {
			return text, from, to
		}
	}
}
