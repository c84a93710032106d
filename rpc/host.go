package rpc

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/engine"
)

const (
	// ourIDs begins the id of each request that we make, so that a late answer is told from a bad line.
	ourIDs = "helper-"
	// inputPiece is how many bytes of input we ask for at a time. Decoding them holds up the host's other requests.
	inputPiece = 512 << 10
)

// A host is the other end of the connection, when we are the one who asks.
type host struct {
	conn    *jsonrpc2.Conn
	talking context.Context // ends when no more answers can come
	asked   *atomic.Int64
	request jsonrpc2.ID // the host's own, on whose behalf we ask
}

// ask decodes the result of a request into result, and reports whether one came.
func (h host) ask(ctx context.Context, method string, params, result any) bool {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	defer context.AfterFunc(h.talking, giveUp)()
	id := jsonrpc2.ID{Str: ourIDs + strconv.FormatInt(h.asked.Add(1), 10), IsString: true}
	call, err := h.conn.DispatchCall(ctx, method, params, jsonrpc2.PickID(id))
	// The last line before the end may have been our answer. The second wait finds that, and never blocks.
	return err == nil && (call.Wait(ctx, result) == nil || call.Wait(context.Background(), result) == nil)
}

// approve asks whether the request may go ahead.
func (h host) approve(ctx context.Context, q engine.Question) (approved bool, reason string) {
	var answer any
	h.ask(ctx, "approve", struct {
		ID jsonrpc2.ID `json:"id"`
		engine.Question
	}{h.request, q}, &answer)
	reason, _ = answer.(string)
	return answer == true, reason
}

// input returns a reader of the bytes that the host has ready for the request.
func (h host) input(ctx context.Context, size int64) io.Reader {
	return &input{size: size, ask: func(offset, length int64) (piece []byte) {
		if !h.ask(ctx, "input", map[string]any{"id": h.request, "offset": offset, "length": length}, &piece) {
			return nil
		}
		return piece
	}}
}

// An input asks for its next piece only when the last has been read, so memory stays flat.
type input struct {
	ask          func(offset, length int64) []byte
	offset, size int64
	piece        []byte
}

func (in *input) Read(p []byte) (int, error) {
	if len(in.piece) == 0 {
		length := min(inputPiece, in.size-in.offset)
		if length == 0 {
			return 0, io.EOF
		}
		piece := in.ask(in.offset, length)
		if int64(len(piece)) != length {
			return 0, errors.New("the host gave no answer")
		}
		in.piece, in.offset = piece, in.offset+length
	}
	n := copy(p, in.piece)
	in.piece = in.piece[n:]
	return n, nil
}
