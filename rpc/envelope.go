package rpc

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sourcegraph/jsonrpc2"

	"shellhelper/internal/lines"
)

// An envelope is a message with its parts as they were sent. As JSON, it lacks its payload.
type envelope struct {
	ID      json.RawMessage `json:"id,omitempty"`
	Method  json.RawMessage `json:"method,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"` // null in a response, which is how jsonrpc2 knows one
	payload json.RawMessage // a request's params, or a response's result
}

// parse checks a line. With an error, the envelope holds the id to answer under, if any.
func parse(line []byte) (envelope, *jsonrpc2.Error) {
	if len(line) > lines.Max {
		return envelope{ID: lines.LeadingID(line)}, invalid(lines.TooLong)
	}
	var members map[string]json.RawMessage
	switch err := json.Unmarshal(line, &members); {
	case errors.As(err, new(*json.SyntaxError)):
		return envelope{}, &jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: "The line is not JSON: " + err.Error() + "."}
	case members == nil:
		return envelope{}, invalid("A line must be one JSON object. Batches are not supported.")
	}
	e := envelope{ID: members["id"], Method: members["method"], payload: members["params"]}
	if id := ""; e.Method == nil && json.Unmarshal(e.ID, &id) == nil && strings.HasPrefix(id, ourIDs) {
		return envelope{ID: e.ID, Result: json.RawMessage("null"), payload: members["result"]}, nil
	}
	if string(e.payload) == "null" {
		e.payload = nil
	}
	var version string
	switch _ = json.Unmarshal(members["jsonrpc"], &version); {
	case e.ID != nil && !usableID(e.ID):
		return envelope{ID: lines.Echoable(e.ID)}, invalid(`"id" must be a string or a whole number from 0 to 2^63-1.`)
	case version != "2.0":
		return e, invalid(`"jsonrpc" must be "2.0".`)
	case !startsWith(e.Method, `"`):
		return e, invalid(`"method" must be a string.`)
	case e.payload != nil && !startsWith(e.payload, "{["):
		return e, invalid(`"params" must be an object.`)
	}
	return e, nil
}

func invalid(why string) *jsonrpc2.Error {
	return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "Refused; nothing ran. " + why}
}

func startsWith(value json.RawMessage, anyOf string) bool {
	return len(value) > 0 && bytes.ContainsAny(value[:1], anyOf)
}

// usableID reports whether jsonrpc2 would answer under the same id.
func usableID(id json.RawMessage) bool {
	var text string
	if startsWith(id, `"`) && json.Unmarshal(id, &text) == nil {
		return !strings.ContainsRune(text, utf8.RuneError)
	}
	_, err := strconv.ParseUint(string(id), 10, 63)
	return err == nil
}
