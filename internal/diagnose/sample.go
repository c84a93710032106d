// Package diagnose tells a slow command from a stuck one. It is pure: samples of a process tree go
// in, and a verdict with its evidence comes out. docs/verdicts.md gives the rules in words.
package diagnose

import (
	"slices"
	"time"
)

// A Sample is one look at a tree. Its times count from the command's start.
type Sample struct {
	At         time.Duration
	LastOutput time.Duration
	Processes  []Process // parents first
	Partial    bool      // some of the tree is missing
	Printed    string    // the start and the end of the output
	// Traffic is what has crossed each of the tree's network connections, by File.ID.
	Traffic map[string]Flow
	// Locks gives the member that holds each lock for which a member waits, by File.ID.
	Locks map[string]int
	// Outsiders are the process outside the tree that holds what History.Awaited named, and then its descendants.
	Outsiders []Process
}

// A Flow is what has crossed a connection, as one end sees it.
type Flow struct {
	Bytes uint64
	Asked bool // this end sent last, and clearly so
}

// A Process is one member of a tree.
type Process struct {
	PID, Parent int
	Start       uint64 // tells it from a later process with its pid
	Name        string
	Age         time.Duration

	CPU         time.Duration
	ChildCPU    time.Duration // of the children that it has reaped
	ChildFaults uint64        // grows with each child that it reaps, however briefly that ran
	Read        uint64        // bytes, like Written
	Written     uint64
	Writes      uint64 // system calls

	Alarm      bool // it has asked for a signal at a set time
	MayAlarm   bool // it handles that signal, and may have asked for it in a way that does not show
	TakesCues  bool // it handles a signal by which it could be told to go on
	DumpsAlive bool // it can say what its threads wait for, and live

	Threads []Wait // the main one first; empty if they cannot be seen
	Files   []File
}

// A Wait is what one thread is doing.
type Wait struct {
	Kind WaitKind
	// Timer is the time limit of the wait, or what is left of it. It is 0 for none.
	Timer time.Duration
	On    []File
	// Pauses is how often a Running thread has waited for something in its life.
	Pauses  uint64
	Runs    uint64 // how often the thread has been on a core
	Shared  bool   // other processes can reach the Futex
	Mutex   bool   // the Futex is a lock that some thread holds
	ForData bool   // a poll or a select waits for something to read
	Thread  string // the thread's name
}

// A WaitKind is a family of system calls.
type WaitKind int

// The kinds of wait.
const (
	Unseen    WaitKind = iota // it may not be seen, or is a call that we do not know
	Running                   // or ready to
	Disk                      // a wait that no signal interrupts
	Stopped                   // by a signal
	Traced                    // stopped by a debugger
	Sleep                     // for its Timer
	Child                     // for a child to end
	Signal                    // for a signal
	Futex                     // for another thread
	FileLock                  // for a lock on the one file in On
	OpenPipe                  // for the other end of the named pipe in On
	Read                      // for data from any file in On
	Write                     // for room in the one file in On
	EventLoop                 // like Read, but a loop watches its files whether or not it needs them now
)

// A File is what a descriptor leads to.
type File struct {
	Kind FileKind
	ID   string // the same for all who have it open, and for both ends of a pipe
	Name string // a path, or a connection's far address; may be empty
	Port int    // of a TCP Listener
	Size int64  // of a Regular file

	Writes  bool   // it is the end of a Pipe that is written to
	Far     string // the ID of a socket's other end, if that is on this machine
	FarPort int    // of a Connection
}

// A FileKind says what waiting for a file means.
type FileKind int

// The kinds of file.
const (
	OtherFile  FileKind = iota
	Input               // the command's own terminal or input
	Regular             // on a disk
	Pipe                // with or without a name
	UnixSocket          // one that is connected
	Listener            // a TCP or Unix socket that accepts connections
	Connection          // over TCP
	Watcher             // tells of changes to files
	Timer               // becomes ready at a set time
	Event               // only its own process, or a signal, makes it ready
)

func (p Process) holds(kind FileKind) bool { return len(ofKind(p.Files, kind)) > 0 }

func (p Process) waitsIn(kinds ...WaitKind) bool {
	return slices.ContainsFunc(p.Threads, func(w Wait) bool { return slices.Contains(kinds, w.Kind) })
}

// awaited returns the files of some kinds that any thread waits for.
func (p Process) awaited(kinds ...FileKind) (files []File) {
	for _, w := range p.Threads {
		files = append(files, those(w.On, func(f File) bool { return slices.Contains(kinds, f.Kind) })...)
	}
	return files
}

// hasTimer reports whether p will wake by itself.
func (p Process) hasTimer() bool { return p.Alarm || slices.ContainsFunc(p.Threads, Wait.isTimed) }

func (w Wait) isTimed() bool { return w.Timer > 0 || len(ofKind(w.On, Timer)) > 0 }

func ofKind(files []File, kind FileKind) []File {
	return those(files, func(f File) bool { return f.Kind == kind })
}

func those[T any](all []T, test func(T) bool) (found []T) {
	for _, one := range all {
		if test(one) {
			found = append(found, one)
		}
	}
	return found
}

// Ports returns the TCP ports that p listens on.
func (p Process) Ports() (ports []int) {
	for _, f := range ofKind(p.Files, Listener) {
		if f.Port != 0 && !slices.Contains(ports, f.Port) {
			ports = append(ports, f.Port)
		}
	}
	return ports
}

// State names what p is doing at this moment, in the words of docs/spec/protocol.md.
func (p Process) State() string {
	if len(p.Threads) == 0 {
		return "alive"
	}
	main := p.Threads[0]
	only := func(kinds ...FileKind) bool { return len(main.On) == 1 && slices.Contains(kinds, main.On[0].Kind) }
	switch {
	case main.Kind == Stopped || main.Kind == Traced:
		return "stopped"
	case p.waitsIn(Running):
		return "computing"
	case p.waitsIn(Disk):
		return "disk"
	case main.Kind == Sleep:
		return "sleeping"
	case main.Kind == Child:
		return "child"
	case main.Kind == FileLock:
		return "lock"
	case main.Kind == Read && only(Input, Pipe, OtherFile):
		return "input"
	case main.Kind == Write && only(Input, Pipe, OtherFile):
		return "output"
	case len(p.Ports()) > 0:
		return "listening"
	case len(p.awaited(Input)) > 0:
		return "input"
	case p.holds(Connection):
		return "network"
	}
	return "waiting"
}
