package outcome

// The marks in the text of a screen.
const (
	HighlightStart = "«"
	HighlightEnd   = "»"
	CursorMark     = "▌"
)

// A Display is what the model reads in place of the bytes that were written to a terminal with a screen.
type Display struct {
	Stream     Stream // the lines, with rows of text in place of what was drawn
	NewScreen  bool   // Stream ends with the screen as it stands
	SameScreen bool   // the screen stands as an earlier reply showed it
}
