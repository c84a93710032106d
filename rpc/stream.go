package rpc

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/json"
	"sync"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/lines"
)

// maxBacklog is how many bytes of replies may wait for the host before we stop reading its requests.
const maxBacklog = 32 << 20

// A stream carries jsonrpc2's messages, one a line. docs/adr/0004-line-reader.md says what it keeps from the library.
type stream struct {
	in    *bufio.Reader
	out   *outbox
	ended func()        // called at the end of the input
	done  chan struct{} // closed when the connection may close

	payload json.RawMessage // the params or the result of the message being read

	mark string   // begins each stand-in; it is random and is never sent, so no text holds it
	held sync.Map // the part that each stand-in is for
}

// ReadObject answers bad lines itself, at which jsonrpc2 would close the connection, and decodes the next good one
// into v. It sets the payload aside, since the library would change it as it decodes it.
func (s *stream) ReadObject(v any) error {
	for {
		s.payload = nil
		s.out.drainTo(maxBacklog)
		line, err := lines.Read(s.in)
		if err != nil {
			s.ended()
			<-s.done // jsonrpc2 would drop the replies that are still to come.
			return err
		}
		e, refusal := parse(line)
		if refusal != nil {
			s.refuse(e.ID, refusal)
			continue
		}
		s.payload = e.payload
		message, _ := json.Marshal(e)
		return v.(json.Unmarshaler).UnmarshalJSON(message)
	}
}

// restorePayload puts the payload back, as it was sent, into the message that jsonrpc2 has just decoded.
func (s *stream) restorePayload(req *jsonrpc2.Request, resp *jsonrpc2.Response) {
	if resp != nil {
		resp.Result = new(s.payload)
	} else {
		req.Params = new(s.payload)
	}
}

// refuse can answer under a null id, which jsonrpc2 cannot.
func (s *stream) refuse(id json.RawMessage, refusal *jsonrpc2.Error) {
	message, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": id, "error": refusal})
	s.out.add([]part{{json: message}})
}

// standIn returns a short string to put into one message, in whose place p is written.
func (s *stream) standIn(p part) string {
	key := rand.Text()
	s.held.Store(key, p)
	return s.mark + key
}

// WriteObject never blocks.
func (s *stream) WriteObject(v any) error {
	line, err := v.(json.Marshaler).MarshalJSON()
	if err != nil {
		return err
	}
	pieces := bytes.Split(line, []byte(s.mark))
	message := []part{{json: pieces[0]}}
	for _, piece := range pieces[1:] {
		end := bytes.IndexByte(piece, '"')
		held, _ := s.held.LoadAndDelete(string(piece[:end]))
		message = append(message, held.(part), part{json: piece[end:]})
	}
	s.out.add(message)
	return nil
}

func (s *stream) Close() error { return nil }
