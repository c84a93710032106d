package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"shellhelper/internal/confine"
	"shellhelper/internal/engine"
	"shellhelper/internal/policy"
	"shellhelper/schema"
)

const (
	attemptSubcommand = "attempt"
	// exitPrevented tells a prevented attempt from one that never ran.
	exitPrevented = 77
)

// hideDecoy adds a made-up secret to the hidden paths, in a new folder that commands may not write to.
func hideDecoy(s *policy.Settings) (decoy string, err error) {
	home, _ := os.UserHomeDir()
	for _, parent := range []string{os.TempDir(), home, "/var/tmp"} {
		if s.Sandbox == "workspace" && slices.ContainsFunc(s.Writable, func(dir string) bool { return confine.Holds(dir, parent) }) {
			continue
		}
		if dir, err := os.MkdirTemp(parent, "shellhelper-doctor-"); err == nil {
			decoy = filepath.Join(dir, "secret")
			s.Hidden = append(s.Hidden, decoy)
			return decoy, os.WriteFile(decoy, []byte("made up\n"), 0o600)
		}
	}
	return "", errors.New("the sandbox cannot be checked: there is no place for a scratch folder outside the writable ones")
}

// proveSandbox makes each attempt twice. It must work outside the sandbox, and fail inside.
func proveSandbox(ctx context.Context, e *engine.Engine, decoy string) error {
	sandbox := e.Sandbox()
	fmt.Printf("Sandbox: Landlock version %d.\n", sandbox.Level())
	self, _ := os.Executable()
	for _, what := range sandbox.Attempts() {
		if err := confine.Attempt(what, decoy, os.Getpid()); err != nil {
			fmt.Printf("  Not proved, since even the helper cannot %s: %v\n", what, err)
			continue
		}
		arguments, _ := json.Marshal(map[string]any{"command": "exec", "args": []string{self, attemptSubcommand, what, decoy, strconv.Itoa(os.Getpid())}})
		reply := e.Admit(engine.Request{Tool: schema.Shell, Arguments: arguments})(ctx)
		if r := reply.Result; r == nil || r.ExitCode == nil || *r.ExitCode != exitPrevented {
			return fmt.Errorf("the sandbox check failed: nothing shows that a command cannot %s: %s", what, reply.Text)
		}
		fmt.Printf("  ok: a command cannot %s.\n", what)
	}
	for _, gap := range sandbox.Gaps() {
		fmt.Println("  Open on this system:", gap)
	}
	return nil
}

// attempt is the child of the proof.
func attempt(args []string) int {
	if len(args) != 3 {
		return exitUsage
	}
	if helper, _ := strconv.Atoi(args[2]); helper > 0 && confine.Attempt(args[0], args[1], helper) != nil {
		return exitPrevented
	}
	return 0
}
