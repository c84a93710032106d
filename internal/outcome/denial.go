package outcome

// A Denial is something that the sandbox did not allow. It is zero if there is no evidence of one.
type Denial struct {
	Kind DenialKind
	Path string
}

// A DenialKind is a part of the sandbox's policy.
type DenialKind int

// The kinds of denial.
const (
	ReadOnlyPath DenialKind = iota + 1
	HiddenPath
	LatePath     // made or replaced from outside, after the command had started
	FixedMode    // of a file outside the writable folders, or its owner
	SharedFolder // from which a file cannot be renamed or linked into another
	OutsideSocket
	OutsideProcess
	OnlyLoopback
	NoNetwork
	Unclear // the command failed in a way that the sandbox may explain
)

// An Excess says which limit on resources a tree went over. It is zero if none.
type Excess struct {
	Memory      bool // and not the number of processes
	Used, Limit int64
}
