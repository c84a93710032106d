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

// An envelope is a request with its parts as they were sent.
type envelope struct {
	id, method, params json.RawMessage // id is nil for a notification
	result             json.RawMessage // of a response
}

// parse checks a line. With an error, the envelope holds the id to answer under, if any.
func parse(line []byte) (envelope, *jsonrpc2.Error) {
	invalid := func(why string) *jsonrpc2.Error {
		return &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidRequest, Message: "Refused; nothing ran. " + why}
	}
	if len(line) > lines.Max {
		return envelope{id: lines.LeadingID(line)}, invalid(lines.TooLong)
	}
	var members map[string]json.RawMessage
	var syntax *json.SyntaxError
	switch err := json.Unmarshal(line, &members); {
	case errors.As(err, &syntax):
		return envelope{}, &jsonrpc2.Error{Code: jsonrpc2.CodeParseError, Message: "The line is not JSON: " + err.Error() + "."}
	case members == nil:
		return envelope{}, invalid("A line must be one JSON object. Batches are not supported.")
	}
	e := envelope{id: members["id"], method: members["method"], params: members["params"], result: members["result"]}
	if string(e.params) == "null" {
		e.params = nil
	}
	var version string
	switch _ = json.Unmarshal(members["jsonrpc"], &version); {
	case e.id != nil && !usableID(e.id):
		return envelope{id: lines.Echoable(e.id)}, invalid(`"id" must be a string or a whole number from 0 to 2^63-1.`)
	case version != "2.0":
		return e, invalid(`"jsonrpc" must be "2.0".`)
	case !startsWith(e.method, `"`):
		return e, invalid(`"method" must be a string.`)
	case e.params != nil && !startsWith(e.params, "{["):
		return e, invalid(`"params" must be an object.`)
	}
	return e, nil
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
