package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"shellhelper/internal/engine"
	"shellhelper/internal/policy"
	"shellhelper/internal/script"
	"shellhelper/schema"
)

const (
	escapeSubcommand = "escape"
	escapeTime       = 20 * time.Second
)

func doctor(in invocation) (int, error) {
	fmt.Printf("shellhelper %s\n\nSettings:\n", engine.Version)
	for _, s := range in.settings.All {
		fmt.Printf("  %s = %s  (%s)\n", s.Name, policy.Show(s.Value()), s.Source)
	}
	found, _ := script.Find(in.settings.Shell)
	language := found.Language
	fmt.Printf("\nShell: %s\n", cmp.Or(found.Path, in.settings.Shell+" (not found)"))

	// The proof must not be cut short by the operator's limits.
	in.settings.DefaultTimeout, in.settings.IdleTimeout, in.settings.OnTimeout = proofTime.Seconds(), 0, "kill"
	in.settings.OnStall, in.settings.AnswerWithin, in.settings.Persistent = "wait", 0, false
	in.settings.Approve, in.settings.ArgsMode = false, "quoted"
	var decoy string
	if in.settings.Sandbox != "off" {
		var err error
		if decoy, err = hideDecoy(in.settings); decoy != "" {
			defer os.RemoveAll(filepath.Dir(decoy))
		}
		if err != nil {
			return exitFailure, err
		}
	}
	return withEngine(in.settings, func(ctx context.Context, e *engine.Engine) (int, error) {
		defer e.Close()
		containment := e.Info().Containment
		fmt.Println("Containment:", containment)
		if containment == "portable" {
			fmt.Println("  This is the weaker level: a process that leaves both its session and its parent escapes.")
		}
		self, _ := os.Executable() // Without it, no command starts, and the check says why.
		command, feat := escapeCommand(language.Call(self)+" "+escapeSubcommand, containment)
		pid, err := proveCleanUp(ctx, e, command)
		if err != nil {
			return exitFailure, fmt.Errorf("the clean-up check failed: %w", err)
		}
		fmt.Printf("Clean-up: ok. A child that %s (pid %d) was ended.\n", feat, pid)
		if err := proveState(ctx, e, language); err != nil {
			return exitFailure, fmt.Errorf("the check of %s failed: %w", in.settings.Shell, err)
		}
		fmt.Println("Exit code and saved state: ok.")
		if decoy != "" {
			if err := proveSandbox(ctx, e, decoy); err != nil {
				return exitFailure, err
			}
		}
		return 0, nil
	})
}

// proveState runs two commands in a persistent session. The second must find what the first has left.
func proveState(ctx context.Context, e *engine.Engine, language script.Language) error {
	opened, refusal := e.OpenSession(engine.SessionParams{Persistent: true, Env: map[string]*string{"OLD": new("4")}})
	if refusal != nil {
		return errors.New(refusal.Text)
	}
	commands := []string{"export NEW=2; exit 41", `sh -c 'exit "$OLD$NEW"'`}
	if language != script.POSIX {
		commands = []string{"$env:NEW = 2; exit 41", `exit "$env:OLD$env:NEW"`}
	}
	for i, command := range commands {
		arguments, _ := json.Marshal(map[string]string{"command": command})
		reply := e.Admit(engine.Request{Tool: schema.Shell, Arguments: arguments, Session: opened.Session})(ctx)
		if r := reply.Result; r == nil || r.ExitCode == nil || *r.ExitCode != 41+i {
			return fmt.Errorf("`%s` should end with exit code %d: %s", command, 41+i, reply.Text)
		}
	}
	return nil
}

// proveCleanUp stops command once its child has escaped, and returns the child's pid if that is gone.
func proveCleanUp(ctx context.Context, e *engine.Engine, command string) (pid int, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	arguments, _ := json.Marshal(map[string]string{"command": command})
	reply := e.Admit(engine.Request{Tool: schema.Shell, Arguments: arguments, Output: func(_ string, data []byte) {
		if n, err := strconv.Atoi(strings.TrimSpace(string(data))); err == nil {
			pid = n
			stop()
		}
	}})(ctx)
	if pid <= 1 {
		return 0, errors.New(reply.Text)
	}
	// Without a subreaper, it stays a zombie until init collects it.
	for began := time.Now(); exists(pid); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > escapeTime/4 {
			return 0, fmt.Errorf("the child with pid %d is still there; it exits by itself", pid)
		}
	}
	return pid, nil
}
