package outcome

// A Stream is what remains of one output. Tail is empty unless bytes were dropped.
type Stream struct {
	Head, Tail string
	Bytes      int64
	Dropped    int64
	File       string // holds the first FileBytes bytes
	FileBytes  int64
	FileLost   bool
}
