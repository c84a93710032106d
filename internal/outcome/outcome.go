// Package outcome holds the plain types that say how a call ended. Times are seconds.
package outcome

// A Cause is why a command, or a session, ended.
type Cause string

// The causes of docs/spec/protocol.md. Closed is for sessions alone.
const (
	Exited    Cause = "exited"
	Signalled Cause = "signalled"
	Timeout   Cause = "timeout"
	Idle      Cause = "idle"
	Budget    Cause = "budget"
	Cancelled Cause = "cancelled"
	Crashed   Cause = "crashed"
	Resource  Cause = "resource"
	Running   Cause = "running"
	Closed    Cause = "closed"
)

// The sources of a limit.
const (
	ByCall    = "call"
	BySession = "session"
	ByDefault = "default"
)

// A Limit is the time that a command was given.
type Limit struct {
	Seconds   float64  // 0 is no limit
	Requested *float64 // what the call or its session asked for
	Source    string
	Clamped   bool
}

// Applied returns the limit, or nil for none.
func (l Limit) Applied() *float64 {
	if l.Seconds == 0 {
		return nil
	}
	return &l.Seconds
}

// A Process is one member of a command's tree, as it was observed.
type Process struct {
	PID     int    `json:"pid"`
	Name    string `json:"name"`
	Command string `json:"command"`
	State   string `json:"state"`
	Ports   []int  `json:"ports,omitempty"`
}

// An Outcome is how a command ended, or how it stands if it is Running.
type Outcome struct {
	Command       string
	Args          []string
	Dir           string // where it started
	Job           string
	Read          bool // it is a job that has ended, and the model has had its last output
	Terminal      bool
	PowerShell    bool // advice must be in that language
	Cause         Cause
	ExitCode      *int
	OfChildren    bool // its shell succeeded, and ExitCode is that of the children that it left; nil if their end was not seen
	Late          bool // an earlier reply answered its call while its shell ran
	Matched       bool // its output has just matched the call's pattern
	Bug           any  // the reason of a panic that ended it
	Signal        string
	LikelySignal  string   // for an exit code of 128+n
	Stages        []int    // the statuses of its last pipeline, where they are known
	HadInput      bool     // its stdin was more than /dev/null
	GotKeys       bool     // keys were written to its terminal, and a key can send a signal
	StateTooLarge bool     // its shell's state was not read to the end
	Withheld      []string // the names of the agent's variables that it did not get
	Duration      float64
	Silent        float64 // how long it had printed nothing when it was stopped
	Limit         Limit
	Handback      Handback // why a call in the foreground is answered while its shell runs
	JobTime       float64  // how long what outlives its call may live
	KeepsLimit    bool     // its call was answered early, and Limit is still the call's own
	IdleLimit     float64  // 0 is off
	BudgetLeft    float64  // 0 without a budget

	Stdout, Stderr Stream
	Display        *Display // nil unless its terminal has a screen

	Processes  []Process // those that are at work, or were when it was stopped
	Excess     Excess
	Denial     Denial
	Changes    *Changes // nil unless they are tracked
	GitChanges []string // the hooks and config files that a confined command changed
	Diagnosis  Diagnosis
	Stacks     []Stack
	Ending
	NotReached       bool // its shell was still starting up, so none of the command ran
	Untraced         bool // it was stopped on a system where an orphan can escape
	TooManyLeftovers bool // its children were ended, because too many others are left running
}

// A Handback is a reason to answer a call with a job, and leave its command running. The zero value is none.
type Handback int

// The reasons, each of which has a setting.
const (
	AtStall      Handback = iota + 1 // on_stall: it is stuck
	AtAnswerTime                     // answer_within: the host cannot wait
	AtLimit                          // on_timeout: it has reached its limit
)

// An Ending says what it took to end a tree. It is zero for one that ended by itself.
type Ending struct {
	Killed     []Process // by pid and name
	HungUp     []Process // the children that its terminal's hang-up ended
	Forced     bool      // SIGKILL was needed
	Terminated bool      // Ctrl-C was not enough, on a system that has no signals
	Stuck      bool      // the tree was not seen to be empty, even after SIGKILL
	Survivors  []Process // what was seen of it then
	Crashed    bool      // its keeper was killed
}

// Stopped reports whether the command was ended, and did not end by itself.
func (o Outcome) Stopped() bool {
	return o.Cause != Exited && o.Cause != Signalled && o.Cause != Running
}

// Succeeded reports whether the command exited with 0.
func (o Outcome) Succeeded() bool { return o.Cause == Exited && o.ExitCode != nil && *o.ExitCode == 0 }

// ShellExited reports whether the command's shell is gone, though its children may go on.
func (o Outcome) ShellExited() bool { return o.Cause != Running || o.ExitCode != nil || o.Signal != "" }
