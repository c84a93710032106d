package watch

import "sync"

// printedSize is how much of each end of the output is evidence for a verdict.
const printedSize = 8 << 10

// printed keeps the start and the end of a command's output, which no reply shows. It is safe for concurrent use.
type printed struct {
	mu         sync.Mutex
	start, end []byte
}

func (p *printed) add(_ string, data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	room := min(len(data), printedSize-len(p.start))
	p.start, data = append(p.start, data[:room]...), data[room:]
	if p.end = append(p.end, data[max(0, len(data)-printedSize):]...); len(p.end) > 2*printedSize {
		p.end = append(p.end[:0], p.end[len(p.end)-printedSize:]...)
	}
}

func (p *printed) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.start) + string(p.end)
}
