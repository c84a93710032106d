package explain

import (
	"slices"

	"shellhelper/internal/outcome"
)

const (
	newScreen  = "The screen now. " + outcome.HighlightStart + outcome.HighlightEnd + " is highlighted, " + outcome.CursorMark + " the cursor."
	sameScreen = "The screen has not changed."
)

// WantsReturn follows a newline that was written to a dumb terminal in raw mode.
const WantsReturn = `The program reads single keys, and may not take \n for Enter. If it did not, write \r.`

// OnScreen returns the arguments for Text that show a terminal's screen in place of the bytes that drew it.
func OnScreen(o outcome.Outcome, notes []string) (outcome.Outcome, []string) {
	if o.Display == nil {
		return o, notes
	}
	switch o.Stdout = o.Display.Stream; {
	case o.Display.NewScreen:
		notes = slices.Concat([]string{newScreen}, notes)
	case o.Display.SameScreen:
		notes = slices.Concat([]string{sameScreen}, notes)
	}
	return o, notes
}
