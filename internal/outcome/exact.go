package outcome

// An Exact is a stream as it was written, for a program.
type Exact struct {
	Text    string // with a marker where it is cut; bad bytes are replaced only as it is sent
	Raw     []byte // the head joined to the tail, never masked; nil unless it was asked for
	Bytes   int64
	Dropped int64
}
