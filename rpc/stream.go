package rpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/engine"
	"shellhelper/internal/lines"
)

// maxBacklog is how many bytes of replies may wait for the host before we stop reading its requests.
const maxBacklog = 32 << 20

// A stream stands between the host and jsonrpc2.Conn, which would close the connection on any line
// that it cannot decode.
type stream struct {
	in    *bufio.Reader
	out   *outbox
	host  *host
	ended chan struct{} // closed at the end of the input
	done  chan struct{} // closed when the connection may close

	// params are those of the request being handled. They go around Conn, whose decoding turns bad
	// bytes into U+FFFD and so would change a command.
	params json.RawMessage
}

// ReadObject answers bad lines itself, and decodes the next good one into v.
func (s *stream) ReadObject(v any) error {
	for {
		s.params = nil
		s.out.drainTo(maxBacklog)
		line, err := lines.Read(s.in)
		if err != nil {
			close(s.ended)
			<-s.done // Conn would drop the replies that are still to come
			return err
		}
		if len(line) <= lines.Max && len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		e, refusal := parse(line)
		if s.host.take(e) {
			continue
		}
		if refusal != nil {
			s.refuse(e.id, refusal)
			continue
		}
		s.params = e.params
		request := slices.Concat([]byte(`{"method":`), e.method)
		if e.id != nil {
			request = slices.Concat(request, []byte(`,"id":`), e.id)
		}
		return v.(json.Unmarshaler).UnmarshalJSON(append(request, '}'))
	}
}

// refuse can answer under a null id, which Conn cannot.
func (s *stream) refuse(id json.RawMessage, refusal *jsonrpc2.Error) {
	message, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": refusal})
	s.out.add(message)
}

// resultOverhead stands for the fields of a result other than its output.
const resultOverhead = 512

// replyWithOutput sends a reply that has a Result. Conn would encode it at once and three times
// over, and JSON can be six times the size of the output. Here only one reply is encoded at a time.
func (s *stream) replyWithOutput(id jsonrpc2.ID, reply engine.Reply) {
	type failure struct {
		Code    int64          `json:"code"`
		Message string         `json:"message"`
		Data    *engine.Result `json:"data"`
	}
	r := reply.Result
	response := struct {
		ID      jsonrpc2.ID    `json:"id"`
		Result  *engine.Result `json:"result,omitempty"`
		Error   *failure       `json:"error,omitempty"`
		Version string         `json:"jsonrpc"`
	}{ID: id, Result: r, Version: "2.0"}
	if reply.Failure != 0 {
		response.Result, response.Error = nil, &failure{codes[reply.Failure], reply.Text, r}
	}
	s.out.addWriter(resultOverhead+len(id.Str)+len(r.Text)+len(r.Stdout)+len(r.Stderr)+len(r.StdoutRaw)+len(r.StderrRaw), encoded(response))
}

// replyWithPiece sends the result of read_file, which is as large.
func (s *stream) replyWithPiece(id jsonrpc2.ID, piece engine.Piece) {
	s.out.addWriter(resultOverhead+len(piece.Data), encoded(map[string]any{"jsonrpc": "2.0", "id": id, "result": piece}))
}

func encoded(response any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		return encoder.Encode(response)
	}
}

// WriteObject never blocks.
func (s *stream) WriteObject(v any) error {
	message, err := v.(json.Marshaler).MarshalJSON()
	if err == nil {
		s.out.add(message)
	}
	return err
}

func (s *stream) Close() error { return nil }
