package rpc

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"strings"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/engine"
)

const (
	// ourIDs begins the id of each request that we make, so that a late answer is told from a bad line.
	ourIDs = "helper-"
	// inputPiece is how many bytes of input we ask for at a time. Decoding them holds up the host's other requests.
	inputPiece = 512 << 10
)

var errNoAnswer = errors.New("the host gave no answer")

// A host is the other end of the connection, when we are the one who asks.
type host struct {
	out  *outbox
	gone <-chan struct{} // closed when no more answers can come

	mu      sync.Mutex // guards the rest
	asked   int
	waiting map[string]chan json.RawMessage
}

// ask returns the result of a request, or errNoAnswer if the host answers with an error or never does.
func (h *host) ask(ctx context.Context, method string, params any) (json.RawMessage, error) {
	answer := make(chan json.RawMessage, 1)
	h.mu.Lock()
	h.asked++
	id := ourIDs + strconv.Itoa(h.asked)
	h.waiting[id] = answer
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.waiting, id)
	}()

	request, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	h.out.add(request)
	select {
	case result := <-answer:
		if result != nil {
			return result, nil
		}
	case <-h.gone:
		if len(answer) > 0 { // The last line before the end may have been our answer.
			if result := <-answer; result != nil {
				return result, nil
			}
		}
	case <-ctx.Done():
	}
	return nil, errNoAnswer
}

// take reports whether e answers a request of ours, and hands it over if that still waits.
func (h *host) take(e envelope) bool {
	var id string
	if e.method != nil || json.Unmarshal(e.id, &id) != nil || !strings.HasPrefix(id, ourIDs) {
		return false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if answer := h.waiting[id]; answer != nil {
		delete(h.waiting, id)
		answer <- e.result
	}
	return true
}

// approver returns a way to ask whether the host's request id may go ahead.
func (h *host) approver(id jsonrpc2.ID) engine.Approver {
	return func(ctx context.Context, q engine.Question) (approved bool, reason string) {
		answer, _ := h.ask(ctx, "approve", struct {
			ID jsonrpc2.ID `json:"id"`
			engine.Question
		}{id, q})
		_ = json.Unmarshal(answer, &reason) // Anything but a string leaves no reason.
		return string(answer) == "true", reason
	}
}

// source returns a way to read the bytes that the host has ready for its request id.
func (h *host) source(id jsonrpc2.ID) engine.Source {
	return func(ctx context.Context, size int64) io.Reader {
		return &input{size: size, ask: func(offset, length int64) (json.RawMessage, error) {
			return h.ask(ctx, "input", map[string]any{"id": id, "offset": offset, "length": length})
		}}
	}
}

// An input asks for its next piece only when the last has been read, so memory stays flat.
type input struct {
	ask          func(offset, length int64) (json.RawMessage, error)
	offset, size int64
	piece        []byte
}

func (in *input) Read(p []byte) (int, error) {
	if len(in.piece) == 0 {
		length := min(inputPiece, in.size-in.offset)
		if length == 0 {
			return 0, io.EOF
		}
		answer, err := in.ask(in.offset, length)
		// Some encoders escape the slash, and base64 has no other character that one might.
		text := bytes.ReplaceAll(bytes.Trim(answer, `"`), []byte(`\/`), []byte("/"))
		if in.piece, _ = base64.StdEncoding.AppendDecode(nil, text); err != nil || int64(len(in.piece)) != length {
			return 0, errNoAnswer
		}
		in.offset += length
	}
	n := copy(p, in.piece)
	in.piece = in.piece[n:]
	return n, nil
}
