package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A Reach is the most that a command's text lets it do with its shell's state.
type Reach int

// The reaches, from least to most.
const (
	ReachesNothing  Reach = iota // it changes nothing, and reads only the variables that it names
	ReachesNamed                 // it may also change the folder, and what it names
	ReachesAnything              // it may read or change what it does not name
)

// openBuiltins run other text, or take the name of what they read or change as an argument.
var openBuiltins = strings.Fields(`. alias autoload builtin command compgen declare emulate eval export getopts let local mapfile
	read readarray readonly set shopt source trap typeset unalias unfunction unset`)

// Reach judges command for a shell that has these definitions.
func (d Definitions) Reach(command string) (reach Reach) {
	if len(command) > MaxParsed {
		return ReachesAnything
	}
	var walk func(root syntax.Node, inSubshell bool)
	walk = func(root syntax.Node, inSubshell bool) {
		syntax.Walk(root, func(node syntax.Node) bool {
			switch node.(type) {
			case *syntax.Subshell, *syntax.CmdSubst, *syntax.ProcSubst:
				if node != root {
					walk(node, true)
					return false
				}
			}
			if own := d.reachOf(node); own == ReachesAnything || !inSubshell {
				reach = max(reach, own)
			}
			return true
		})
	}
	if _, err := lastStatement(command, func(stmt *syntax.Stmt) { walk(stmt, stmt.Background) }); err != nil {
		return ReachesAnything
	}
	return reach
}

func (d Definitions) reachOf(node syntax.Node) Reach {
	switch n := node.(type) {
	case *syntax.CallExpr:
		if len(n.Args) == 0 {
			return ReachesNamed
		}
		return d.reachOfCall(n.Args[0].Lit(), n.Args[1:])
	case *syntax.ParamExp:
		if n.Excl {
			return ReachesAnything
		} else if n.Exp != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
			return ReachesNamed
		}
	case *syntax.DeclClause:
		if len(n.Args) == 0 || slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			return ReachesAnything
		}
		return ReachesNamed
	case *syntax.FuncDecl, *syntax.ForClause, *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause:
		return ReachesNamed
	}
	return ReachesNothing
}

// reachOfCall takes an empty name for one that is quoted or expanded.
func (d Definitions) reachOfCall(name string, args []*syntax.Word) Reach {
	_, isFunction := d[Item{Function, name}]
	_, isAlias := d[Item{Alias, name}]
	switch {
	case name == "set" && len(args) > 0: // Its options never carry over.
		return ReachesNothing
	case name == "", isFunction, isAlias, strings.Contains(name, `\`), slices.Contains(openBuiltins, name),
		name == "printf" && len(args) > 0 && args[0].Lit() == "-v":
		return ReachesAnything
	case name == "cd", name == "pushd", name == "popd", name == "umask":
		return ReachesNamed
	}
	return ReachesNothing
}
