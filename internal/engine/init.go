package engine

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"os"
	"strings"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
	"shellhelper/internal/session"
	"shellhelper/internal/watch"
	"shellhelper/validate"
)

// initTime, in seconds, is below the time for which the Python client waits for a new helper.
const initTime = 10

// sourceInitScript returns the place that init_script leaves. What the script leaves running belongs to owner.
func (e *Engine) sourceInitScript(ctx context.Context, from session.Place, owner *session.Session) (session.Place, error) {
	settings := e.settings
	if info, err := os.Stat(settings.InitScript); err != nil || info.IsDir() {
		return from, errors.New("it must be a file that can be read")
	}
	plan := run.Plan{
		ShellCall: validate.ShellCall{Command: script.Language(Options(settings).Language).Source(settings.InitScript)}, Number: e.commands.Add(1),
		Dir: from.Dir, Env: from.Environ(from.Dir), Script: script.Options{Keep: script.KeepAll},
		Answer: run.Answer{Exit: true}, Watch: watch.Options{StallTime: settings.StallTime},
		End:    run.End{Limit: outcome.Limit{Seconds: initTime, Source: "default"}, JobLimit: settings.JobLimit(nil), Lifetime: owner.Lifetime},
		Output: output.Options{Limit: 2000, Masking: output.Masking{Secrets: e.inherited}},
	}
	if err := e.log.CommandStart(plan.Number, plan.Command, "init_script", plan.Dir, plan.End.Limit); e.mustRefuse(err) {
		return from, fmt.Errorf("it cannot be logged: %w", err)
	}
	r, o, failure := e.runOwn(ctx, owner, plan)
	if failure != nil {
		e.log.NotStarted(plan.Number, failure.Reason)
		return from, fmt.Errorf("no shell could be started for it: %s", failure.Reason)
	}
	e.log.CommandEnd(plan.Number, o)
	owner.Adopt(r)

	state, complaint := r.Report().State, strings.TrimSpace(o.Stderr.Head+o.Stderr.Tail)
	switch {
	case o.Stopped():
		return from, fmt.Errorf("it did not finish within %d s\n%s", initTime, complaint)
	case o.NotReached && o.ExitCode != nil && *o.ExitCode == script.CannotSave:
		return from, errors.New(explain.CannotSave(settings.Shell))
	case state == nil || state.Variable(script.SourcedMark) == "":
		return from, fmt.Errorf("it ended its shell, as exit and exec do\n%s", complaint)
	case !o.Succeeded() && complaint != "": // A last line such as `[ -f x ] && . x` fails without a word, and is no fault.
		return from, fmt.Errorf("it failed with status %d\n%s", *o.ExitCode, complaint)
	case complaint != "":
		log.Printf("init_script printed: %s", complaint)
	}
	place := from.After(session.ChangeBy(plan, state))
	// A file that is written for a person may set a pager, an editor or a provider's key.
	allowed := settings.Environment(place.Environ(place.Dir))
	maps.DeleteFunc(place.Defined, func(item script.Item, def script.Definition) bool {
		value, is := allowed[item.Name]
		return item.Kind == script.Variable && (is && value != def.Value || !is && def.Exported && def.IsText)
	})
	place.Env = allowed
	return place, nil
}
