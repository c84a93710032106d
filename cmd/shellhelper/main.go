// Command shellhelper runs the shell commands that a model asks for. Run it with --help.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"

	"shellhelper/internal/engine"
	"shellhelper/internal/files"
	"shellhelper/internal/keeper"
	"shellhelper/internal/mcpserver"
	"shellhelper/internal/policy"
	"shellhelper/internal/script"
	"shellhelper/rpc"
	"shellhelper/schema"
)

// Exit statuses. The high one is that of timeout(1).
const (
	exitFailure    = 1
	exitUsage      = 2
	exitNotStarted = 125
)

// ballast is never touched, so it takes no memory. With a heap this small, Go would collect garbage every few calls.
const ballast = 4 << 20

// An invocation is a parsed command line.
type invocation struct {
	settings *policy.Settings
	option   string // the value of the command's own flag
	args     []string
}

type command struct {
	name, usage, summary string
	option, optionHelp   string // a flag of its own, if any
	run                  func(invocation) (int, error)
}

var commands = []command{
	{name: "serve", summary: "Answer JSON-RPC 2.0 requests on stdin and stdout, one a line.", run: serve},
	{name: "mcp", summary: "Serve the same tools over MCP on stdin and stdout.", run: serveMCP},
	{
		name: "run", usage: " [--timeout S] COMMAND [ARG...]", summary: "Make one call and show its output live.", run: runOnce,
		option: "timeout", optionHelp: "The call's timeout argument, in seconds.",
	},
	{
		name: "schema", usage: " [--format F]", summary: "Print the tool definitions for a provider.", run: printSchema,
		option:     "format",
		optionHelp: "openai (the default), openai-strict, openai-responses, anthropic, gemini, mcp or json-schema.",
	},
	{name: "doctor", summary: "Show the settings in force, and prove that clean-up works here.", run: doctor},
	{name: "version", summary: "Print the version.", run: printVersion},
}

// Linux gives a signal to the first thread if it can, where one would be lost during a wait for a dead mount.
// So that thread runs only the main goroutine, which in a helper waits for the others.
func init() {
	if len(os.Args) < 2 || os.Args[1] != keeper.Subcommand { // A keeper's main goroutine does its work.
		runtime.LockOSThread()
	}
}

func main() {
	log.SetFlags(0)
	log.SetPrefix("shellhelper: ")
	status, err := dispatch(os.Args[1:])
	if err != nil {
		log.Print(err)
		status = max(status, exitFailure)
	}
	os.Exit(status)
}

func dispatch(args []string) (int, error) {
	if len(args) == 0 {
		printHelp(os.Stderr)
		return exitUsage, nil
	}
	name := args[0]
	switch name {
	case keeper.Subcommand:
		return 0, keeper.Main()
	case keeper.SpawnerSubcommand:
		return 0, keeper.SpawnerMain(args[len(args)-1])
	case keeper.TerminalSubcommand:
		return 0, keeper.ReleaseTerminal()
	case files.Subcommand:
		return 0, files.Main(args[len(args)-1])
	case attemptSubcommand:
		return attempt(args[1:]), nil
	case escapeSubcommand:
		return 0, escape(args[1:])
	case settleSubcommand:
		return 0, settle(args[1:])
	case script.StateSubcommand:
		return 0, script.PrintState(os.Stdout)
	case "help", "--help", "-h":
		printHelp(os.Stdout)
		return 0, nil
	case "--version":
		name = "version"
	}
	if i := slices.IndexFunc(changeCommands, func(c changeCommand) bool { return c.name == name }); i >= 0 {
		return changeCommands[i].main(args[1:])
	}
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == name })
	if i < 0 {
		return exitUsage, fmt.Errorf("there is no command %q; see shellhelper --help", name)
	}
	defer runtime.KeepAlive(make([]byte, ballast))
	in, err := commands[i].parse(args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		commands[i].printHelp(os.Stdout)
		return 0, nil
	case err != nil:
		return exitUsage, err
	}
	if in.settings.Approve && (name == "mcp" || name == "run") {
		return exitUsage, fmt.Errorf("cannot use approve with shellhelper %s, which has no approver to ask", name)
	}
	return commands[i].run(in)
}

func (c command) parse(args []string) (in invocation, err error) {
	flags := flag.NewFlagSet(c.name, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	load := policy.Bind(flags)
	if c.option != "" {
		flags.Func(c.option, "", func(text string) error {
			if in.option = text; text == "" {
				return errors.New("it is empty")
			}
			return nil
		})
	}
	err = flags.Parse(args)
	if in.args = flags.Args(); err == nil && len(in.args) > 0 && (c.name != "run" || isSwitchValue(flags, args)) {
		err = fmt.Errorf("cannot use the argument %q (a switch takes its value as --jobs=false does)", in.args[0])
	}
	if err != nil {
		return in, fmt.Errorf("%w; see shellhelper %s --help", err, c.name)
	}
	in.settings, err = load()
	return in, err
}

// isSwitchValue spots the false of "run --jobs false make", which would be taken for the command.
func isSwitchValue(flags *flag.FlagSet, args []string) bool {
	at := len(args) - flags.NArg()
	return at > 0 && (args[at] == "true" || args[at] == "false") && flags.Lookup(strings.TrimLeft(args[at-1], "-")) != nil
}

func serve(in invocation) (int, error) {
	return withEngine(in.settings, func(ctx context.Context, e *engine.Engine) (int, error) {
		rpc.Serve(ctx, e, os.Stdin, os.Stdout, in.settings.StopOnEOF)
		return 0, nil
	})
}

func serveMCP(in invocation) (int, error) {
	in.settings.ServeMCP()
	return withEngine(in.settings, func(ctx context.Context, e *engine.Engine) (int, error) {
		return 0, mcpserver.Serve(ctx, e, schema.Tools(engine.Options(in.settings)), os.Stdin, os.Stdout)
	})
}

func printSchema(in invocation) (int, error) {
	tools, err := schema.Export(cmp.Or(in.option, "openai"), engine.Options(in.settings))
	if err != nil {
		return exitUsage, err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return 0, encoder.Encode(tools)
}

func printVersion(invocation) (int, error) {
	_, err := fmt.Println("shellhelper", engine.Version)
	return 0, err
}
