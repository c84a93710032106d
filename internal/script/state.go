package script

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Keep says how much of a shell's state carries over.
type Keep int

// The amounts.
const (
	KeepNothing  Keep = iota
	KeepExported      // the folder, and exported variables and functions
	KeepAll
	ReportOnly // nothing, but the shell reports its variables, so that secrets among them can be masked
)

// CarriesOver reports whether any state does.
func (k Keep) CarriesOver() bool { return k == KeepExported || k == KeepAll }

// A Kind is a part of a shell's state. They are restored in this order, so that no function stands in for `declare`.
type Kind int

// The kinds.
const (
	Variable Kind = iota
	Option        // one of shopt's that is on, the umask or the folder stack
	Alias
	Function
)

// An Item names one thing in a shell's state.
type Item struct {
	Kind Kind
	Name string
}

// A Definition says what an item is.
type Definition struct {
	Exported bool
	IsText   bool // it is a variable that holds Value, and so is no array
	Value    string
	gone     bool   // a command has removed it, which a start-up file must not undo
	ours     bool   // we have set it, and a shell would list it in other words
	command  string // makes it so; empty where only the environment carries it
}

// Definitions are what sets a shell apart from a new one. They are never changed once they are shared.
type Definitions map[Item]Definition

// Exporting returns d with the variable name exported as value, if d defines it. The environment must have it too.
func (d Definitions) Exporting(name, value string) Definitions {
	item := Item{Variable, name}
	if def, defined := d[item]; defined && def.Value != value {
		d = maps.Clone(d)
		d[item] = Definition{Exported: true, IsText: true, Value: value, ours: true, command: "export " + name + "=" + Quote(value)}
	}
	return d
}

// A State is what a shell had after its command.
type State struct {
	Dir        string
	end, fresh Definitions // fresh is from before anything was restored, and nil if the shell did not say
	bash       bool
}

// Variable returns "" for one that is not set.
func (s *State) Variable(name string) string { return s.end[Item{Variable, name}].Value }

// Variables gives every variable that holds text, exported or not.
func (s *State) Variables() iter.Seq2[string, string] { return s.end.Variables() }

// Variables gives every variable that holds text, exported or not.
func (d Definitions) Variables() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for item, def := range d {
			if def.IsText && !yield(item.Name, def.Value) {
				return
			}
		}
	}
}

// Changes returns what the command changed, of that which o keeps. Its shell was loaded with o, and started with environ.
func (s *State) Changes(o Options, environ []string) Definitions {
	before := maps.Clone(s.fresh)
	if before == nil {
		before = Definitions{}
		before.addEnvironment(environ...)
	}
	if o.Keep == KeepAll && s.bash { // The loader has turned it on.
		before[Item{Option, "expand_aliases"}] = Definition{command: `\builtin shopt -s expand_aliases`}
	}
	maps.Copy(before, o.Restore)
	changes := Definitions{}
	for item, was := range before {
		if now, is := s.end[item]; !was.gone && (!is || o.Keep == KeepExported && !now.Exported) {
			changes[item] = Definition{gone: true}
		}
	}
	for item, now := range s.end {
		was := before[item]
		if was.ours {
			was.ours, was.command = false, now.command
		}
		if now != was && (o.Keep == KeepAll || now.Exported) {
			changes[item] = now
		}
	}
	maps.DeleteFunc(changes, func(item Item, now Definition) bool {
		_, forOneCall := o.HostEnv[item.Name]
		exported := now.Exported || before[item].Exported
		return o.Keep == KeepExported && !exported || isNeverKept(item.Name) ||
			item.Kind == Variable && (forOneCall || isShellsOwn(item.Name) && !exported)
	})
	return changes
}

func isNeverKept(name string) bool {
	return slices.Contains([]string{"_", "PWD", "SHLVL", "__", "__command", "__report", "__reported", SourcedMark}, name)
}

// shellsOwn are the variables that a shell changes by itself, or that stand for a `set` option.
var shellsOwn = strings.Fields(`BASHOPTS BASHPID COLUMNS COPROC COPROC_PID DIRSTACK EPOCHREALTIME EPOCHSECONDS FUNCNAME GROUPS HISTCMD
	LINENO LINES OPTARG OPTIND PIPESTATUS POSIXLY_CORRECT RANDOM SECONDS SHELLOPTS SRANDOM`)

func isShellsOwn(name string) bool {
	return slices.Contains(shellsOwn, name) || strings.HasPrefix(name, "BASH_") && name != "BASH_ENV"
}

// largeVariable is the size from which loading and reporting a value would slow every call.
const largeVariable = 8 << 10

// NeededBy leaves out the large variables that command cannot reach.
func (d Definitions) NeededBy(command string) Definitions {
	isLarge := func(item Item, def Definition) bool { return item.Kind == Variable && len(def.command) > largeVariable }
	needed := maps.Clone(d)
	maps.DeleteFunc(needed, isLarge)
	if len(needed) == len(d) || d.Reach(command) == ReachesAnything {
		return d
	}
	text := []string{command}
	for _, def := range needed { // A reference or a hook may name one too.
		text = append(text, def.command)
	}
	all := strings.Join(text, "\n")
	for item, def := range d {
		if isLarge(item, def) && (def.Exported || strings.Contains(all, item.Name)) {
			needed[item] = def
		}
	}
	return needed
}

// restore returns the text that gives a new shell the definitions of o. It is one compound command,
// which is parsed before any alias in it exists.
func (s Shell) restore(o Options) string {
	var text strings.Builder
	expandsAliases := o.Keep == KeepAll
	for _, item := range slices.SortedFunc(maps.Keys(o.Restore), func(a, b Item) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	}) {
		def := o.Restore[item]
		if expandsAliases = expandsAliases || item.Kind == Alias; def.gone {
			def.command = s.use + map[Kind]string{Variable: "unset -v ", Option: "shopt -u ", Alias: "unalias ", Function: "unset -f "}[item.Kind] + Quote(item.Name)
		}
		text.WriteString(def.command + "\n")
	}
	var before, first string
	if s.Bash && text.Len() > 0 { // A function may hold patterns that parse only under extglob.
		before, first = `\builtin shopt -q extglob && __=-s || __=-u; \builtin shopt -s extglob`+"\n", `\builtin shopt "$__" extglob`+"\n"
	}
	if s.Bash && expandsAliases {
		first += `\builtin shopt -s expand_aliases` + "\n"
	}
	if first == "" && text.Len() == 0 {
		return ""
	}
	// A start-up file may have made a variable read-only, which is no news to the model.
	return before + "{ " + first + text.String() + s.use + ":; } >/dev/null 2>&1 || :\n"
}
