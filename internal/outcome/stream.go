package outcome

// A Stream is what remains of one output. Tail is empty unless bytes were dropped.
type Stream struct {
	Head, Tail string
	Unmasked   *Stream // the same stretch as it was written, if it was masked and that was asked for
	Bytes      int64
	Dropped    int64
	File       string // holds the first FileBytes bytes
	FileBytes  int64
	FileLost   bool
	Digest     *Digest // nil unless bytes were dropped
	// Copy takes the place of File for a stream that dropped nothing, but that the text may have to cut.
	Copy string
}

// A Digest is what the text can show of a stream that is too long. It is taken from the short form of
// the stream, in which long lines are clipped and long runs of one line are folded.
type Digest struct {
	Head, Tail string // of the short form; Tail is empty if Head is all of it
	Size       int64  // of the short form
	Shortened  bool   // the short form differs from the stream
	Limit      int    // the operator's bound on the bytes that are shown
	// Excerpts holds the lines that seem to say what went wrong, the likeliest first.
	Excerpts []Excerpt
	// Unsearched is the first line of a flood that was passed over, or 0.
	Unsearched int64
}

// An Excerpt is one line and its neighbours.
type Excerpt struct {
	Line    Line
	Context []Line
}

// A Line is one line of a stream. A folded line is followed by its count.
type Line struct {
	Number int64 // in the stream, from 1
	Offset int64 // in the short form
	Text   string
}

// Failed reports whether the command is over, and did not exit with 0.
func (o Outcome) Failed() bool { return o.Cause != Running && !o.Succeeded() }

// ShownWhole is the size up to which the text never cuts a stream that dropped nothing.
const ShownWhole = 2000

// NeedsDigest reports whether the text has to pick from the output what went wrong.
func (o Outcome) NeedsDigest() bool { return o.Stdout.Dropped+o.Stderr.Dropped > 0 && o.Failed() }
