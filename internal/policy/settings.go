// Package policy holds the operator's settings, and decides which limit applies to a call.
package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"shellhelper/internal/platform"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
)

// year bounds the times that have no tighter bound, so that none overflows a time.Duration.
const year = 365 * 24 * 60 * 60

// MaxOutput is the most that max_output can be.
const MaxOutput = 1 << 28

// Settings are the values in force. Times are seconds.
type Settings struct {
	DefaultTimeout, MaxTimeout, IdleTimeout, KillGrace, MaxJobTime, StallTime, AnswerWithin                float64
	MaxOutput, MaxSpill, MaxConcurrent, MaxMemory, MaxProcesses, MaxUndo                                   int
	Preset, Cwd, Shell, InitScript, AuditLog, TranscriptDir                                                string
	AllowUnlimited, MergeStreams, Jobs, StopOnEOF, Approve, KeepJobs, Persistent, StackDumps, TrackChanges bool
	EnvDeny, EnvAllow, Writable, Hidden, Redact                                                            []string

	OverMax          OverMax
	ArgsMode         ArgsMode
	UnknownArguments UnknownArguments
	OnTimeout        OnTimeout
	OnStall          OnStall
	KeepState        KeepState
	Terminal         Terminal
	AuditFailure     AuditFailure
	Sandbox          Sandbox
	Network          Network

	Config string // the file that settings were read from, or ""

	// All describes each of the above, in the order in which they are documented.
	All []*Setting
}

// Defaults is the one definition of the settings. Flags, file keys and Python keywords all come from it.
func Defaults() *Settings {
	s := &Settings{}
	s.All = []*Setting{
		choice(&s.Preset, "", "coding").
			named("preset", "A set of defaults. A flag, keyword or key still wins."),
		file(&s.Cwd, "").
			named("cwd", "Where commands start: the workspace. Empty is the helper's own folder."),
		seconds(&s.DefaultTimeout, 120, 0, year).
			named("default_timeout", "The limit for a call that asks for none. 0 is no limit. The ceiling bounds it only if it is not set."),
		seconds(&s.MaxTimeout, 1800, 1, 86400).
			named("max_timeout", "The ceiling on what a call or a session may ask for."),
		choice(&s.OverMax, RefuseOverMax, ClampOverMax).
			named("over_max", "What happens to a call that asks for more than the ceiling."),
		toggle(&s.AllowUnlimited, false).
			named("allow_unlimited", "Let a call's timeout of 0 mean no limit."),
		seconds(&s.IdleTimeout, 0, 0, year).
			named("idle_timeout", "Stop a call that prints nothing for this long. 0 is off."),
		seconds(&s.KillGrace, 2, 0, 3600).
			named("kill_grace", "The time from SIGTERM to SIGKILL."),
		program(&s.Shell, script.DefaultShell()).
			named("shell", "A POSIX shell, or on Windows PowerShell. It reads no login file or profile."),
		file(&s.InitScript, "").
			named("init_script", "A file that is sourced once. Every command starts from the state that it leaves."),
		toggle(&s.Persistent, false).
			named("persistent", "Let the calls that name no session share a shell's state, and run in order."),
		choice(&s.KeepState, KeepAll, KeepExported).
			named("keep_state", "What a persistent session carries besides its folder."),
		choice(&s.ArgsMode, QuotedArgs, VerbatimArgs).
			named("args_mode", "Whether each of args is one literal word, or they are joined with spaces."),
		choice(&s.UnknownArguments, RefuseUnknown, IgnoreUnknown).
			named("unknown_arguments", "What happens to a key that the tool does not have. An ignored key is named in the text."),
		count(&s.MaxOutput, 32768, 1, MaxOutput).
			named("max_output", "Bytes kept per stream, half from its head and half from its tail."),
		count(&s.MaxSpill, 64<<20, 0, 1<<40).
			named("max_spill", "Bytes of a cut stream saved to a file. 0 is off. All files together hold 16 times this."),
		toggle(&s.MergeStreams, false).
			named("merge_streams", "Use one pipe for both streams, which keeps their exact order."),
		adding(&s.EnvDeny, patterns(&s.EnvDeny, providerKeys), platform.FoldName).
			named("env_deny", "Inherited variables that are withheld from commands."),
		patterns(&s.EnvAllow, []string{}).
			named("env_allow", "Exceptions to env_deny."),
		count(&s.MaxConcurrent, 256, 1, 100_000).
			named("max_concurrent", "Running calls and jobs. One more is refused at once."),
		toggle(&s.Jobs, true).
			named("jobs", "Offer background, tty and the shell_job tool."),
		seconds(&s.MaxJobTime, 14400, 0.001, year).
			named("max_job_time", "How long a job, or a child left running, may live."),
		choice(&s.OnTimeout, KillOnTimeout, BackgroundOnTimeout, ExtendOnTimeout).
			named("on_timeout", "Whether a command that reaches its deadline is ended, becomes a job, or becomes one only if it is at work at the default timeout."),
		choice(&s.OnStall, WaitOnStall, BackgroundOnStall).
			named("on_stall", "Whether a command that is stuck is waited for or handed back alive, as a job."),
		seconds(&s.StallTime, 10, 0.1, year).
			named("stall_time", "How long a command must be stuck to be handed back. A sure case takes less."),
		seconds(&s.AnswerWithin, 0, 0, year).
			named("answer_within", "Answer a running call after this long, with a job that keeps the call's deadline. 0 is off. Under mcp the default is 25."),
		toggle(&s.KeepJobs, false).
			named("keep_jobs", "At a clean close, let jobs and children left running go on until max_job_time."),
		toggle(&s.StackDumps, true).
			named("stack_dumps", "Ask a Python, a Go test or a JVM where it is before it is ended, and a quiet JVM whether it is deadlocked."),
		choice(&s.Terminal, Xterm, Dumb).
			named("terminal", "What tty offers. An xterm has a screen, an Enter key, and writes that wait for their answer."),
		file(&s.AuditLog, "").
			named("audit_log", "A JSON Lines file that records every command."),
		choice(&s.AuditFailure, RefuseUnlogged, RunUnlogged).
			named("audit_failure", "Whether a command runs when its line of the audit log cannot be written."),
		adding(&s.Redact, strictPatterns(&s.Redact, secret.LikelyNames), strings.ToUpper).
			named("redact", "The names that mark a secret, which is masked. [] ends all masking."),
		choice(&s.Sandbox, NoSandbox, Workspace, ReadOnly).
			named("sandbox", "Where commands may write: anywhere, under writable, or only to a temporary folder."),
		paths(&s.Writable, ".", "/tmp").
			named("writable", "The folders that a workspace sandbox may write to."),
		adding(&s.Hidden, paths(&s.Hidden, credentials...), expandHome).
			named("hidden", "The paths that cannot be read in a sandbox, and are never copied for undo."),
		choice(&s.Network, AllNetwork, LoopbackNetwork, NoNetwork).
			named("network", "What commands in a sandbox can reach."),
		count(&s.MaxMemory, 0, 0, 1<<50).
			named("max_memory", "End a command whose processes together use more bytes than this. 0 is off."),
		count(&s.MaxProcesses, 0, 0, 1<<22).
			named("max_processes", "End a command that has more processes than this. 0 is off."),
		toggle(&s.TrackChanges, false).
			named("track_changes", "Report what each command changes in the workspace, and keep what it takes to undo that."),
		count(&s.MaxUndo, 1<<30, 0, 1<<50).
			named("max_undo", "Bytes kept for undo, over all of a user's workspaces. 0 only reports."),
		toggle(&s.Approve, false).
			named("approve", "Ask the host before each command and each write to a job. In Python it takes a function."),
		file(&s.TranscriptDir, defaultTranscriptDir()).
			named("transcript_dir", "The folder for the newest 100 transcripts. Empty is off."),
		toggle(&s.StopOnEOF, false).
			named("stop_on_eof", "End all commands as soon as stdin ends. The Python client sets it."),
	}
	for name, lack := range platform.Lacks {
		s.find(name).set(lack.Only)
	}
	return s
}

