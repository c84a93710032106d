package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"shellhelper/internal/digest"
	"shellhelper/internal/outcome"
	"shellhelper/internal/script"
)

const (
	noLimit = math.MaxInt
	// remarksRoom holds all remarks on one stream, apart from those on folds and the commands in them.
	remarksRoom = 650
	// binaryEdge is how many bytes of text are shown from each end of binary output.
	binaryEdge = 200
)

// A view is one stream as the model reads it.
type view struct {
	name               string
	stream             outcome.Stream
	powerShell, failed bool

	digest *outcome.Digest
	room   int // for its lines and folds

	text    []byte
	remarks []string // ours, in text
	notUTF8 bool
}

func (v *view) print(output string) {
	v.notUTF8 = v.notUTF8 || !utf8.ValidString(output)
	v.text = append(v.text, Clean(output)...)
}

func (v *view) remark(remark string) {
	if len(v.text) > 0 && v.text[len(v.text)-1] != '\n' {
		v.text = append(v.text, '\n')
	}
	v.text, v.remarks = append(v.text, Notes([]string{remark})...), append(v.remarks, remark)
}

// show writes the text, in at most room characters. With fold, it also folds a stream that fits, if that is saved.
func (v *view) show(room int, fold bool) {
	s := v.stream
	v.text, v.remarks, v.notUTF8 = nil, nil, false
	sample := s.Head
	if v.digest = s.Digest; v.digest != nil {
		sample = join(v.digest.Lines, digest.ShortClip)
	}
	if digest.IsBinary(sample) {
		v.showBinary(sample)
		return
	}
	if v.digest == nil {
		whole := countRepeats(Clean(s.Head))
		if s.Bytes > outcome.ShownWhole && (len(whole) > room-remarksRoom || fold && s.FileBytes == s.Bytes) {
			v.digest = digest.Of(s.Head)
			v.digest.Saved = int64(strings.Count(s.Head[:s.FileBytes], "\n"))
		} else {
			v.text, v.notUTF8 = []byte(whole), !utf8.ValidString(s.Head)
		}
	}
	if v.digest != nil {
		v.room = max(0, min(room-remarksRoom-2*len(v.warning()+v.command(v.digest.Count, v.digest.Count+1)), v.digest.Limit))
		v.showLines(v.choose())
	}
	if v.notUTF8 {
		v.remark(v.name + " is not UTF-8, so \uFFFD stands for some bytes. If it has another encoding, " + wordsFor(v.powerShell).recode + ".")
	}
}

// join returns the text of lines, each in about width bytes.
func join(lines []outcome.Line, width int) string {
	var text strings.Builder
	for _, line := range lines {
		if line.Alike == 0 {
			clipped, _, _ := digest.Clip(line, width)
			text.WriteString(clipped)
		}
	}
	return text.String()
}

// countRepeats writes each very long run of one line once, with its count, which loses nothing.
func countRepeats(text string) string {
	const minLines, minBytes = 100, 4000 // Ordinary files have no such runs.
	var short strings.Builder
	for text != "" {
		end := cmp.Or(strings.IndexByte(text, '\n')+1, len(text))
		line := text[:end]
		for strings.HasPrefix(text[end:], line) {
			end += len(line)
		}
		if count := end / len(line); count >= minLines && end >= minBytes {
			fmt.Fprintf(&short, "%s[The line above came %d times in a row.]\n", line, count)
		} else {
			short.WriteString(text[:end])
		}
		text = text[end:]
	}
	return short.String()
}

// showBinary leaves out the noise, and keeps any lines of text that come before and after it.
func (v *view) showBinary(sample string) {
	s, advice := v.stream, "To look at it, "+wordsFor(v.powerShell).showBytes+"."
	if s.Digest == nil && len(sample) <= 2*binaryEdge {
		v.print(sample)
		v.remark(v.name + " is binary. " + advice)
		return
	}
	isNoise := func(line string) bool { return digest.IsNoise(line) || !utf8.ValidString(line) }
	// The piece at each edge's inner side is no whole line.
	head := strings.SplitAfter(sample[:min(binaryEdge, len(sample))], "\n")
	tail := strings.SplitAfter(sample[max(0, len(sample)-binaryEdge):], "\n")[1:]
	for head = head[:len(head)-1]; slices.ContainsFunc(head, isNoise); {
		head = head[:len(head)-1]
	}
	for slices.ContainsFunc(tail, isNoise) {
		tail = tail[1:]
	}
	if file := cmp.Or(s.File, s.Copy); file != "" && s.FileBytes == s.Bytes {
		advice = "They are in " + file + ". " + v.warning() + advice
	}
	v.print(strings.Join(head, ""))
	v.remark(fmt.Sprintf("%s is binary, so its %d bytes are not shown in full. %s", v.name, s.Bytes, advice))
	v.print(strings.Join(tail, ""))
}

