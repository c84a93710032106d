// Package schema is the one source of the tools' JSON Schemas: the model sees them and package
// validate checks them.
package schema

import (
	"fmt"
	"path"
	"strconv"
	"strings"
)

// The tools' names.
const (
	Shell    = "shell"
	ShellJob = "shell_job"
)

// Options are the facts in force that a definition states. Times are seconds.
type Options struct {
	Shell            string  // a path, or what the model is told, such as "PowerShell 7.5"
	DefaultTimeout   float64 // 0 is no limit
	MaxTimeout       float64
	IdleTimeout      float64 // 0 is off
	Clamp            bool    // a timeout over the ceiling is cut, not refused
	AllowUnlimited   bool    // a timeout of 0 is no limit
	VerbatimArgs     bool
	IgnoreUnknown    bool // unknown keys are let through
	Jobs             bool
	TimeoutsMakeJobs bool
	Persistent       bool
	Escalate         bool   // a call may ask to run outside the sandbox
	KeepsAll         bool   // a persistent shell keeps more than its exported variables
	Xterm            bool   // a terminal has a screen and takes keys
	StallsMakeJobs   bool   // a command that is stuck is handed back early, as a job
	ExtendsWork      bool   // at the default timeout, a command that is at work goes on as a job
	Language         string // "" for a POSIX shell, "powershell" from 7.3 on, or "legacy-powershell"
	NoTerminal       bool   // tty is not offered
}

// A Tool is a definition that belongs to no provider.
type Tool struct {
	Name, Description string
	Parameters        map[string]any // a JSON Schema
}

type object = map[string]any

// Tools returns the definitions, with shell first.
func Tools(o Options) []Tool {
	if o.Jobs {
		return []Tool{shellTool(o), jobTool(o)}
	}
	return []Tool{shellTool(o)}
}

func shellTool(o Options) Tool {
	properties := object{
		"command": property("string", "The command line."),
		"args": object{"type": "array", "items": object{"type": "string"}, "description": "Appended to the command, " +
			either(o.VerbatimArgs, "joined with spaces.", "each as one literal word.")},
		"timeout": timeout(o, "Time limit in seconds. Overrides the default for this one call."),
		"cwd":     property("string", "Working directory for this call."),
	}
	if o.Jobs {
		properties["background"] = property("boolean", "Return a job at once, for servers and long work. See shell_job.")
		properties["until"] = property("string", "Start a job, and return once its output matches this regex or timeout passes.")
	}
	if o.Jobs && !o.NoTerminal {
		properties["tty"] = property("boolean", "Give it a terminal. With background, for REPLs and prompts.")
	}
	if o.Escalate {
		properties["escalate"] = property("string", "Why this must run outside the sandbox. The user is asked.")
	}
	description := "Run a command with " + path.Base(o.Shell) + " and return its output. " +
		carriedOver(o) +
		atTimeout(o)
	if o.StallsMakeJobs {
		description += " If seen to be stuck, it comes back early as a job."
	}
	if o.IdleTimeout > 0 {
		description += " It is stopped if it prints nothing for " + format(o.IdleTimeout) + " s."
	}
	return Tool{Shell, description, parameters(o, properties, "command")}
}

func atTimeout(o Options) string {
	switch {
	case o.TimeoutsMakeJobs:
		return "At its timeout it goes on as a job."
	case o.ExtendsWork:
		return "A timeout that you set stops it. Without one, what is still at work goes on as a job."
	}
	return "At its timeout it is stopped."
}

func carriedOver(o Options) string {
	switch {
	case !o.Persistent:
		return "Each call gets a fresh shell. "
	case !o.KeepsAll:
		return "The working directory and " + either(o.Language == "", "exported", "$env:") + " variables carry over between calls. "
	}
	return "The working directory, variables" + either(strings.HasPrefix(path.Base(o.Shell), "bash"), ", functions", "") +
		" and aliases carry over, but not set options or traps. "
}

func jobTool(o Options) Tool {
	return Tool{
		ShellJob, "Work with a job of the shell tool. Each action returns its new output.",
		parameters(o, object{
			"action": object{
				"type": "string", "enum": []string{"list", "read", "wait", "write", "stop"},
				"description": "wait returns when the job ends. stop ends all its processes.",
			},
			"job": property("string", "The job's id. A wait without one returns when any job ends."),
			"input": property("string",
				`For write. End a line with \n. \u0004 is Ctrl-D`+either(o.NoTerminal, "", `. With tty, \u0003 is Ctrl-C`)+
					either(o.Xterm, `, \u001b Esc, \u001b[A up, \u001b[B down.`, ".")),
			"until":   property("string", "For wait and write: return once new output, or a terminal's echo, matches this regex."),
			"timeout": timeout(o, "For wait and write: seconds to wait. The job keeps running."),
		}, "action"),
	}
}

// timeout gives the range in words too, since some providers take no minimum or maximum.
func timeout(o Options, purpose string) object {
	// The ceiling is on what a call asks for, so the operator's default may lie above it.
	ceiling := either(o.DefaultTimeout == 0 || o.DefaultTimeout > o.MaxTimeout, "If you set it, at most", "Maximum:")
	description := fmt.Sprintf("%s Default: %s. %s %s%s.%s", purpose,
		either(o.DefaultTimeout == 0, "no limit", format(o.DefaultTimeout)), ceiling, format(o.MaxTimeout),
		either(o.Clamp, " (more is cut to that)", ""), either(o.AllowUnlimited, " 0 means no limit.", ""))
	p := property("number", description)
	p[either(o.AllowUnlimited, "minimum", "exclusiveMinimum")] = 0
	if !o.Clamp {
		p["maximum"] = o.MaxTimeout
	}
	return p
}

func parameters(o Options, properties object, required string) object {
	return object{
		"type": "object", "properties": properties, "required": []string{required}, "additionalProperties": o.IgnoreUnknown,
	}
}

func property(kind, description string) object {
	return object{"type": kind, "description": description}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

func format(seconds float64) string { return strconv.FormatFloat(seconds, 'f', -1, 64) }
