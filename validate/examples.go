package validate

// examples are the calls that a refusal shows, in the shell's language.
type examples struct{ command, args, printNUL, printByte string }

func (v *Validator) examples() examples {
	call := func(command string) string {
		if v.terms.Foreign { // We do not know what that model's tool calls its command.
			return encode(command)
		}
		return `{"command": ` + encode(command) + "}"
	}
	if v.options.Language != "" {
		return examples{
			command: call("Get-ChildItem"), args: `{"command": "git", "args": ["log", "-n", "5"]}`,
			printNUL: call("[char]0"), printByte: call("[Console]::OpenStandardOutput().WriteByte(255)"),
		}
	}
	return examples{
		command: call("ls -la"), args: `{"command": "head", "args": ["-n", "5", "notes.txt"]}`,
		printNUL: call(`printf '\0'`), printByte: call(`printf '\377'`),
	}
}
