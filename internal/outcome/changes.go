package outcome

import "sync/atomic"

// Changes are what a command did to the files of its workspace. Paths start there, and have slashes.
type Changes struct {
	ID       *string  `json:"id"` // nil if nothing changed
	Created  []string `json:"created"`
	Modified []string `json:"modified"`
	Deleted  []string `json:"deleted"`
	Unsaved  []string `json:"unsaved"`
	Count    int      `json:"count"`

	Unknown Untracked   `json:"-"` // if it is set, no other field is
	Summary Summary     `json:"-"`
	Told    atomic.Bool `json:"-"` // a text has described them
}

// IfKnown returns nil where c, which may be nil, says nothing of the files.
func (c *Changes) IfKnown() *Changes {
	if c == nil || c.Unknown != 0 {
		return nil
	}
	return c
}

// Untracked is why a command's changes are not known.
type Untracked int

// The first five turn tracking off. The last two concern one command.
const (
	InHome Untracked = iota + 1
	InRoot
	InHidden
	TooManyFiles
	Unreadable
	StartedEarly // it started before the workspace had been read
	StillLooking // its reply could not wait for the look at the workspace
)

// MaxTracked is the most files and folders that a tracked workspace may have.
const MaxTracked = 250_000

// A Summary is what a text needs of Changes, whose lists may be cut.
type Summary struct {
	Created, Deleted  []Group  // without Rebuilt
	Modified, Emptied []Group  // each without the other
	Lost              []Group  // what undo cannot bring back, without Rebuilt
	Rebuilt           []Group  // the deleted folders that a tool rebuilds
	Refs              []string // some of git's branches and the like that moved
	CanRestore        bool     // undo can bring back something that was deleted or overwritten, and the command was no undo
	Unwatched         []string // the paths in which a change would not be seen
	Shared            bool     // another command ran at the same time
	Job               bool     // they were made over the life of a job
	NoCopies          bool     // the operator wants nothing saved
}

// A Group is one path, or several in one folder. The path of a folder ends in a slash.
type Group struct {
	Path  string // "" for paths that are not grouped further
	Files int    // 0 where Path itself is meant
}
