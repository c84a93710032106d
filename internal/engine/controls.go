package engine

import (
	"context"
	"fmt"
	"io"
	"strings"

	"shellhelper/internal/files"
	"shellhelper/internal/policy"
	"shellhelper/internal/run"
	"shellhelper/internal/session"
	"shellhelper/schema"
	"shellhelper/validate"
)

// Controls are what the host, and never the model, may set for one call. The zero value sets nothing.
type Controls struct {
	Input        *string            `json:"input"`
	InputSize    *uint64            `json:"input_size"` // in place of Input: how many bytes the host has ready
	Env          map[string]*string `json:"env"`
	MaxOutput    *int               `json:"max_output"`
	MergeStreams *bool              `json:"merge_streams"`
	ForProgram   bool               `json:"for_program"` // a program reads the result, and not a model
	Raw          bool               `json:"raw"`
}

// A Source returns a reader of the bytes that the host has ready for a request. Reads fail once ctx has ended.
type Source func(ctx context.Context, size int64) io.Reader

func (k Controls) hasInput() bool { return k.Input != nil || k.InputSize != nil }

// check returns nil if the controls can go with a call of tool.
func (k Controls) check(tool string, parsed validate.ShellCall) *validate.Refusal {
	refuse := func(name, why string) *validate.Refusal {
		return &validate.Refusal{Argument: name, Message: "Refused; nothing ran. " + why}
	}
	switch {
	case tool != schema.Shell && (k.hasInput() || k.Env != nil || k.MaxOutput != nil || k.MergeStreams != nil || k.Raw):
		return refuse("params", "The host's controls go only with shell.")
	case k.Input != nil && k.InputSize != nil:
		return refuse("input", "input cannot go with input_size.")
	case k.hasInput() && (parsed.Background || parsed.TTY):
		return refuse("input", "input cannot go with background, until or tty. Write to the job instead.")
	case k.InputSize != nil && *k.InputSize > files.MaxSize:
		return refuse("input", "The input is over 1 GiB.")
	case k.MaxOutput != nil && (*k.MaxOutput < 1 || *k.MaxOutput > policy.MaxOutput):
		return refuse("max_output", fmt.Sprintf("max_output must be from 1 to %d.", policy.MaxOutput))
	}
	return session.CheckEnv(k.Env)
}

// applyTo changes a plan that was made without the controls.
func (k Controls) applyTo(plan *run.Plan, pending Source) {
	if k.MergeStreams != nil {
		plan.Merge = *k.MergeStreams
	}
	if !k.hasInput() {
		return
	}
	plan.Input = func(ctx context.Context) io.Reader {
		if k.Input != nil {
			return strings.NewReader(*k.Input)
		}
		return pending(ctx, int64(*k.InputSize))
	}
}
