package validate

import "shellhelper/schema"

// examples are the calls that a refusal shows, in the shell's language.
type examples struct{ command, args, printNUL, printByte string }

func examplesFor(o schema.Options) examples {
	if o.Language != "" {
		return examples{
			command: `{"command": "Get-ChildItem"}`, args: `{"command": "git", "args": ["log", "-n", "5"]}`,
			printNUL: `{"command": "[char]0"}`, printByte: `{"command": "[Console]::OpenStandardOutput().WriteByte(255)"}`,
		}
	}
	return examples{
		command: `{"command": "ls -la"}`, args: `{"command": "head", "args": ["-n", "5", "notes.txt"]}`,
		printNUL: `{"command": "printf '\\0'"}`, printByte: `{"command": "printf '\\377'"}`,
	}
}
