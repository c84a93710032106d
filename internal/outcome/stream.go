package outcome

// A Stream is what remains of one output. Tail is empty unless bytes were dropped.
type Stream struct {
	Head, Tail string
	Exact      *Exact // the same stretch as it was written, if that was asked for
	Bytes      int64
	Dropped    int64
	File       string // holds the first FileBytes bytes
	FileBytes  int64
	FileLost   bool
	Masked     bool    // it holds a mask, and so may its file
	Digest     *Digest // nil unless the stream is too long for the text
	// Copy takes the place of File for a stream that has no digest, but that the text may have to shorten.
	Copy string
}

// A Digest is what the text can show of a stream.
type Digest struct {
	Lines []Line // from the start and up to the end; their numbers show what is missing
	// Excerpts holds the lines that seem to say what went wrong, the likeliest first.
	Excerpts   []Excerpt
	Count      int64 // lines in the stream
	Clipped    int64 // lines that were too long to keep whole
	Saved      int64 // lines that are whole in the stream's file
	Unsearched int64 // the first line of a flood that was passed over, or 0
	Limit      int   // the operator's bound on the bytes that are shown
}

// An Excerpt is one line and its neighbours, the nearest first.
type Excerpt struct {
	Line    Line
	Context []Line
	Sure    bool // it reads as an error even where nothing has failed
}

// A Line is one line of a stream, or a fold: a run of lines that are like earlier ones.
type Line struct {
	Number, Last int64  // from 1; they differ only in a fold
	Text         string // only the two ends of a line that is too long; in a fold, an example
	Missing      int64  // the bytes between those ends
	Alike        int64  // how many of a fold's lines are like its example; 0 if it is no fold
}

// Failed reports whether the command is over, and did not exit with 0.
func (o Outcome) Failed() bool { return o.Cause != Running && !o.Succeeded() }

const (
	// MaxText bounds the characters in the text of output that is cut.
	MaxText = 12_000
	// ShownWhole is the size up to which the text never shortens a stream that has no digest.
	ShownWhole = 2000
)

// IsCut reports whether a stream is too long for the text.
func (o Outcome) IsCut() bool { return o.Stdout.Digest != nil || o.Stderr.Digest != nil }

// NeedsDigest reports whether the text may leave out lines of either stream.
func (o Outcome) NeedsDigest() bool {
	return o.IsCut() || o.Failed() && o.Stdout.Bytes+o.Stderr.Bytes > MaxText
}
