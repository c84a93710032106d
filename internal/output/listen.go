package output

import (
	"slices"
	"sync"

	"shellhelper/internal/secret"
)

// A Listener is shown output as it comes, one piece at a time, and must not keep it. While it runs, that output is not read.
type Listener func(stream string, data []byte)

type listeners struct {
	mu   sync.Mutex // is held while they run
	list []*Listener
}

func (all *listeners) show(stream string, data []byte) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for _, listener := range all.list {
		(*listener)(stream, data)
	}
}

func (all *listeners) add(listener Listener) (stop func()) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.list = append(all.list, &listener)
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		all.list = slices.DeleteFunc(all.list, func(other *Listener) bool { return other == &listener })
	}
}

// Listen shows new output, masked, to listener until stop is called. Of a flood it may see only parts.
func (out *Output) Listen(listener Listener) (stop func()) { return out.masked.add(listener) }

// Follow shows all new output to listener, which may be nil, until stop is called. A program gets it exact.
func (out *Output) Follow(listener Listener, forProgram bool) (stop func()) {
	switch {
	case listener == nil:
		return func() {}
	case forProgram:
		return out.followExact(listener)
	}
	count := func(change int) {
		for _, s := range []*Stream{out.stdout, out.stderr} {
			s.mu.Lock()
			s.followers += change
			s.mu.Unlock()
		}
	}
	count(1)
	stopListening := out.Listen(listener)
	return func() {
		stopListening()
		count(-1)
	}
}

func (out *Output) followExact(listener Listener) (stop func()) {
	out.stdout.mu.Lock()
	values := out.stdout.masking.inExact()
	out.stdout.mu.Unlock()
	filters := map[string]*secret.Filter{"stdout": secret.NewFilter(values), "stderr": secret.NewFilter(values)}
	show := func(stream string, data []byte) {
		if len(data) > 0 {
			listener(stream, data)
		}
	}
	if out.LastPrint() > 0 { // It may join within a value.
		filters["stdout"].Cut()
		filters["stderr"].Cut()
	}
	stopListening := out.raw.add(func(stream string, data []byte) {
		show(stream, filters[stream].Write(data))
		if filters[stream].Holds() && len(data) < blockSize {
			show(stream, filters[stream].Pause())
		}
	})
	return func() {
		stopListening()
		for stream, filter := range filters {
			show(stream, filter.Cut())
		}
	}
}
