package schema

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

var formats = map[string]func(Tool) object{
	"openai": func(t Tool) object {
		return object{"type": "function", "function": function(t, "parameters")}
	},
	"openai-strict": func(t Tool) object {
		f := function(strict(t), "parameters")
		f["strict"] = true
		return object{"type": "function", "function": f}
	},
	"openai-responses": func(t Tool) object {
		f := function(t, "parameters")
		f["type"], f["strict"] = "function", false // left out, strict would be on
		return f
	},
	"anthropic": func(t Tool) object { return function(t, "input_schema") },
	"gemini":    func(t Tool) object { return function(forGemini(t), "parameters") },
	"mcp":       func(t Tool) object { return function(t, "inputSchema") },
	"json-schema": func(t Tool) object {
		t.Parameters["$schema"] = "https://json-schema.org/draft/2020-12/schema"
		t.Parameters["title"], t.Parameters["description"] = t.Name, t.Description
		return t.Parameters
	},
}

// Export returns the tools as a provider's request takes them. An unknown format's error lists the known ones.
func Export(format string, o Options) ([]map[string]any, error) {
	convert, known := formats[format]
	if !known {
		return nil, fmt.Errorf("there is no format %.40q: it must be one of %s",
			format, strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	}
	var tools []object
	for _, t := range Tools(o) {
		tools = append(tools, convert(t))
	}
	if format == "gemini" {
		return []object{{"functionDeclarations": tools}}, nil
	}
	return tools, nil
}

func function(t Tool, schemaKey string) object {
	return object{"name": t.Name, "description": t.Description, schemaKey: t.Parameters}
}

// strict makes every property required, and the optional ones nullable.
func strict(t Tool) Tool {
	properties, required := t.Parameters["properties"].(object), t.Parameters["required"].([]string)
	for name, p := range properties {
		if p := p.(object); !slices.Contains(required, name) {
			p["type"] = []any{p["type"], "null"}
		}
	}
	t.Parameters["required"], t.Parameters["additionalProperties"] = slices.Sorted(maps.Keys(properties)), false
	return t
}

// forGemini removes the keywords that Gemini refuses.
func forGemini(t Tool) Tool {
	delete(t.Parameters, "additionalProperties")
	delete(t.Parameters["properties"].(object)["timeout"].(object), "exclusiveMinimum")
	return t
}
