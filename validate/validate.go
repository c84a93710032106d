// Package validate turns a model's raw arguments into a typed call, or into a refusal that says how
// to correct them. The refusals stand in internal/explain/testdata, with all else that the model reads.
package validate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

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
	tools   map[string]*tool
}

type tool struct {
	options    schema.Options
	terms      terms.Terms
	name       string
	properties map[string]*jsonschema.Resolved
	required   []string
}

// New compiles the definitions.
func New(o schema.Options) *Validator {
	v := &Validator{options: o, tools: map[string]*tool{}}
	for _, t := range schema.Tools(o) {
		var whole jsonschema.Schema
		source, _ := json.Marshal(t.Parameters)
		_ = json.Unmarshal(source, &whole) // Package schema's tests show that the definitions are sound.
		properties := map[string]*jsonschema.Resolved{}
		for name, property := range whole.Properties {
			properties[name], _ = property.Resolve(nil)
		}
		v.tools[t.Name] = &tool{options: o, name: t.Name, properties: properties, required: whole.Required}
	}
	return v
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

// check decodes raw and holds it against the tool's schema.
func (t *tool) check(raw []byte) (arguments, Common, *Refusal) {
	args, err := decode(raw, examplesFor(t.options))
	if err != nil {
		return nil, Common{}, refuse(problem{"arguments", fmt.Sprintf(
			`The arguments %v. Send one JSON object, such as %s. A "timeout" is optional, and is %s.`,
			err, t.example(), t.timeoutRange())})
	}
	common := Common{Description: args.text("description")}
	delete(args, "description")
	maps.DeleteFunc(args, func(_ string, value any) bool { return value == nil })

	unknown, meant := t.unknownKeys(args)
	if problems := t.badArguments(args, meant); len(problems) > 0 || len(unknown) > 0 && !t.options.IgnoreUnknown {
		return nil, Common{}, refuse(append(problems, unknown...)...)
	}
	for _, p := range unknown {
		common.Notes = append(common.Notes, "Ignored: "+p.text)
	}
	if n, given := args["timeout"].(json.Number); given {
		common.Timeout = new(boundNumber(n))
	}
	return args, common, nil
}

// badArguments checks each argument by itself, since the library stops at the first fault. A
// required key that is in meant was sent under another name, which unknownKeys reports.
func (t *tool) badArguments(args arguments, meant []string) (problems []problem) {
	for _, name := range t.names() {
		required := slices.Contains(t.required, name) && (t.options.IgnoreUnknown || !slices.Contains(meant, name))
		switch {
		case args[name] != nil && !t.accepts(name, args[name]):
			problems = append(problems, problem{name, t.badValue(name, args[name])})
		case args[name] == nil && required:
			problems = append(problems, problem{name, fmt.Sprintf("%q is missing. Send it, as in %s.", name, t.example())})
		}
	}
	return problems
}

func (t *tool) accepts(name string, value any) bool {
	return t.properties[name].Validate(withFloats(value)) == nil
}

// withFloats replaces each json.Number of a value or a list, which the library would take for a string.
func withFloats(value any) any {
	switch value := value.(type) {
	case json.Number:
		return boundNumber(value)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = withFloats(item)
		}
		return list
	}
	return value
}

func (t *tool) example() string {
	if t.name == schema.ShellJob {
		return `{"action": "list"}`
	}
	return examplesFor(t.options).command
}

func (t *tool) badValue(name string, value any) string {
	if name == "timeout" && t.terms.Foreign {
		return t.badForeignTimeout(value)
	}
	if name == "timeout" {
		return t.badTimeout(value)
	}
	wanted := map[string]string{
		"command":    "one string, as in " + examplesFor(t.options).command,
		"args":       "a list of strings, as in " + examplesFor(t.options).args,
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
	_ = encoder.Encode(value) // it was decoded from JSON
	return strings.TrimSpace(text.String())
}
