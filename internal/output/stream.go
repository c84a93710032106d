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
	onRaw    func([]byte)    // is shown each piece as it was written
	onData   func([]byte)    // is shown what is kept, which is masked
	panicked func(reason any)
	store    *Store

	mu      sync.Mutex // guards the rest, and orders reads; never held while waiting for the disk
	buffer  buffer
	taken   int64  // bytes that Take has returned
	partial []byte // the start of a character, held back until it is whole
	ended   bool
	widened bool
	exact   *exact    // nil unless it was asked for
	divert  io.Writer // takes the output in place of all else; may be nil
	masker
}

// newStream takes two functions that must not keep what they are shown. A panic ends the stream, and goes to panicked.
func newStream(store *Store, o Options, onRaw, onData func([]byte), panicked func(reason any)) *Stream {
	s := &Stream{onRaw: onRaw, onData: onData, panicked: panicked, store: store, buffer: buffer{limit: o.Limit, store: store}}
	s.masker = masker{masking: o.Masking, filter: secret.NewFilter(o.Masking.Secrets)}
	if o.Exact > 0 {
		s.exact = &exact{limit: o.Exact, raw: o.Raw, filter: secret.NewFilter(o.Masking.inExact())}
	}
	return s
}

// drain reads file, which must not block and may be nil, until the caller closes it.
func (s *Stream) drain(file *os.File) {
	if s.conn = rawConn(file); s.conn != nil {
		go func() { _ = s.conn.Read(s.readAvailable) }()
	}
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
	defer s.survive()
	switch {
	case len(data) == 0:
	case s.divert != nil:
		_, _ = s.divert.Write(data)
	default:
		s.exact.write(data)
		s.onRaw(data)
		s.mask(data)
	}
}

// survive must be deferred.
func (s *Stream) survive() {
	if reason := recover(); reason != nil {
		s.ended = true
		s.panicked(reason)
	}
}

func (s *Stream) keep(data []byte) {
	if len(data) > 0 {
		s.buffer.write(data)
		s.masked = s.masked || s.masking.Secrets.HasMask(data)
		s.notePrompt(data)
		s.onData(data)
	}
}

// Flush takes in all that has been written so far, without waiting for whoever may write more.
// With last, the stream ends there.
func (s *Stream) Flush(last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.survive()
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
	s.release(last)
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
	s.catchUp()
	s.taken += s.buffer.total
	kept, sp := s.buffer.take()
	kept.Exact = s.exact.take(s.ended)
	kept.Masked, s.masked = s.masked, false
	late := s.late
	s.late = secret.Set{}
	s.mu.Unlock()
	if !late.IsEmpty() {
		sp = maskLate(late, &kept, sp)
	}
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
