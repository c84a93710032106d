package screen

import (
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"

	"shellhelper/internal/outcome"
)

const noCursor = -1

// A picture is a screen as text, without blanks at the end of a row or blank rows at the end.
type picture struct {
	marked, plain string
	highlights    bool
	endsAtCursor  bool // as the lines of a program do that waits at a prompt
}

// render takes a cursor whose Y is noCursor for a hidden one.
func render(rows []uv.Line, cursor uv.Position) (p picture) {
	last := lastFilled(rows)
	rows = rows[:max(last, cursor.Y)+1]
	highlights := findHighlights(rows, cursor.Y == noCursor)
	var marked, plain strings.Builder
	for y, row := range rows {
		x := noCursor
		if y == cursor.Y {
			x = cursor.X
		}
		highlighted := highlights[y]
		p.highlights = p.highlights || slices.Contains(highlighted, true)
		marked.WriteString(rowText(row, highlighted, x) + "\n")
		text := rowText(row, nil, noCursor)
		if y == len(rows)-1 && x >= textEnd(row, nil) { // A prompt keeps its last space, and its line stays open.
			p.endsAtCursor = true
			plain.WriteString(text + strings.Repeat(" ", x-textEnd(row, nil)))
		} else {
			plain.WriteString(text + "\n")
		}
	}
	p.marked, p.plain = marked.String(), plain.String()
	return p
}

func isBlank(cell uv.Cell) bool { return cell.Content == " " }

// lastFilled returns the last row that holds text, or -1.
func lastFilled(rows []uv.Line) int {
	y := len(rows) - 1
	for y >= 0 && textEnd(rows[y], nil) == 0 {
		y--
	}
	return y
}

// textEnd returns the column after a row's text. One highlighted blank counts, since it is a program's own cursor.
func textEnd(row uv.Line, highlighted []bool) int {
	for x := len(row) - 1; x >= 0; x-- {
		if !isBlank(row[x]) || highlighted != nil && highlighted[x] && (x == 0 || !highlighted[x-1]) {
			return x + 1
		}
	}
	return 0
}

// rowText marks the cells that highlighted names, which may be nil, and puts the cursor before its column.
func rowText(row uv.Line, highlighted []bool, cursor int) string {
	var text strings.Builder
	end, open := textEnd(row, highlighted), false
	for x := range max(end, cursor+1) {
		if wanted := highlighted != nil && x < end && highlighted[x]; wanted != open {
			if open = wanted; open {
				text.WriteString(outcome.HighlightStart)
			} else {
				text.WriteString(outcome.HighlightEnd)
			}
		}
		if x == cursor {
			text.WriteString(outcome.CursorMark)
		}
		if x < max(end, cursor) {
			text.WriteString(row[x].Content)
		}
	}
	if open {
		text.WriteString(outcome.HighlightEnd)
	}
	return text.String()
}
