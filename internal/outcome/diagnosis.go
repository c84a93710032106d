package outcome

// A Verdict says whether a command was getting anywhere.
type Verdict string

// The verdicts of docs/verdicts.md.
const (
	Working  Verdict = "working"
	Sleeping Verdict = "sleeping"
	Serving  Verdict = "serving"
	Watching Verdict = "watching"
	Prompt   Verdict = "prompt"
	Blocked  Verdict = "blocked"
	Unknown  Verdict = "unknown"
)

// Stuck reports whether more time alone is unlikely to help.
func (v Verdict) Stuck() bool { return v == Serving || v == Watching || v == Prompt || v == Blocked }

// An Obstacle is what a blocked process waits for.
type Obstacle int

// The obstacles.
const (
	Lock       Obstacle = iota + 1
	Peer                // the other end of a network connection
	FullPipe            // room in a pipe or a Unix socket
	EmptyPipe           // data from one
	LonePipe            // someone to open a named pipe's other end
	OwnThreads          // a lock, a queue or an event inside the program
	Signal              // a signal, or nothing at all
	Suspended           // SIGCONT
)

// A Diagnosis is a verdict and its evidence. It is zero for a command that ended by itself.
type Diagnosis struct {
	Verdict Verdict
	Quiet   float64 // how long the tree had done no work

	Subject  Process  // the process that a stuck verdict is about
	Obstacle Obstacle // for Blocked
	Places   []string // the ports or sockets that it listens on, or the one file or address that it waits for
	Other    Process  // who holds that lock or that pipe's other end; its PID is 0 if that is not known
	CanDump  bool     // Subject would say where it is, if it were ended

	OnlyComputes bool // its only work was to use the CPU
	Retries      bool // it kept waking from short sleeps, and printed nothing

	CPU             float64 // these three are for the whole tree
	Memory, Written int64
}

// A Stack says where one thread of a program was when it was stopped.
type Stack struct {
	Program string
	Frames  []Frame // innermost first
}

// A Frame is one call in a Stack.
type Frame struct {
	File     string
	Line     int
	Function string
}
