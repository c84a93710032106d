package output

import (
	"bytes"
	"slices"
	"strings"

	"shellhelper/internal/digest"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/secret"
)

// roomForMarks spares a text the growing that a marker and a few masks would cause.
const roomForMarks = 512

// An exact keeps the head and tail of a stream as they were written, for a program. That may be many
// megabytes, so it keeps them in blocks: one slice would leave several times its size as garbage while it grew.
type exact struct {
	limit      int
	raw        bool           // take also gives the bytes
	filter     *secret.Filter // masks only what take returns, so that a flood costs nothing
	head, tail blocks
	total      int64
}

// blocks hold whole characters.
type blocks struct {
	list  [][]byte
	size  int
	spare []byte
}

func (b *blocks) add(p []byte) {
	if last := len(b.list) - 1; last >= 0 && len(b.list[last])+len(p) <= chunkSize {
		b.list[last] = append(b.list[last], p...)
	} else {
		b.list, b.spare = append(b.list, append(b.spare[:0], p...)), nil
	}
	b.size += len(p)
}

// trim drops blocks from the start, as long as keep bytes are left.
func (b *blocks) trim(keep int) {
	for b.size-len(b.list[0]) >= keep {
		b.size -= len(b.list[0])
		b.spare, b.list[0], b.list = b.list[0], nil, b.list[1:]
	}
}

// write allows a nil exact.
func (e *exact) write(p []byte) {
	if e == nil {
		return
	}
	e.total += int64(len(p))
	if e.tail.size == 0 {
		n := len(p)
		if room := e.limit/2 - e.head.size; n > room {
			n = digest.WholeRunes(p[:room])
		}
		e.head.add(p[:n])
		p = p[n:]
	}
	if len(p) > 0 {
		e.tail.add(p)
		e.tail.trim(e.limit - e.head.size)
	}
}

// take returns what is kept, and empties e. With last, the stream has ended.
func (e *exact) take(last bool) *outcome.Exact {
	if e == nil {
		return nil
	}
	head, tail, kept := e.head, e.tail, &outcome.Exact{Bytes: e.total}
	e.head, e.tail, e.total = blocks{}, blocks{}, 0
	if kept.Bytes > int64(e.limit) {
		keep := e.limit - e.limit/2
		tail.trim(keep)
		first := digest.FromRuneStart(tail.list[0][max(0, tail.size-keep):])
		kept.Dropped = kept.Bytes - int64(head.size+tail.size-len(tail.list[0])+len(first))
		tail.list[0] = first
	}
	if e.raw {
		kept.Raw = bytes.Join(slices.Concat(head.list, tail.list), nil)
	}
	var text strings.Builder
	text.Grow(head.size + tail.size + roomForMarks)
	for _, block := range head.list {
		text.Write(e.filter.Write(block))
	}
	if kept.Dropped > 0 {
		text.Write(e.filter.Cut())
		text.WriteString(explain.CutMarker(text.String(), kept.Dropped))
	}
	for _, block := range tail.list {
		text.Write(e.filter.Write(block))
	}
	if last {
		text.Write(e.filter.Cut())
	} else {
		text.Write(e.filter.Pause())
	}
	kept.Text = text.String()
	return kept
}
