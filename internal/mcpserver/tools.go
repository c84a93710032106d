package mcpserver

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"shellhelper/schema"
)

var titles = map[string]string{schema.Shell: "Run a command", schema.ShellJob: "Work with a job"}

// listed returns a tool as the server lists it.
func listed(tool schema.Tool) *mcp.Tool {
	// The hints are the cautious ones for both tools, since a job may be a shell that runs what is written to it.
	hints := &mcp.ToolAnnotations{Title: titles[tool.Name], DestructiveHint: new(true), OpenWorldHint: new(true)}
	return &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: portable(tool.Parameters), Annotations: hints}
}

// portable rewrites a schema, in place, for a host that will convert it for a provider that we do not know.
// Our own validation still applies every rule that it drops.
func portable(parameters map[string]any) map[string]any {
	delete(parameters, "additionalProperties") // google-genai crashes on a boolean here.
	for name, property := range parameters["properties"].(map[string]any) {
		if slices.Contains(parameters["required"].([]string), name) {
			continue
		}
		p := property.(map[string]any)
		// LangChain's strict mode requires every argument, so null must be a way to leave one out, and smolagents
		// requires every argument that lacks this key. JSON Schema's own ways to allow null do harm: AutoGen
		// crashes on a list of types, and google-genai drops the description beside an anyOf.
		p["nullable"] = true
		// Anthropic's strict mode refuses bounds, and the description states them.
		for _, bound := range []string{"minimum", "exclusiveMinimum", "maximum"} {
			delete(p, bound)
		}
	}
	return parameters
}

// hostsArgument is one that Gemini CLI adds to every tool, tells its model to set, acts on, and still passes on.
const hostsArgument = "wait_for_previous"

// withoutHostsArgument leaves the other arguments byte for byte, so that validation sees what the model sent.
func withoutHostsArgument(arguments json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	if first, _ := decoder.Token(); first != json.Delim('{') {
		return arguments
	}
	var kept [][]byte
	for decoder.More() {
		start := decoder.InputOffset()
		name, _ := decoder.Token()
		if decoder.Decode(new(json.RawMessage)) != nil {
			return arguments
		}
		if name != hostsArgument {
			kept = append(kept, bytes.TrimLeft(arguments[start:decoder.InputOffset()], ", \t\r\n"))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(kept, []byte(",")), []byte("}"))
}
