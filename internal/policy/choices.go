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
	RefuseOverMax, ClampOverMax                         OverMax          = "refuse", "clamp"
	QuotedArgs, VerbatimArgs                            ArgsMode         = "quoted", "verbatim"
	RefuseUnknown, IgnoreUnknown                        UnknownArguments = "refuse", "ignore"
	KillOnTimeout, BackgroundOnTimeout, ExtendOnTimeout OnTimeout        = "kill", "background", "extend"
	WaitOnStall, BackgroundOnStall                      OnStall          = "wait", "background"
	KeepExported, KeepAll                               KeepState        = "exported", "all"
	Dumb, Xterm                                         Terminal         = "dumb", "xterm"
	RunUnlogged, RefuseUnlogged                         AuditFailure     = "continue", "refuse"
	NoSandbox, Workspace, ReadOnly                      Sandbox          = "off", "workspace", "read-only"
	AllNetwork, LoopbackNetwork, NoNetwork              Network          = "all", "loopback", "none"
)
