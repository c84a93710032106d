package policy

// The settings that take one of a few words.
type (
	// OverMax says what happens to a call that asks for more than the ceiling.
	OverMax string
	// ArgsMode says how a call's args join its command.
	ArgsMode string
	// UnknownArguments says what happens to a key that the tool does not have.
	UnknownArguments string
	// OnTimeout says what becomes of a command at its deadline.
	OnTimeout string
	// OnStall says what becomes of a command that is stuck.
	OnStall string
	// KeepState says what a persistent session carries.
	KeepState string
	// Terminal says what tty offers.
	Terminal string
	// AuditFailure says whether a command runs unlogged.
	AuditFailure string
	// Sandbox says where commands may write.
	Sandbox string
	// Network says what commands in a sandbox can reach.
	Network string
)

// The words of those settings.
const (
	RefuseOverMax       OverMax          = "refuse"
	ClampOverMax        OverMax          = "clamp"
	QuotedArgs          ArgsMode         = "quoted"
	VerbatimArgs        ArgsMode         = "verbatim"
	RefuseUnknown       UnknownArguments = "refuse"
	IgnoreUnknown       UnknownArguments = "ignore"
	KillOnTimeout       OnTimeout        = "kill"
	BackgroundOnTimeout OnTimeout        = "background"
	ExtendOnTimeout     OnTimeout        = "extend"
	WaitOnStall         OnStall          = "wait"
	BackgroundOnStall   OnStall          = "background"
	KeepExported        KeepState        = "exported"
	KeepAll             KeepState        = "all"
	Dumb                Terminal         = "dumb"
	Xterm               Terminal         = "xterm"
	RunUnlogged         AuditFailure     = "continue"
	RefuseUnlogged      AuditFailure     = "refuse"
	NoSandbox           Sandbox          = "off"
	Workspace           Sandbox          = "workspace"
	ReadOnly            Sandbox          = "read-only"
	AllNetwork          Network          = "all"
	LoopbackNetwork     Network          = "loopback"
	NoNetwork           Network          = "none"
)
