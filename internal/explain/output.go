package explain

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"shellhelper/internal/digest"
	"shellhelper/internal/outcome"
)

const (
	noLimit = math.MaxInt
	// remarksRoom holds all remarks on one stream, apart from the path of its file.
	remarksRoom = 550
	// binaryEdge is how many bytes of text are shown from each end of binary output.
	binaryEdge = 200
)

// A view is one stream as the model reads it.
type view struct {
	name   string
	stream outcome.Stream
	words  words

	text      string
	remarks   []string // ours, in text
	hidesText bool
	notUTF8   bool
}

func (v *view) print(output string) {
	v.notUTF8 = v.notUTF8 || !utf8.ValidString(output)
	v.text += Clean(output)
}

func (v *view) remark(format string, args ...any) {
	remark := fmt.Sprintf(format, args...)
	v.text = endLine(v.text) + Notes([]string{remark})
	v.remarks = append(v.remarks, remark)
}

// show writes the text, in at most room characters.
func (v *view) show(room int) {
	s := v.stream
	d := s.Digest
	if d == nil {
		d = &outcome.Digest{Head: s.Head, Tail: s.Tail, Size: s.Bytes, Limit: noLimit}
	}
	if digest.IsBinary(d.Head + d.Tail) {
		v.showBinary(d)
		return
	}
	v.hidesText = hidesText(s.Head) || hidesText(s.Tail)
	switch {
	case s.Dropped == 0:
		v.print(s.Head)
		v.text = digest.Fold(v.text)
		if len(v.text) > max(room-remarksRoom, outcome.ShownWhole) && s.Bytes > outcome.ShownWhole {
			v.text = ""
			v.showDigest(digest.Of(s.Head), room)
		}
	case room == noLimit:
		v.showEnds(d, d.Head, digest.TrimCount(d.Tail))
	default:
		v.showDigest(d, room)
	}
	if v.notUTF8 {
		v.remark("%s is not UTF-8, so \uFFFD stands for some bytes. If it has another encoding, %s.", v.name, v.words.recode)
	}
}

// showBinary leaves out the noise, and keeps any lines of text that come before and after it.
func (v *view) showBinary(d *outcome.Digest) {
	advice := "To look at it, " + v.words.showBytes + "."
	s := v.stream
	if head, tail := Clean(s.Head), Clean(s.Tail); len(head)+len(tail) <= 2*binaryEdge {
		v.showEnds(&outcome.Digest{Size: int64(len(head)+len(tail)) + s.Dropped}, head, tail)
		v.remark("%s is binary. %s", v.name, advice)
		return
	}
	cost := func(line string) int {
		if digest.IsNoise(line) || !utf8.ValidString(line) {
			return binaryEdge + 1
		}
		return len(line)
	}
	v.print(firstLines(d.Head, binaryEdge, cost))
	if file := cmp.Or(s.File, s.Copy); file != "" && s.FileBytes == s.Bytes {
		v.remark("%s is binary, so its %d bytes are not shown in full. They are in %s. %s", v.name, s.Bytes, file, advice)
	} else {
		v.remark("%s is binary, so its %d bytes are not shown in full. %s", v.name, s.Bytes, advice)
	}
	v.print(lastLines(cmp.Or(d.Tail, d.Head), binaryEdge, cost))
}

// showEnds shows a start and an end of the short form, and says what is missing.
func (v *view) showEnds(d *outcome.Digest, head, tail string) {
	v.print(head)
	switch missing := d.Size - int64(len(head)+len(tail)); {
	case missing > 0:
		v.remark("%s left out here. %s", v.amount(d, missing), v.whereSaved())
		v.print(tail)
	case d.Shortened:
		v.print(tail)
		v.remark("The %d bytes of %s are shortened where marked. %s", v.stream.Bytes, v.name, v.whereSaved())
	default:
		v.print(tail)
	}
}

