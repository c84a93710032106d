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

var (
	// openBuiltins run other text, or take the name of what they read or change as an argument.
	openBuiltins = strings.Fields(`. alias autoload builtin command compgen declare emulate enable eval export fc getopts let local
		mapfile read readarray readonly set shopt source trap typeset unalias unfunction unset`)
	// changingBuiltins can change the folder, the umask or a variable that they name.
	changingBuiltins = strings.Fields(`cd dirs jobs popd printf pushd umask wait`)
	// An assignment in front of one of the specialBuiltins lasts, where a shell follows POSIX.
	specialBuiltins = strings.Fields(`: break continue exec exit return set shift times`)
)

// Reach judges command for a shell that has these definitions.
func (d Definitions) Reach(command string) (reach Reach) {
	if len(command) > MaxParsed {
		return ReachesAnything
	}
	for item := range d {
		if item.Kind == Alias && syntax.IsKeyword(item.Name) && strings.Contains(command, item.Name) {
			return ReachesAnything
		}
	}
	var walk func(root syntax.Node, inSubshell bool)
	walk = func(root syntax.Node, inSubshell bool) {
		syntax.Walk(root, func(node syntax.Node) bool {
			if node != root && isSubshell(node) {
				walk(node, true)
				return false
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

// KeepsState reports whether a shell with o and env can skip its last list, since command's text shows that it changes nothing.
// The environment, or a start-up file where a shell may not wait, can define functions that o does not know.
func (s Shell) KeepsState(command string, o Options, env []string) bool {
	isFunction := func(entry string) bool { return strings.Contains(entry, "=() {") }
	return s.maySkipList(o) && o.MayWait && !slices.ContainsFunc(env, isFunction) && o.Restore.Reach(command) == ReachesNothing
}

// maySkipList is false where the function that lists the state must also run a last program.
func (s Shell) maySkipList(o Options) bool { return s.Bash && o.Keep.CarriesOver() && o.Last == nil }

func isSubshell(node syntax.Node) bool {
	switch n := node.(type) {
	case *syntax.Subshell, *syntax.ProcSubst:
		return true
	case *syntax.CmdSubst:
		return !n.TempFile && !n.ReplyVar
	}
	return false
}

// reachOf takes any kind of node that it does not know to be harmless for one that sets what it names.
func (d Definitions) reachOf(node syntax.Node) Reach {
	harmless := false
	switch n := node.(type) {
	case nil, *syntax.Stmt, *syntax.BinaryCmd, *syntax.Block, *syntax.IfClause, *syntax.WhileClause, *syntax.CaseClause, *syntax.CaseItem,
		*syntax.TimeClause, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted, *syntax.CmdSubst:
		harmless = true
	case *syntax.CallExpr:
		if len(n.Args) > 0 {
			return d.reachOfCall(n.Args[0].Lit(), n.Args[1:], len(n.Assigns) > 0)
		}
	case *syntax.Assign: // It is for one program, or else the node above it says so.
		harmless = n.Index == nil
	case *syntax.Redirect: // A heredoc has no body yet if more follows on its first line.
		isUnread := (n.Op == syntax.Hdoc || n.Op == syntax.DashHdoc) && n.Hdoc == nil
		harmless = !isUnread && (n.N == nil || !strings.HasPrefix(n.N.Value, "{"))
	case *syntax.ParamExp: // An index or a slice is arithmetic, which can assign.
		if n.Excl {
			return ReachesAnything
		}
		assigning := []syntax.ParExpOperator{syntax.AssignUnset, syntax.AssignUnsetOrNull, syntax.OtherParamOps}
		harmless = n.Index == nil && n.Slice == nil && (n.Exp == nil || !slices.Contains(assigning, n.Exp.Op))
	case *syntax.DeclClause:
		if len(n.Args) == 0 || slices.ContainsFunc(n.Args, func(a *syntax.Assign) bool { return a.Name == nil }) {
			return ReachesAnything
		}
	}
	if harmless {
		return ReachesNothing
	}
	return ReachesNamed
}

// reachOfCall takes an empty name for one that is quoted or expanded. The parser gives "--" as the name after time.
func (d Definitions) reachOfCall(name string, args []*syntax.Word, assigns bool) Reach {
	_, isFunction := d[Item{Function, name}]
	_, isAlias := d[Item{Alias, name}]
	switch {
	case name == "", name == "--", isFunction, isAlias, name != "[" && strings.ContainsAny(name, `\*?[{`):
		return ReachesAnything
	case name == "set" && len(args) > 0 && !assigns: // Its options never carry over.
		return ReachesNothing
	case slices.Contains(openBuiltins, name), name == "printf" && len(args) > 0 && args[0].Lit() == "-v":
		return ReachesAnything
	case slices.Contains(changingBuiltins, name), assigns && slices.Contains(specialBuiltins, name):
		return ReachesNamed
	}
	return ReachesNothing
}
