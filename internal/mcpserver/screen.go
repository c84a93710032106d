package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"shellhelper/internal/lines"
)

// screened returns the lines of in that the SDK can decode, since any other would end its session
// and every call. It answers the others on out, whose writes must not interleave.
func screened(in io.Reader, out io.Writer) io.ReadCloser {
	reader, writer := io.Pipe()
	go func() {
		var err error
		for buffered := bufio.NewReader(in); err == nil; {
			var line []byte
			if line, err = lines.Read(buffered); len(line) <= lines.Max && len(bytes.TrimSpace(line)) == 0 {
				continue
			}
			if code, why := fault(line); code != 0 {
				err = json.NewEncoder(out).Encode(map[string]any{
					"jsonrpc": "2.0", "id": lines.LeadingID(line), "error": jsonrpc.Error{Code: code, Message: "Refused; nothing ran. " + why},
				})
			} else {
				_, err = writer.Write(append(bytes.TrimSpace(line), '\n'))
			}
		}
		writer.CloseWithError(err)
	}()
	return reader
}

// fault returns 0 for a good line.
func fault(line []byte) (code int64, why string) {
	if len(line) > lines.Max {
		return jsonrpc.CodeInvalidRequest, lines.TooLong
	}
	if err := json.Unmarshal(line, new(json.RawMessage)); err != nil {
		return jsonrpc.CodeParseError, fmt.Sprintf("The line is not JSON: %v.", err)
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil {
		return jsonrpc.CodeInvalidRequest, fmt.Sprintf("A line must be one JSON-RPC message, and no batch: %.200v.", err)
	}
	return 0, ""
}
