package confine

import (
	"encoding/json"
	"os"
	"slices"

	"shellhelper/internal/scratch"
)

// Bequeath stops answering the filter's calls. start must start a process that calls Inherit, to go on with that
// for the jobs that outlive the helper. The files also keep their caches from being trimmed, and their rules alive.
func (s *Sandbox) Bequeath(start func(argument string, files []uintptr)) {
	s.bequeathed = true
	listeners := s.guard.stop()
	text, _ := json.Marshal(estate{Listeners: len(listeners), Folders: s.layout.Load().folders, Network: s.policy.Network, Private: s.policy.Private})
	s.WithRules(func(r Rules) {
		var fds []uintptr
		for _, file := range slices.Concat(listeners, r.held, []*os.File{s.caches.used.Load()}) {
			if file != nil {
				fds = append(fds, file.Fd())
			}
		}
		if len(listeners) > 0 { // With none, nothing shows when the jobs end, and the folder Private must stay.
			start(string(text), fds)
		}
	})
}

// HasHeir reports whether jobs go on that need the folder Private. It is false for nil.
func (s *Sandbox) HasHeir() bool { return s != nil && s.bequeathed }

type estate struct {
	Listeners        int
	Folders          []string
	Network, Private string
}

// Inherit returns when no process is left in the sandbox, and its temporary files are gone. The files
// of Bequeath are the descriptors from first on.
func Inherit(argument string, first int) error {
	var e estate
	if err := json.Unmarshal([]byte(argument), &e); err != nil {
		return err
	}
	s := &Sandbox{policy: Policy{Network: e.Network}}
	s.layout.Store(&layout{folders: e.Folders})
	for i := range e.Listeners {
		s.Serve(first+i, os.Getpid())
	}
	s.guard.serving.Wait()
	return scratch.RemoveFolder(e.Private)
}
