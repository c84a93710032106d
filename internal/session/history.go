package session

import (
	"log"
	"sync"

	"shellhelper/internal/audit"
	"shellhelper/internal/outcome"
)

// MaxAction is how many bytes of an action a summary repeats.
const MaxAction = 1000

// A Handover is what a parent needs to resume the work of a session that was cut short.
type Handover struct {
	Transcript string `json:"transcript,omitempty"`
	LastAction string `json:"last_action,omitempty"`
}

// A history is the calls that a session has answered.
type history struct {
	session string
	dir     string // for transcripts; empty is off

	mu         sync.Mutex // guards the rest
	transcript audit.Transcript
	latest     Handover
}

func (h *history) add(entry audit.Entry, ran bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.transcript.Add(entry)
	if ran {
		h.latest.LastAction = audit.Shorten(entry.Action, MaxAction)
	}
}

func (h *history) save(cause outcome.Cause) {
	if h.dir == "" {
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	path, err := h.transcript.Save(h.dir, h.session, cause)
	if err != nil {
		log.Printf("cannot save a transcript: %v", err)
		return
	}
	h.latest.Transcript = path
}

func (h *history) handover() Handover {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest
}