// showLines shows the lines that were chosen. Those between two omissions get their numbers, if the output is cut.
func (v *view) showLines(head, middle, tail []outcome.Line) {
	d := v.digest
	from, to := int64(1), d.Count // what is cut
	if len(head) > 0 {
		from = head[len(head)-1].Last + 1
	}
	if len(tail) > 0 {
		to = tail[0].Number - 1
	}
	firstGap, lastGap := d.Count, int64(0)
	if from <= to {
		firstGap, lastGap = from, to
	}
	for _, line := range slices.Concat(head, tail) {
		if line.Alike > 0 && v.room <= outcome.MaxText {
			firstGap, lastGap = min(firstGap, line.Number), max(lastGap, line.Last)
		}
	}
	clipped := ""
	show := func(lines []outcome.Line) {
		var text strings.Builder // Lines are cleaned together, since one may redraw another.
		for _, line := range lines {
			shown, from, to := v.clip(line)
			switch {
			case line.Alike > 0:
				v.print(text.String())
				text.Reset()
				v.remark(v.foldNote(line))
			case firstGap <= line.Number && line.Number <= lastGap:
				v.notUTF8 = v.notUTF8 || !utf8.ValidString(shown)
				fmt.Fprintf(&text, "%d: %s", line.Number, Clean(shown))
			default:
				text.WriteString(shown)
			}
			if from < to && clipped == "" && strings.Contains(Clean(shown), digest.ClipMark) { // A redraw may have replaced it.
				clipped = v.clipNote(line.Number, from, to)
			}
		}
		v.print(text.String())
	}
	if show(head); from <= to {
		v.remark(v.cutNote(from, to, len(middle) > 0))
	}
	if show(middle); len(middle) > 0 && len(tail) > 0 {
		v.remark("The end of " + v.name + " follows.")
	}
	if show(tail); clipped != "" {
		v.remark(clipped)
	}
}

func (v *view) cutNote(from, to int64, excerpts bool) string {
	d := v.digest
	note := fmt.Sprintf("Lines %d-%d of the %d in %s are left out here", from, to, d.Count, v.name)
	if excerpts {
		note += ", but for the numbered ones, which may say what went wrong"
	}
	if d.Unsearched > 0 {
		note += fmt.Sprintf(". From line %d on, only the end was searched for errors", d.Unsearched)
	}
	return note + ". " + v.howToPrint(from, to, "")
}

func (v *view) foldNote(fold outcome.Line) string {
	return fmt.Sprintf("Lines %d-%d are left out here: they repeat earlier ones but for names and numbers, with %d more like %s. %s",
		fold.Number, fold.Last, fold.Alike, cutTo(strings.Join(strings.Fields(Clean(fold.Text)), " "), 60), v.howToPrint(fold.Number, fold.Last, ""))
}

func (v *view) clipNote(number, from, to int64) string {
	part := fmt.Sprintf(" | cut -b %d-%d", from+1, to)
	if v.powerShell { // Its strings count characters.
		part = ""
	}
	return fmt.Sprintf("Bytes %d-%d of line %d are left out where marked. %s", from+1, to, number, v.howToPrint(number, number, part))
}

// howToPrint offers only the lines that are whole in the saved file.
func (v *view) howToPrint(from, to int64, filter string) string {
	s, saved := v.stream, v.digest.Saved
	switch file := cmp.Or(s.File, s.Copy); {
	case s.FileLost:
		return "They could not be saved to a file. To see them, filter the output with " + wordsFor(v.powerShell).search + "."
	case file == "":
		return "To see them, redirect the output to a file or filter it."
	case s.FileBytes == s.Bytes || to <= saved:
		return v.offer("them", from, to) + filter
	case from <= saved:
		return fmt.Sprintf("Only those up to %d were saved. %s", saved, v.offer("those", from, saved))
	default:
		return fmt.Sprintf("Only the first %d bytes were saved, in %s. %sTo see more, redirect the output to a file or filter it.", s.FileBytes, file, v.warning())
	}
}

// offer gives a command for no more lines than are likely to fit, so that its output is not cut again.
func (v *view) offer(them string, from, to int64) string {
	d := v.digest
	if fit := max(1, float64(d.Limit)*0.8*float64(d.Count)/float64(v.stream.Bytes)); fit < float64(to-from) {
		them, to = fmt.Sprintf("the first %d, about as many as fit in one call", int64(fit)), from+int64(fit)-1
	}
	return v.warning() + "To print " + them + ": " + v.command(from, to)
}

// warning goes with each note that names the saved file.
func (v *view) warning() string {
	if v.stream.Masked {
		return "The saved file has masks in place of secrets, so never copy from it. "
	}
	return ""
}

// command prints lines of the saved file.
func (v *view) command(from, to int64) string {
	file := cmp.Or(v.stream.File, v.stream.Copy)
	if v.powerShell { // Without -Raw, a carriage return would end a line too.
		return fmt.Sprintf("(Get-Content -Raw -Encoding UTF8 -LiteralPath %s).Split(\"`n\")[%d..%d]", script.PowerShell.Quote(file), from-1, to-1)
	}
	return fmt.Sprintf("sed -n %d,%dp %s", from, to, script.Quote(file))
}
