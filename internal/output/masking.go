package output

import (
	"bytes"
	"slices"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/secret"
)

const (
	// quietTime is how long output waits, if it may be the start of a secret or is part of a flood.
	quietTime = 250 * time.Millisecond
	// blockSize is the least that a program writes when its buffer is full. Such a piece may end anywhere.
	blockSize = 4096
	// floodSize is how much of a stream is masked in any case. Of the rest, only what is saved or shown is.
	floodSize = 64 << 20
	// floodMargin is masked before a flood's tail, so that a secret which lies across its start is found.
	floodMargin = 16 << 10
	// maxPrompt is how much is kept of a line that has not ended.
	maxPrompt = 256
)

// Masking says what is kept out of a command's output. The zero value masks nothing.
type Masking struct {
	Secrets secret.Set
	// ValuesInExact masks the values of variables even in the exact output that a program gets.
	ValuesInExact bool
}

func (m Masking) inExact() secret.Set {
	if !m.ValuesInExact {
		return secret.Set{}
	}
	return m.Secrets.ValuesOnly()
}

// A masker is the part of a Stream that stands between what is read and what is kept. The Stream's lock guards it.
type masker struct {
	masking   Masking
	filter    *secret.Filter
	late      secret.Set // what was learned after the unread output had been masked
	flood     []byte     // the end of a flood, which is yet to be masked
	skipped   bool       // output before flood was passed over
	followers int        // of the masked output, which need all of it
	lastPiece int        // its size
	lastTime  time.Time
	timer     *time.Timer // nil unless output waits
	prompt    []byte
	masked    bool // the unread output holds a mask
}

// mask takes output as it was written.
func (s *Stream) mask(data []byte) {
	s.lastPiece, s.lastTime = len(data), time.Now()
	if b := &s.buffer; len(data) >= blockSize && b.total > floodSize && b.spill != nil && b.spill.room == 0 && s.followers == 0 && !s.masking.Secrets.IsEmpty() {
		s.passOver(data)
	} else {
		s.catchUp()
		s.keep(s.filter.Write(data))
	}
	s.planRelease()
}

// passOver keeps only the end of a flood, and masks none of it yet.
func (s *Stream) passOver(data []byte) {
	size := s.buffer.limit - s.buffer.limit/2 + floodMargin
	if len(data) >= size {
		s.skip(s.flood)
		s.skip(data[:len(data)-size])
		s.flood, data = s.flood[:0], data[len(data)-size:]
	} else if old := len(s.flood) - size; old > size { // Moving it only now and then keeps the cost linear.
		s.skip(s.flood[:old])
		s.flood = slices.Delete(s.flood, 0, old)
	}
	s.flood = append(s.flood, data...)
}

func (s *Stream) skip(data []byte) {
	if len(data) == 0 {
		return
	}
	if !s.skipped {
		s.keep(s.filter.Cut())
	}
	s.skipped = true
	s.buffer.skip(data)
}

// catchUp masks and keeps the end of a flood.
func (s *Stream) catchUp() {
	if len(s.flood) > 0 {
		s.keep(s.filter.Write(s.flood))
		s.flood, s.skipped = s.flood[:0], false
	}
}

// release keeps what waits, as far as that is safe. With last, the stream has ended.
func (s *Stream) release(last bool) {
	if s.catchUp(); last {
		s.keep(s.filter.Cut())
	} else if s.filter.Holds() && s.lastPiece < blockSize {
		s.keep(s.filter.Pause())
	}
}

// planRelease sees to it that no output waits for long, since a pattern or a terminal may need it.
func (s *Stream) planRelease() {
	if s.timer != nil || len(s.flood) == 0 && !s.filter.Holds() {
		return
	}
	s.timer = time.AfterFunc(quietTime, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		defer s.survive()
		s.timer = nil
		if s.catchUp(); time.Since(s.lastTime) >= quietTime {
			s.keep(s.filter.Pause())
		} else {
			s.planRelease()
		}
	})
}

func (s *Stream) notePrompt(data []byte) {
	data = data[max(0, len(data)-maxPrompt):]
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		s.prompt, data = s.prompt[:0], data[end+1:]
	}
	s.prompt = append(slices.Delete(s.prompt, 0, max(0, len(s.prompt)+len(data)-maxPrompt)), data...)
}

// AsksForSecret reports whether the command's last words are a prompt for a password or the like.
func (out *Output) AsksForSecret() bool {
	return slices.ContainsFunc([]*Stream{out.stdout, out.stderr}, func(s *Stream) bool {
		s.Flush(false)
		s.mu.Lock()
		defer s.mu.Unlock()
		return secret.AsksForSecret(s.prompt)
	})
}

// Learn masks more variables' values, also in the output that has come and is unread.
func (out *Output) Learn(secrets secret.Set) {
	streams := []*Stream{out.stdout, out.stderr}
	if out.display != nil {
		streams = append(streams, out.display.lines)
	}
	for _, s := range streams {
		s.mu.Lock()
		news := secrets.Beyond(s.masking.Secrets)
		s.masking.Secrets, s.late = s.masking.Secrets.With(news), s.late.With(news)
		if s.filter.Learn(news); s.exact != nil && s.masking.ValuesInExact {
			s.exact.filter.Learn(news)
		}
		s.mu.Unlock()
	}
}

// maskLate masks what was kept before late was known. It waits for the disk, and returns the file that takes the place of sp.
func maskLate(late secret.Set, kept *outcome.Stream, sp *spill) *spill {
	filter := secret.NewFilter(late)
	mask := func(text string) string { return string(filter.Write([]byte(text))) + string(filter.Cut()) }
	if kept.Head, kept.Tail = mask(kept.Head), mask(kept.Tail); kept.Digest == nil {
		kept.Masked = kept.Masked || late.HasMask([]byte(kept.Head))
		return sp
	}
	maskLines := func(lines []outcome.Line) {
		for i := range lines {
			lines[i].Text = late.Mask(lines[i].Text)
		}
	}
	maskLines(kept.Digest.Lines)
	for i := range kept.Digest.Excerpts {
		excerpt := &kept.Digest.Excerpts[i]
		excerpt.Line.Text = late.Mask(excerpt.Line.Text)
		maskLines(excerpt.Context)
	}
	if sp.lastWrite == nil {
		return sp
	}
	masked, chunk := sp.store.newSpill(), make([]byte, chunkSize)
	filter = secret.NewFilter(late)
	kept.Digest.Saved = 0 // Masks that are longer than their values may push the last lines out.
	save := func(p []byte) {
		kept.Digest.Saved += int64(bytes.Count(p[:min(int64(len(p)), masked.room)], []byte("\n")))
		masked.write(p)
		kept.Masked = kept.Masked || late.HasMask(p)
	}
	for offset, n := int64(0), 1; n > 0; offset += int64(n) {
		n = sp.readAt(chunk, offset) // This waits for the last write too, so few bytes are ever queued.
		save(filter.Write(chunk[:n]))
	}
	save(filter.Cut())
	sp.store.later(0, func() { sp.store.remove(sp) })
	return masked
}
