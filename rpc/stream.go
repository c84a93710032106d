package rpc

import (
	"bufio"
	"bytes"
	"encoding/json"
	"slices"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/lines"
)

// maxBacklog is how many bytes of replies may wait for the host before we stop reading its requests.
const maxBacklog = 32 << 20

// A stream stands between the host and jsonrpc2.Conn, which would close the connection on any line
// that it cannot decode.
type stream struct {
	in    *bufio.Reader
	out   *outbox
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

// WriteObject never blocks.
func (s *stream) WriteObject(v any) error {
	message, err := v.(json.Marshaler).MarshalJSON()
	if err == nil {
		s.out.add(message)
	}
	return err
}

func (s *stream) Close() error { return nil }
