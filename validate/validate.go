// Package validate turns a model's raw arguments into a typed call, or into a refusal that says how
// to correct them. The refusals stand in internal/explain/testdata, with all else that the model reads.
package validate

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"shellhelper/internal/terms"
	"shellhelper/schema"
)

// maxProblems is how many problems one refusal lists.
const maxProblems = 4

// A Refusal says why a call was not run. Message is the text for the model.
type Refusal struct {
	Argument string // the first one at fault
	Message  string
}

// Common holds what calls of both tools have.
type Common struct {
	Timeout     *float64 // seconds; nil if omitted, and 0 only for no limit
	Description string
	Notes       []string // for the model, on keys that were ignored
}

// A Validator checks arguments against the definitions that one set of options gives. It is safe for concurrent use.
type Validator struct {
	options schema.Options
	terms   terms.Terms
	schemas map[string]*jsonschema.Schema
}

// A tool is a validator at work on the calls of one tool.
type tool struct {
	*Validator
	name   string
	schema *jsonschema.Schema
}

// New compiles the definitions.
func New(o schema.Options) *Validator {
	v := &Validator{options: o, schemas: map[string]*jsonschema.Schema{}}
	for _, t := range schema.Tools(o) {
		v.schemas[t.Name] = jsonschema.MustCompileString("urn:"+t.Name, encode(t.Parameters))
	}
	return v
}

// In returns a validator of the same arguments, whose refusals speak in another model's terms.
// It is for the engine, and no part of the public API: its argument's type is internal.
func (v *Validator) In(t terms.Terms) *Validator {
	other := *v
	other.terms, other.options.Jobs = t, v.options.Jobs && !t.NoJobs
	return &other
}

type arguments map[string]any

func (a arguments) text(name string) string {
	text, _ := a[name].(string)
	return text
}

// A problem is one sentence of a refusal.
type problem struct{ argument, text string }

func refuse(problems ...problem) *Refusal {
	message := "Refused; nothing ran."
	for _, p := range problems[:min(len(problems), maxProblems)] {
		message += "\n" + p.text
	}
	return &Refusal{Argument: problems[0].argument, Message: message}
}

// check decodes raw and holds it against the schema of the tool of that name.
func (v *Validator) check(name string, raw []byte) (arguments, Common, *Refusal) {
	t := &tool{v, name, v.schemas[name]}
	args, err := decode(raw, v.examples())
	if err != nil {
		text := fmt.Sprintf("The arguments %v. Send one JSON object, such as %s.", err, t.example())
		if !v.terms.Foreign {
			text += ` A "timeout" is optional, and is ` + t.timeoutRange() + "."
		}
		return nil, Common{}, refuse(problem{"arguments", text})
	}
	common := Common{Description: args.text("description")}
	delete(args, "description")
	maps.DeleteFunc(args, func(_ string, value any) bool { return value == nil })
	bounded := maps.Clone(args)
	if n, isNumber := args["timeout"].(json.Number); isNumber {
		bounded["timeout"] = boundNumber(n)
	}

	unknown, meant := t.unknownKeys(args)
	var invalid *jsonschema.ValidationError
	if errors.As(t.schema.Validate(map[string]any(bounded)), &invalid) {
		return nil, Common{}, refuse(append(t.explain(invalid, args, meant), unknown...)...)
	}
	for _, p := range unknown {
		common.Notes = append(common.Notes, "Ignored: "+p.text)
	}
	if n, given := bounded["timeout"].(json.Number); given {
		seconds, _ := n.Float64()
		common.Timeout = &seconds
	}
	return args, common, nil
}

// explain writes our own sentences, since the library's vary from run to run. A required key that
// is in meant was sent under another name, which unknownKeys reports.
func (t *tool) explain(invalid *jsonschema.ValidationError, args arguments, meant []string) []problem {
	faulty := map[string]bool{}
	for queue := []*jsonschema.ValidationError{invalid}; len(queue) > 0; queue = append(queue[1:], queue[0].Causes...) {
		name, _, _ := strings.Cut(strings.TrimPrefix(queue[0].InstanceLocation, "/"), "/")
		faulty[name] = true
	}
	var problems []problem
	for _, name := range t.names() {
		required := slices.Contains(t.schema.Required, name) && (t.options.IgnoreUnknown || !slices.Contains(meant, name))
		switch {
		case faulty[name]:
			problems = append(problems, problem{name, t.badValue(name, args[name])})
		case required && args[name] == nil:
			problems = append(problems, problem{name, fmt.Sprintf("%q is missing. Send it, as in %s.", name, t.example())})
		}
	}
	return problems
}

func (t *tool) example() string {
	if t.name == schema.ShellJob {
		return `{"action": "list"}`
	}
	return t.examples().command
}

func (t *tool) badValue(name string, value any) string {
	if name == "timeout" {
		return t.badTimeout(value)
	}
	wanted := map[string]string{
		"command":    "one string, as in " + t.examples().command,
		"args":       "a list of strings, as in " + t.examples().args,
		"action":     "one of list, read, wait, write and stop",
		"background": "true or false",
		"tty":        "true or false",
	}
	return fmt.Sprintf("%q must be %s, but it is %s.", name, cmp.Or(wanted[name], "a string"), show(value))
}

// show writes a value as JSON, so that it stays one line of text, and cuts a long one.
func show(value any) string {
	text := encode(value)
	if short := fmt.Sprintf("%.60s", text); short != text {
		return short + "…"
	}
	return text
}

func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // It is a schema, or was decoded from JSON.
	return strings.TrimSpace(text.String())
}
