package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"shellhelper/internal/engine"
	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/schema"
)

func runOnce(in invocation) (int, error) {
	if len(in.args) == 0 {
		return exitUsage, errors.New("run needs a command, as in: shellhelper run --timeout 5 'make test'")
	}
	if slices.ContainsFunc(in.args, func(arg string) bool { return !utf8.ValidString(arg) }) {
		return exitUsage, errors.New("cannot run a command that is not valid UTF-8")
	}
	arguments := map[string]any{"command": in.args[0], "args": in.args[1:]}
	if strings.HasPrefix(in.option, ".") { // JSON has no .5
		in.option = "0" + in.option
	}
	if json.Valid([]byte(in.option)) {
		arguments["timeout"] = json.RawMessage(in.option)
	} else if in.option != "" {
		arguments["timeout"] = in.option // for the validator to explain
	}
	raw, _ := json.Marshal(arguments)
	// Jobs, children and spill files end with this call.
	in.settings.Jobs, in.settings.OnTimeout, in.settings.MaxJobTime, in.settings.MaxSpill = false, "kill", 0, 0
	in.settings.Persistent, in.settings.KeepJobs = false, false

	return withEngine(in.settings, func(ctx context.Context, e *engine.Engine) (int, error) {
		defer e.Close()
		lineOpen := false
		controls := engine.Controls{ForProgram: true, MaxOutput: &in.settings.MaxOutput} // The output is passed on, so little need be kept.
		reply := e.Admit(engine.Request{Tool: schema.Shell, Arguments: raw, Controls: controls, Output: func(stream string, data []byte) {
			_, _ = map[string]*os.File{"stdout": os.Stdout, "stderr": os.Stderr}[stream].Write(data)
			lineOpen = data[len(data)-1] != '\n'
		}})(ctx)
		switch {
		case reply.Result == nil:
			fmt.Fprintln(os.Stderr, reply.Text)
		case len(reply.Result.CallNotes) > 0:
			if lineOpen {
				fmt.Fprintln(os.Stderr)
			}
			fmt.Fprint(os.Stderr, explain.Notes(reply.Result.CallNotes))
		}
		return exitStatus(reply), nil
	})
}

func exitStatus(reply engine.Reply) int {
	switch r := reply.Result; {
	case reply.Failure == engine.Refused:
		return exitUsage
	case r == nil:
		return exitNotStarted
	case r.Cause == outcome.Cancelled: // Our reader is gone. withEngine reports a signal.
		return 128 + int(syscall.SIGPIPE)
	default:
		return *r.ReturnCode
	}
}
