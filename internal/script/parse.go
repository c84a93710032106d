package script

import (
	"errors"
	"io"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// MaxParsed is the size of the longest command that is parsed, which bounds the parser's memory.
	MaxParsed = 64 << 10
	// maxFrames allows about a hundred levels of nesting.
	maxFrames = 1000
)

// These complete `"args" are appended as words of the last command, but "command" ...`.
var (
	errNoCommand = errors.New("does not end in one (it ends in an operator, a comment, a heredoc or an open quote, say)")
	errTooDeep   = errors.New("nests too deeply to find it")
)

// TrimEnd removes the blanks at the end of a command, after which words can be appended.
func TrimEnd(command string) string { return strings.TrimRight(command, " \t\r\n") }

// TakesWords returns nil if a word appended to command would be an argument of its last command.
func (l Language) TakesWords(command string) error {
	if l != POSIX {
		return powerShellTakesWords(TrimEnd(command))
	}
	command = TrimEnd(command) + " "
	last, err := lastStatement(command+"'word'", func(*syntax.Stmt) {})
	if err != nil {
		return err
	}
	if word := lastArgument(last); word == nil || word.Pos().Offset() != uint(len(command)) {
		return errNoCommand
	}
	return nil
}

// ReportsStages says whether the statuses of command's last pipeline can be had. That takes bash,
// and a command that holds a pipeline and is not changed by a line after it.
func (s Shell) ReportsStages(command string) (hasPipeline bool) {
	if !s.Bash || len(command) > MaxParsed || !strings.Contains(command, "|") {
		return false
	}
	last, err := lastStatement(command+"\n:", func(stmt *syntax.Stmt) {
		syntax.Walk(stmt, func(node syntax.Node) bool {
			pair, _ := node.(*syntax.BinaryCmd)
			hasPipeline = hasPipeline || pair != nil && (pair.Op == syntax.Pipe || pair.Op == syntax.PipeAll)
			_, isWord := node.(*syntax.Word) // A substitution's pipeline runs in another shell.
			return !isWord && !hasPipeline
		})
	})
	return err == nil && hasPipeline && last.Pos().Offset() == uint(len(command)+1)
}

// lastStatement shows each statement of text to visit, and returns the last.
func lastStatement(text string, visit func(*syntax.Stmt)) (last *syntax.Stmt, err error) {
	// The parser takes a carriage return for a blank, and the shell takes it for a letter.
	for stmt, err := range syntax.NewParser().StmtsSeq(shallow{strings.NewReader(strings.ReplaceAll(text, "\r", ","))}) {
		if errors.Is(err, errTooDeep) {
			return nil, errTooDeep
		} else if err != nil {
			return nil, errNoCommand
		}
		last = stmt
		visit(stmt)
	}
	return last, nil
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
