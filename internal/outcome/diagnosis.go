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

// Stuck reports whether a tree waits with no end in sight.
func (v Verdict) Stuck() bool { return v == Serving || v == Watching || v == Prompt || v == Blocked }

// An Obstacle is what a blocked process waits for.
type Obstacle int

// The obstacles.
const (
	Lock         Obstacle = iota + 1
	Peer                  // the other end of a network connection
	FullPipe              // room in a pipe or a Unix socket
	EmptyPipe             // data from one
	LonePipe              // someone to open a named pipe's other end
	OwnThreads            // a lock, a queue or an event inside the program
	Signal                // a signal that it expects
	Nothing               // only to be ended
	Suspended             // SIGCONT
	Deadlock              // a lock that its own waiting threads hold
	NoTerminal            // keys, where there is no terminal
	AfterSummary          // anything at all, once its tests have printed their summary
)

// A Diagnosis is a verdict and its evidence. It is zero for a command that ended by itself.
type Diagnosis struct {
	Verdict Verdict
	Closed  bool    // no wait has a time limit, and only the tree itself could end them
	Quiet   float64 // how long the tree had done no work
	AtWork  bool    // it is not stuck, and did more in the second half of its life than try again

	// Wait is the stuck verdict that Subject's wait fits. It differs from Verdict where an end is in sight, and may be "".
	Wait     Verdict
	Subject  Process
	Obstacle Obstacle // for Blocked
	Places   []string // the ports or sockets that it listens on, or the one file or address that it waits for
	Threads  []string // the names of those that wait for each other, where they have their own
	Other    Process  // who holds that lock or the other end; its PID is 0 if that is not known
	Timed    bool     // something in the tree will wake by itself
	CanDump  bool     // Subject would say where it is, if it were ended
	Stacks   []Stack  // where Subject says that it is, if it can say so and live

	Holder Process // it was left in the background, and keeps a pipeline from ending; its PID is 0 for none

	Idles        bool // its timers have fired for long, and brought no work
	OnlyComputes bool // its only work was to use the CPU
	Retries      bool // it kept waking from short sleeps, and printed nothing
	Repeats      bool // it kept waking from short sleeps, and printed the same lines
}

// A Stack says where one thread of a program was.
type Stack struct {
	Program string
	Thread  string  // its name, if the dump gives one
	Awaits  string  // such as "a mutex", if the dump says
	Holder  string  // the thread that holds that, in a deadlock
	Frames  []Frame // innermost first
}

// A Frame is one call in a Stack.
type Frame struct {
	File     string
	Line     int
	Function string
}
