package output

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"

	"shellhelper/internal/digest"
	"shellhelper/internal/outcome"
	"shellhelper/internal/secret"
)

const (
	chunkSize = 64 << 10
	// pipeMax is the most that a pipe holds, unless its owner has raised the system's limit.
	pipeMax = 1 << 20
)

// Chunks are shared, so that a silent command holds none.
var chunks = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// A Stream drains one of a command's outputs for as long as anything writes to it.
type Stream struct {
	conn     syscall.RawConn // nil for an output that does not exist
	onData   func([]byte)
	panicked func(reason any)
	store    *Store

	mu      sync.Mutex // guards the rest, and orders reads; never held while waiting for the disk
	buffer  buffer
	taken   int64  // bytes that Take has returned
	partial []byte // the start of a character, held back until it is whole
	ended   bool
	widened bool
	filter  *secret.Filter // nil if there is nothing to mask
	raw     *buffer        // the output before filter, if both are wanted
	divert  io.Writer      // takes the output in place of buffer and onData; may be nil
}

// Masking says what is kept out of a stream. The zero value masks nothing.
type Masking struct {
	Secrets secret.Set
	KeepRaw bool // Take also gives the output as it was written
}

// Drain reads file, which must not block and may be nil, until the caller closes it. It keeps
// limit bytes, and shows each piece to onData, which must not keep it. A panic ends the stream, and goes to panicked.
func Drain(file *os.File, limit int, store *Store, m Masking, onData func([]byte), panicked func(reason any)) *Stream {
	s := &Stream{onData: onData, panicked: panicked, store: store, buffer: buffer{limit: limit, store: store}, filter: secret.NewFilter(m.Secrets)}
	if s.filter != nil && m.KeepRaw {
		s.raw = &buffer{limit: limit, store: NewStore(store.folder, 0)}
	}
	if s.conn = rawConn(file); s.conn != nil {
		go func() { _ = s.conn.Read(s.readAvailable) }()
	}
	return s
}

// readAvailable reads until it would block, and reports whether the output has ended.
func (s *Stream) readAvailable(fd uintptr) bool {
	for {
		s.mu.Lock()
		n, ended := s.read(fd), s.ended
		backlog := s.buffer.spill.backlog()
		s.mu.Unlock()
		if n == 0 {
			return ended
		}
		if backlog != nil {
			_ = backlog.Wait() // if the disk has stalled, the next write ends the file
		}
	}
}

// read takes in one chunk and returns its size. The caller holds mu.
func (s *Stream) read(fd uintptr) int {
	if s.ended {
		return 0
	}
	chunk := chunks.Get().(*[chunkSize]byte)
	defer chunks.Put(chunk)
	held := copy(chunk[:], s.partial)
	n, err := readNow(fd, chunk[held:])
	if n <= 0 {
		s.ended = !errors.Is(err, syscall.EAGAIN) // a terminal ends with EIO
		return 0
	}
	data := chunk[:held+n]
	if len(data) == chunkSize && !s.widened {
		s.widened = true
		widen(fd)
	}
	whole := digest.WholeRunes(data)
	s.partial = append(s.partial[:0], data[whole:]...)
	s.accept(data[:whole])
	return n
}

func (s *Stream) accept(data []byte) {
	defer func() {
		if reason := recover(); reason != nil {
			s.ended = true
			s.panicked(reason)
		}
	}()
	switch {
	case s.divert != nil:
		_, _ = s.divert.Write(data)
	case s.filter == nil:
		s.keep(data)
	default:
		if s.raw != nil {
			s.raw.write(data)
		}
		s.keep(s.filter.Write(data))
	}
}

func (s *Stream) keep(data []byte) {
	if len(data) > 0 {
		s.buffer.write(data)
		s.onData(data)
	}
}

// Flush takes in all that has been written so far, without waiting for whoever may write more.
// With last, the stream ends there.
func (s *Stream) Flush(last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil && !s.ended {
		_ = s.conn.Control(func(fd uintptr) {
			for total, n := 0, 1; n > 0 && total < pipeMax; total += n {
				n = s.read(fd)
			}
		})
	}
	if last {
		s.accept(s.partial)
		s.partial, s.ended = nil, true
	}
	switch {
	case s.filter == nil:
	case last:
		s.keep(s.filter.Close())
	default:
		s.keep(s.filter.Peek())
	}
}

// Add takes in output that comes from no file.
func (s *Stream) Add(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accept(data)
}

// Divert sends what is written from now on to w, and keeps none of it. A nil w ends that.
func (s *Stream) Divert(w io.Writer) {
	s.Flush(false)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.divert = w
}

// IsEmpty reports whether Take would return nothing.
func (s *Stream) IsEmpty() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.buffer.total == 0
}

// Take returns the output that no earlier Take has. It waits for the spill file, unless the disk stalls.
func (s *Stream) Take() outcome.Stream {
	s.mu.Lock()
	s.taken += s.buffer.total
	kept, sp := s.buffer.take()
	if s.raw != nil {
		raw, _ := s.raw.take()
		kept.Unmasked = &outcome.Stream{Head: raw.Head, Tail: raw.Tail, Dropped: raw.Dropped}
	}
	s.mu.Unlock()
	if sp != nil {
		kept.File, kept.FileBytes, kept.FileLost = sp.finish()
	}
	return kept
}

// WithCopy saves what Take returned to a file, if it dropped nothing and the text may still cut it.
// It waits for the file, unless the disk stalls.
func (s *Stream) WithCopy(kept outcome.Stream) outcome.Stream {
	if kept.Dropped == 0 && kept.Bytes > outcome.ShownWhole {
		sp := s.store.newSpill()
		sp.write([]byte(kept.Head))
		kept.Copy, kept.FileBytes, kept.FileLost = sp.finish()
	}
	return kept
}

// Peek fills p with output that is yet to be taken, from offset on, and returns the offset to go on
// from. It skips what is neither in memory nor in the spill file.
func (s *Stream) Peek(p []byte, offset int64) (n int, next int64) {
	s.mu.Lock()
	taken, sp := s.taken, s.buffer.spill
	offset = max(0, offset-taken)
	from, to := s.buffer.gap()
	n, next = s.buffer.readAt(p, offset)
	s.mu.Unlock()
	if from <= offset && offset < to {
		if saved := sp.readAt(p, offset); saved > 0 {
			n, next = saved, offset+int64(saved)
		}
	}
	return n, taken + next
}
