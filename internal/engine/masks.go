package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"shellhelper/internal/explain"
	"shellhelper/internal/outcome"
	"shellhelper/internal/output"
	"shellhelper/internal/run"
	"shellhelper/internal/script"
	"shellhelper/internal/secret"
	"shellhelper/validate"
)

// wholeOutput is how many bytes of each stream a program gets, unless max_output is named.
const wholeOutput = 16 << 20

// maskVariables keeps the secrets of the session as it stands, and of the call's own variables, out of the call.
func (c *call) maskVariables() {
	if rules := c.engine.secretRules; rules != nil {
		own := map[string]string{}
		for name, value := range c.Controls.Env {
			if value != nil {
				own[name] = *value
			}
		}
		c.mask(rules.Find(maps.All(own)).With(c.session.State.Secrets(rules)).With(c.engine.inherited))
	}
}

// mask keeps more secrets out of the call's reply and its lines of the log.
func (c *call) mask(secrets secret.Set) {
	c.secrets = c.secrets.With(secrets).Noting(&c.session.Masks)
	c.log = c.session.Log.Masking(c.secrets)
}

// planOutput settles what is kept of a command's output, and what is masked in it. It follows planState.
func (c *call) planOutput(plan *run.Plan) {
	settings, k := c.engine.settings, c.Controls
	if c.session.State.Persistent { // The calls ahead may have set more.
		c.maskVariables()
	}
	o := output.Options{
		Limit: settings.MaxOutput, Raw: k.Raw, ForProgram: k.ForProgram,
		Masking: output.Masking{Secrets: c.secrets, ValuesInExact: settings.MasksForPrograms()},
	}
	if k.MaxOutput != nil {
		o.Limit = *k.MaxOutput
	}
	switch {
	case k.ForProgram && k.MaxOutput == nil && settings.IsDefault("max_output"):
		o.Exact = wholeOutput
	case k.ForProgram || k.Raw:
		o.Exact = o.Limit
	}
	if plan.Output = o; plan.Script.Keep == script.KeepNothing && c.engine.secretRules.MayLoad(plan.Command) {
		plan.Script.Keep = script.ReportOnly
	}
}

// learnSecrets must come before r's output is taken. A secret that the command has loaded is
// known only now that its shell has reported its variables.
func (c *call) learnSecrets(r *run.Run) {
	if rules := c.engine.secretRules; rules != nil {
		if state := r.Report().State; state != nil {
			c.mask(rules.Find(state.Variables()))
		}
		r.Output.Learn(c.secrets)
	}
}

// refuseMasks returns a reply if a model has sent back a mask that it was given, in the argument of that name,
// or would copy from saved output that holds masks.
func (c *call) refuseMasks(argument, text string) *Reply {
	if c.Controls.ForProgram {
		return nil
	}
	// A model may escape the dollar sign, or the brackets in a pattern.
	var why string
	if mask := c.session.Masks.Given(strings.ReplaceAll(text, `\`, "")); mask != "" {
		why = explain.HoldsMask(argument, mask, secret.NamesVariable(mask))
	} else if file := c.session.Masks.CopiedFile(text); file != "" {
		why = explain.CopiesMasks(argument, file)
	} else {
		return nil
	}
	return new(c.refuse(&validate.Refusal{Argument: argument, Message: why}))
}

// addText writes a result's text and notes, masked. The first with a mask says what one is.
func (c *call) addText(r *Result, o outcome.Outcome, notes []string) {
	write := func(more ...string) {
		r.Text, r.Notes = explain.Text(explain.OnScreen(o, slices.Concat(r.CallNotes, more)))
		r.Text = c.secrets.MaskShown(r.Text, o.Display != nil) // Cleaning the output may have joined a secret's parts.
	}
	for _, note := range notes {
		r.CallNotes = append(r.CallNotes, c.secrets.Mask(note))
	}
	write()
	streams := []outcome.Stream{o.Stdout, o.Stderr}
	if o.Display != nil {
		streams = append(streams, o.Display.Stream)
	}
	for _, s := range streams {
		if file := cmp.Or(s.File, s.Copy); s.Masked && file != "" {
			c.session.Masks.GiveFile(file)
		}
	}
	shown := []string{r.Text}
	if !c.Controls.ForProgram {
		shown = append(shown, r.Stdout, r.Stderr)
	}
	if r.Cause != outcome.Cancelled && c.session.Masks.Give(c.Controls.ForProgram, shown...) {
		write(explain.WhatAMaskIs)
	}
}

// maskError is addText for a reply that has no result.
func (c *call) maskError(text string) string {
	if text = c.secrets.Mask(text); c.session.Masks.Give(c.Controls.ForProgram, text) {
		return text + "\n" + explain.Notes([]string{explain.WhatAMaskIs})
	}
	return text
}
