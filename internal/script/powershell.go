package script

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
)

//go:embed loader.ps1
var powerShellLoader string

// batchSyntax is what cmd.exe acts on in an argument. PowerShell escapes none of it.
const batchSyntax = "\"%!^&|<>\r\n"

// loadPowerShell gives PowerShell text and not a script file, which an execution policy may forbid.
// The file holds the loader and then the command.
func (s Shell) loadPowerShell(command string, o Options) Script {
	start := `$__file = [IO.File]::Open(` + s.Language.Quote(o.ReportTo) + `, 'Open', 'ReadWrite', 'ReadWrite, Delete'); ` +
		`$__loader, $__command = [IO.StreamReader]::new($__file).ReadToEnd().Split([char]0); . ([scriptblock]::Create($__loader))`
	reports := o.Keep != KeepNothing
	unsafeForBatch := slices.ContainsFunc(o.Args, func(arg string) bool {
		return strings.ContainsAny(arg, batchSyntax) && strings.Contains(command, s.Language.Quote(arg))
	})
	text := fmt.Sprintf("$__reports, $__unsafeForBatch = $%t, $%t\n%s\x00%s", reports, unsafeForBatch, powerShellLoader, command)
	return Script{
		Argv: []string{s.Path, "-NoLogo", "-NoProfile", "-NonInteractive", "-Command", start},
		Text: text, ReadyAt: int64(len(text)) + 1, Reports: reports,
	}
}

var errNotPlain = errors.New("holds a comment, a here-string, --%, ${ or a quoted $(, so its end is not certain")

// powerShellTakesWords has no parser, so it refuses all that could hide where a string ends.
func powerShellTakesWords(command string) error {
	var open string // the quotes that would close the string that we are in
	var escaped bool
	depth := 0
	for i, r := range command {
		rest := command[i:]
		switch {
		case escaped:
			escaped = false
		case strings.ContainsRune(open, r): // A doubled quote closes the string and opens another.
			open = ""
		case open == singleQuotes:
		case r == '`':
			escaped = true
		case strings.HasPrefix(rest, "${"), open != "" && strings.HasPrefix(rest, "$("):
			return errNotPlain
		case open != "":
		case r == '#', strings.HasPrefix(rest, "--%"), r == '@' && strings.IndexAny(rest, singleQuotes+doubleQuotes) == 1:
			return errNotPlain
		case strings.ContainsRune(singleQuotes, r):
			open = singleQuotes
		case strings.ContainsRune(doubleQuotes, r):
			open = doubleQuotes
		case r == '(' || r == '{':
			depth++
		case r == ')' || r == '}':
			depth--
		}
	}
	// After these, a word would be run, printed, assigned or written to. A lone dot runs it too.
	before, endsInDot := strings.CutSuffix(command, ".")
	if endsInDot {
		before = strings.TrimRight(before, " \t")
	}
	if open != "" || escaped || depth != 0 || before == "" || strings.ContainsAny(before[len(before)-1:], ";|&<>,=\r\n") {
		return errNoCommand
	}
	return nil
}
