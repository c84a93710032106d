package output

import (
	"bytes"
	"slices"

	"shellhelper/internal/digest"
	"shellhelper/internal/outcome"
)

// A buffer holds the first and last limit/2 bytes that were written to it.
type buffer struct {
	limit int
	store *Store
	data  []byte // the head, then at least the tail
	total int64
	// These are nil until the output is over the limit.
	spill  *spill
	digest *digest.Writer
	saved  int64 // the lines that are whole in spill
}

func (b *buffer) write(p []byte) {
	if b.spill == nil && b.total+int64(len(p)) > int64(b.limit) {
		b.spill, b.digest = b.store.newSpill(), digest.New(b.limit)
		b.save(b.data)
	}
	b.total += int64(len(p))
	if b.spill == nil {
		b.data = append(b.data, p...)
		return
	}
	b.save(p)
	head := b.limit / 2
	tail := b.limit - head
	missing := max(0, head-len(b.data))
	b.data, p = append(b.data, p[:missing]...), p[missing:]
	switch {
	case len(p) >= tail:
		b.data, p = b.data[:head], p[len(p)-tail:]
	case len(b.data) >= head+2*tail: // moving the tail only now and then keeps the cost linear
		b.data = slices.Delete(b.data, head, len(b.data)-tail)
	}
	b.data = append(b.data, p...)
}

// save hands p to the digest and the spill, which may take only a part of it, or none.
func (b *buffer) save(p []byte) {
	b.digest.Add(p)
	room, before := b.spill.room, b.spill.lastWrite
	if b.spill.write(p); b.spill.lastWrite != before {
		b.saved += int64(bytes.Count(p[:min(int64(len(p)), room)], []byte("\n")))
	}
}

// take returns what is kept, and the unfinished spill if the output was cut. It empties the buffer.
func (b *buffer) take() (outcome.Stream, *spill) {
	kept := outcome.Stream{Bytes: b.total}
	head, tail := b.data, []byte(nil)
	if b.spill != nil {
		head, tail = b.data[:b.limit/2], b.end()
		head, tail = head[:digest.WholeRunes(head)], digest.FromRuneStart(tail)
	}
	kept.Head, kept.Tail = string(head), string(tail)
	kept.Dropped = b.total - int64(len(head)+len(tail))
	if b.digest != nil {
		kept.Digest = b.digest.Finish(b.end())
		kept.Digest.Saved = b.saved
	}
	sp := b.spill
	*b = buffer{limit: b.limit, store: b.store}
	return kept, sp
}

// end returns the tail of a stream that is over the limit. Masks may have made that of a flood shorter.
func (b *buffer) end() []byte { return b.data[max(b.limit/2, len(b.data)-(b.limit-b.limit/2)):] }

// skip counts p, which is neither saved nor searched, and ends the tail so far.
func (b *buffer) skip(p []byte) {
	b.total, b.data = b.total+int64(len(p)), b.data[:b.limit/2]
	b.digest.Skip(p)
}

// gap returns the offsets between which the output is no longer in memory.
func (b *buffer) gap() (from, to int64) {
	from = int64(min(b.limit/2, len(b.data)))
	return from, b.total - (int64(len(b.data)) - from)
}

// readAt fills p from offset, or from the next byte that is in memory. It returns the offset after what it read.
func (b *buffer) readAt(p []byte, offset int64) (n int, next int64) {
	from, to := b.gap()
	if offset < from {
		n = copy(p, b.data[offset:from])
	} else {
		offset = max(offset, to)
		n = copy(p, b.data[from+offset-to:])
	}
	return n, offset + int64(n)
}