func (s *Settings) find(name string) *Setting {
	return s.All[slices.IndexFunc(s.All, func(setting *Setting) bool { return setting.Name == name })]
}

// IsDefault reports whether the operator and the preset have left a setting alone.
func (s *Settings) IsDefault(name string) bool { return s.find(name).Source == byDefault }

// FromPreset reports whether only the preset has changed a setting.
func (s *Settings) FromPreset(name string) bool { return s.find(name).Source == s.presetSource() }

// Listed returns the entries that the operator has given to a list that adds to its default.
func (s *Settings) Listed(name string) []string { return s.find(name).listed }

// mcpAnswerTime, in seconds, is below the 30 after which the least patient of the common hosts give up.
const mcpAnswerTime = 25

// ServeMCP changes the defaults that differ under MCP.
func (s *Settings) ServeMCP() {
	if s.Jobs && s.IsDefault("answer_within") {
		s.AnswerWithin = mcpAnswerTime
	}
}

// Values returns the settings by name.
func (s *Settings) Values() map[string]any {
	values := map[string]any{}
	for _, setting := range s.All {
		values[setting.Name] = setting.Value()
	}
	return values
}

func defaultTranscriptDir() string {
	cache, err := os.UserCacheDir()
	if err != nil { // a container often has no HOME
		return filepath.Join(os.TempDir(), "shellhelper-transcripts-"+strconv.Itoa(os.Getuid()))
	}
	return filepath.Join(cache, "shellhelper", "transcripts")
}
