package validate

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxFrames allows about a hundred levels of nesting.
const maxFrames = 1000

// These complete `"args" are appended as words of the last command, but "command" ...`.
var (
	errNoCommand = errors.New("does not end in one (it ends in an operator, a comment, a heredoc or an open quote, say)")
	errTooDeep   = errors.New("nests too deeply to find it")
)

func trimEnd(command string) string { return strings.TrimRight(command, " \t\r\n") }

// takesWords returns nil if a word appended to command would be an argument of its last command.
func takesWords(command string) error {
	// The parser takes a carriage return for a blank, and the shell takes it for a letter.
	command = strings.ReplaceAll(trimEnd(command), "\r", ",") + " "
	var last *syntax.Stmt
	for stmt, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(command + "'word'")}) {
		if errors.Is(err, errTooDeep) {
			return errTooDeep
		} else if err != nil {
			return errNoCommand
		}
		last = stmt
	}
	if word := lastArgument(last); word == nil || word.Pos().Offset() != uint(len(command)) {
		return errNoCommand
	}
	return nil
}

// lastArgument returns nil unless stmt ends in a command that has arguments.
func lastArgument(stmt *syntax.Stmt) syntax.Node {
	if stmt == nil {
		return nil
	}
	switch c := stmt.Cmd.(type) {
	case *syntax.BinaryCmd:
		return lastArgument(c.Y)
	case *syntax.TimeClause:
		return lastArgument(c.Stmt)
	case *syntax.CallExpr:
		if len(c.Args) > 1 {
			return c.Args[len(c.Args)-1]
		}
	case *syntax.DeclClause:
		if len(c.Args) > 0 {
			return c.Args[len(c.Args)-1]
		}
	}
	return nil
}

// shallow stops feeding a parser that has recursed too far. The parser's own bound lets it take tens of MiB.
type shallow struct{ io.Reader }

func (s shallow) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return s.Reader.Read(p)
}