// showDigest shows the start, the lines from the middle that seem to say what went wrong, and the end.
func (v *view) showDigest(d *outcome.Digest, room int) {
	room = max(0, min(room-remarksRoom-len(v.stream.File+v.stream.Copy), d.Limit))
	whole := int64(len(d.Head)) == d.Size
	if whole && len(d.Head) <= room {
		v.showEnds(d, d.Head, "")
		return
	}
	head := startOf(d.Head, room/6)
	end := d.Tail
	if whole {
		end = d.Head[len(head):]
	}
	room -= shownSize(head)
	// The end is sure of a part of the room, and then gets what the middle leaves.
	tail := endOf(end, room*2/5)
	middle := pick(d.Excerpts, int64(len(head)), d.Size-int64(len(tail)), room-shownSize(tail))
	for _, line := range middle {
		room -= shownSize(numbered(line))
	}
	tail = endOf(end, room)
	middle = slices.DeleteFunc(middle, func(line outcome.Line) bool { return line.Offset >= d.Size-int64(len(tail)) })
	if len(middle) == 0 && d.Unsearched == 0 {
		v.showEnds(d, head, tail)
		return
	}

	v.print(head)
	gap := v.amount(d, d.Size-int64(len(head)+len(tail))) + " left out here"
	if len(middle) > 0 {
		gap += ", but for some lines that may say what went wrong, which follow with their line numbers"
	}
	if d.Unsearched > 0 {
		gap += fmt.Sprintf(". From line %d on, only the end was searched for errors", d.Unsearched)
	}
	v.remark("%s. %s", gap, v.whereSaved())
	for _, line := range middle {
		v.notUTF8 = v.notUTF8 || !utf8.ValidString(line.Text)
		v.text += numbered(line)
	}
	if len(middle) > 0 && tail != "" {
		v.remark("The end of %s follows.", v.name)
	}
	v.print(tail)
}

// pick returns the best excerpts between two offsets that fit in room, as lines in order.
func pick(excerpts []outcome.Excerpt, from, to int64, room int) []outcome.Line {
	picked := map[int64]outcome.Line{}
	add := func(lines ...outcome.Line) bool {
		lines = slices.DeleteFunc(slices.Clone(lines), func(line outcome.Line) bool {
			return line.Offset < from || line.Offset >= to || len(picked[line.Number].Text) >= len(line.Text)
		})
		cost := 0
		for _, line := range lines {
			cost += len(numbered(line))
		}
		if cost > room {
			return false
		}
		room -= cost
		for _, line := range lines {
			picked[line.Number] = line
		}
		return true
	}
	// The lines themselves come first, in up to half of the room, so that no context crowds one out.
	half := room / 2
	for _, x := range excerpts {
		if room > half {
			add(x.Line)
		}
	}
	for _, x := range excerpts {
		if add(x.Line) {
			add(x.Context...)
		}
	}
	return slices.SortedFunc(maps.Values(picked), func(a, b outcome.Line) int { return cmp.Compare(a.Number, b.Number) })
}

func numbered(line outcome.Line) string { return fmt.Sprintf("%d: %s", line.Number, Clean(line.Text)) }

// amount counts bytes only where those of the short form are those of the stream.
func (v *view) amount(d *outcome.Digest, missing int64) string {
	if d.Shortened {
		return fmt.Sprintf("Some of the %d bytes of %s are", v.stream.Bytes, v.name)
	}
	return fmt.Sprintf("%d of %d bytes of %s are", missing, v.stream.Bytes, v.name)
}

func (v *view) whereSaved() string {
	s := v.stream
	switch file := cmp.Or(s.File, s.Copy); {
	case s.FileBytes == s.Bytes:
		return "All of it is in " + file + " (search it with " + v.words.search + ")."
	case file != "":
		return fmt.Sprintf("The first %d bytes are in %s (search it with %s).", s.FileBytes, file, v.words.search)
	case s.FileLost:
		return "They could not be saved to a file. To see them, filter the output with " + v.words.search + "."
	}
	return "To see them, redirect the output to a file or filter it."
}

func shownSize(output string) int { return len(Clean(output)) }

// startOf returns the whole lines at the start of output that fit in room, or else a part of the first.
func startOf(output string, room int) string {
	part := output[:min(room, len(output))]
	return cmp.Or(firstLines(output, room, shownSize), part[:digest.WholeRunes([]byte(part))])
}

// endOf returns the whole lines at the end of output that fit in room, or else a part of the last.
func endOf(output string, room int) string {
	part := output[len(output)-max(0, min(room, len(output))):]
	return digest.TrimCount(cmp.Or(lastLines(output, room, shownSize), string(digest.FromRuneStart([]byte(part)))))
}

func firstLines(output string, room int, cost func(line string) int) string {
	end := 0
	for line := range strings.Lines(output) {
		if room -= cost(line); room < 0 {
			break
		}
		end += len(line)
	}
	return output[:end]
}

func lastLines(output string, room int, cost func(line string) int) string {
	start := len(output)
	for start > 0 {
		previous := strings.LastIndexByte(output[:start-1], '\n') + 1
		if room -= cost(output[previous:start]); room < 0 {
			break
		}
		start = previous
	}
	return output[start:]
}
