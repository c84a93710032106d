package screen

import (
	"image/color"
	"slices"
	"strings"
	"unicode"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const (
	// maxBackgroundRows tells the background of a selection from that of a window.
	maxBackgroundRows = 3
	// maxColouredRows allows for a title and a selection. With more, colour is decoration.
	maxColouredRows = 2
)

// findHighlights says which cells stand out: those in reverse video or on a rare background.
// In a menu, so does a row in a colour of its own. In an editor that would be syntax.
func findHighlights(rows []uv.Line, menu bool) [][]bool {
	backgrounds := countRows(rows, background)
	var ownColours map[color.Color]bool
	if menu {
		ownColours = findOwnColours(rows)
	}
	highlights := make([][]bool, len(rows))
	for y, row := range rows {
		highlights[y] = make([]bool, len(row))
		for x, cell := range row {
			if style := cell.Style; cell.Width == 0 && x > 0 { // This is the right half of a wide character.
				highlights[y][x] = highlights[y][x-1]
			} else if !isFrame(cell) {
				highlights[y][x] = style.Attrs&uv.AttrReverse != 0 || ownColours[style.Fg] && isInWords(row, x) ||
					background(cell) != nil && backgrounds[style.Bg] <= maxBackgroundRows
			}
		}
	}
	return highlights
}

// findOwnColours returns the colours that most of one row's letters have, and no other row's. Faint ones do not count.
func findOwnColours(rows []uv.Line) map[color.Color]bool {
	used, own := countRows(rows, letterColour), map[color.Color]bool{}
	for _, row := range rows {
		letters, bright := 0, map[color.Color]int{}
		for _, cell := range row {
			if isLetter(cell) {
				if letters++; cell.Style.Attrs&uv.AttrFaint == 0 {
					bright[cell.Style.Fg]++
				}
			}
		}
		for colour, count := range bright {
			if used[colour] == 1 && 2*count > letters {
				own[colour] = true
			}
		}
	}
	if len(own) > maxColouredRows {
		return nil
	}
	return own
}

// countRows says on how many rows each colour is used.
func countRows(rows []uv.Line, colourOf func(uv.Cell) color.Color) map[color.Color]int {
	counts := map[color.Color]int{}
	for _, row := range rows {
		seen := map[color.Color]bool{}
		for _, cell := range row {
			if colour := colourOf(cell); colour != nil && !seen[colour] {
				seen[colour] = true
				counts[colour]++
			}
		}
	}
	return counts
}

// background returns nil for the terminal's own, which is black.
func background(cell uv.Cell) color.Color {
	if cell.Style.Bg == ansi.Black {
		return nil
	}
	return cell.Style.Bg
}

func isFrame(cell uv.Cell) bool { return cell.Content >= "─" && cell.Content <= "╿" }

func isLetter(cell uv.Cell) bool {
	return strings.ContainsFunc(cell.Content, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

func letterColour(cell uv.Cell) color.Color {
	if !isLetter(cell) {
		return nil
	}
	return cell.Style.Fg
}

// isInWords reports whether a cell lies between letters of its own colour, which a frame or a bullet does not.
func isInWords(row uv.Line, x int) bool {
	sameLetter := func(cell uv.Cell) bool { return letterColour(cell) == row[x].Style.Fg }
	return slices.ContainsFunc(row[:x+1], sameLetter) && slices.ContainsFunc(row[x:], sameLetter)
}
