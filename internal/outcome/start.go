package outcome

// A StartError says why none of a command ran.
type StartError struct {
	Fault  Fault
	Reason string // the system's words, where it gave any
	Alone  bool   // no other command was running, whose end could have helped
}

// A Fault is a kind of failed start. Each calls for a different next move.
type Fault int

// The faults.
const (
	BadFolder   Fault = iota + 1 // the working directory cannot be entered
	NoAnswer                     // the start hung, most likely on the working directory's mount
	BadShell                     // the shell cannot be run
	TooLarge                     // the variables are more than the system lets a program start with
	TooMany                      // max_concurrent is reached
	Shortage                     // the system is out of something that other work holds
	Unsupported                  // the system lacks or forbids something, so a retry cannot help
)
