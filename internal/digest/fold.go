package digest

import (
	"bytes"
	"math"
	"slices"

	"shellhelper/internal/outcome"
)

const (
	// few is how many lines of each kind come before any is folded.
	few = 3
	// A run is folded only if that saves this many bytes.
	foldBytes = 3000
	// maxBlock is the most lines that stay at each end of a run, so that a fold holds whole blocks.
	maxBlock = 30
	// A longer line is never folded, which bounds what a run holds.
	maxFolded = 1000
	// Past maxKinds, all kinds are forgotten.
	maxKinds = 1024
	// A number is steady if it differs in at most one line in this many. Only the first maxNumbers of a line are watched.
	steady, maxNumbers = 20, 16
	blank              = math.MaxInt64
)

// A kind stands for all lines that differ only in names and numbers.
type kind struct {
	rank     rank
	first    int64 // the number of its first line; a blank line counts as the latest
	count    int64
	numbers  []number // of its first line
	variants int      // how many kinds differ from it only in a steady number
}

type number struct {
	hash    uint64
	differs int64 // in how many lines
}

// oddNumbers hashes those of a line's numbers that take the place of a steady one. It returns 0 if there are none.
func (k *kind) oddNumbers(numbers []uint64) (odd uint64) {
	for i, hash := range numbers[:min(len(numbers), len(k.numbers))] {
		if usual := &k.numbers[i]; hash != usual.hash {
			if usual.differs++; usual.differs*steady <= k.count {
				odd = (odd ^ hash) * prime
			}
		}
	}
	return odd
}

// A run is the latest lines, for as long as each is of a kind that is well known.
type run struct {
	text  []byte // of held
	held  []heldLine
	fold  outcome.Line // the lines before held
	like  *kind        // of the fold's example; nil if there is no fold
	start *kind        // the one that came first in the stream, which is taken to start each block
}

type heldLine struct {
	kind *kind
	size int
}

// addLine takes the next line, of which text may be only the ends.
func (w *Writer) addLine(text []byte, size int64) {
	k, r := w.kindOf(visible(text)), &w.run
	if k.count++; k.count == 1 && k.rank >= logged {
		w.contextEnd = w.digest.Count + 1 + linesAfter
	}
	// An error that comes seldom is worth more than a few of its kind.
	rare := k.rank >= logged && k.count <= maxAlike && r.like != nil
	if k.count <= few || w.digest.Count < w.contextEnd || rare || size > maxFolded {
		w.endRun()
		w.digest.Count++
		w.keep(outcome.Line{Number: w.digest.Count, Last: w.digest.Count, Text: string(text), Missing: size - int64(len(text))}, k)
		return
	}
	w.digest.Count++
	r.text, r.held = append(r.text, text...), append(r.held, heldLine{k, len(text)})
	if r.start == nil || k.first < r.start.first {
		r.start = k
	}
	if len(r.held) > 3*maxBlock && len(r.text) > 2*foldBytes {
		w.foldBefore(len(r.held) - maxBlock)
	}
}

// kindOf gives a kind of its own to a line with an odd number, such as a status of 503 among those of 200.
func (w *Writer) kindOf(line []byte) *kind {
	w.work += workPerLine + workPerByte*len(line)
	shape, numbers := shapeOf(line, w.numbers[:0])
	k := w.kindWith(shape, line, numbers)
	odd := k.oddNumbers(numbers)
	if odd == 0 {
		return k
	}
	if w.kinds[shape^odd] == nil {
		if k.variants == maxAlike {
			return k
		}
		k.variants++
	}
	return w.kindWith(shape^odd, line, nil)
}

func (w *Writer) kindWith(shape uint64, line []byte, numbers []uint64) *kind {
	k := w.kinds[shape]
	if k == nil {
		if len(w.kinds) == maxKinds {
			clear(w.kinds)
		}
		k = &kind{first: w.digest.Count, numbers: make([]number, len(numbers))}
		for i, hash := range numbers {
			k.numbers[i].hash = hash
		}
		if len(bytes.TrimSpace(line)) == 0 {
			k.first = blank
		}
		if w.work += workPerByte * len(line); mayRank(line) {
			w.work += workPerRankedByte * len(line)
			k.rank = rankLine(line)
		}
		w.kinds[shape] = k
	}
	return k
}

// foldBefore folds the first n lines that are held. A fold begins where a block does, and only if it saves enough.
func (w *Writer) foldBefore(n int) {
	r := &w.run
	if r.like == nil {
		begin := max(0, slices.IndexFunc(r.held[:min(n, maxBlock)], func(line heldLine) bool { return line.kind == r.start }))
		if sizeOf(r.held[begin:n]) < foldBytes {
			return
		}
		w.release(begin)
		n, r.fold.Number = n-begin, w.digest.Count-int64(len(r.held))+1
	}
	size := 0
	for _, line := range r.held[:n] {
		// The example is the first line that is not blank, or else the gravest error.
		if k := line.kind; r.like == nil || k.rank > max(r.like.rank, mention) || r.like.first == blank && k.first != blank {
			r.like, r.fold.Text, r.fold.Alike = k, string(r.text[size:][:line.size]), 0
		}
		if size += line.size; line.kind == r.like {
			r.fold.Alike++
		}
	}
	r.drop(n)
	r.fold.Last = w.digest.Count - int64(len(r.held))
}

// endRun folds the run if it is long. Its last block stays, since the next line may belong to it.
func (w *Writer) endRun() {
	r := &w.run
	if len(r.held) == 0 {
		return
	}
	end := max(0, len(r.held)-linesBefore)
	for i := end; i >= max(0, len(r.held)-maxBlock); i-- {
		if r.held[i].kind == r.start {
			end = i
			break
		}
	}
	if w.foldBefore(end); r.like != nil {
		w.keep(r.fold, nil)
	}
	w.release(len(r.held))
	*r = run{text: r.text, held: r.held}
}

// release keeps the first n lines that are held.
func (w *Writer) release(n int) {
	text, number := w.run.text, w.digest.Count-int64(len(w.run.held))
	for _, line := range w.run.held[:n] {
		number++
		w.keep(outcome.Line{Number: number, Last: number, Text: string(text[:line.size])}, line.kind)
		text = text[line.size:]
	}
	w.run.drop(n)
}

func (r *run) drop(n int) {
	r.text = append(r.text[:0], r.text[sizeOf(r.held[:n]):]...)
	r.held = append(r.held[:0], r.held[n:]...)
}

func sizeOf(lines []heldLine) (size int) {
	for _, line := range lines {
		size += line.size
	}
	return size
}
