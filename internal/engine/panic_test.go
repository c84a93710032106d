//go:build linux

package engine

import (
	"strings"
	"testing"

	"shellhelper/internal/policy"
	"shellhelper/schema"
)

func TestAPanicWhileOutputIsCopiedFailsOnlyThatCall(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	e, err := New(t.Context(), policy.Defaults())
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	shell := func(arguments string, output func(string, []byte)) Reply {
		return e.Admit(Request{Tool: schema.Shell, Arguments: []byte(arguments), Output: output})(t.Context())
	}
	shell(`{"command": "sleep 100", "background": true}`, nil)

	reply := shell(`{"command": "echo hi; sleep 100"}`, func(string, []byte) { panic("a bug") })
	if reply.Failure != Bug || !strings.Contains(reply.Text, "a bug") {
		t.Errorf("the call is told: %s", reply.Text)
	}
	if reply = shell(`{"command": "echo next"}`, nil); reply.Text != "next\n" || e.Info().Running != 1 {
		t.Errorf("the next call is told %q, and %d commands run, want only the job", reply.Text, e.Info().Running)
	}
}
