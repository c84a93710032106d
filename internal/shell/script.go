package shell

import (
	"shellhelper/internal/keeper"
	"shellhelper/internal/quote"
)

// loader is all that the shell has in its argv. The empty quotes keep `pkill -f dev` from matching it.
const loader = `. /de''v/fd/3;exec 3<&-;eval "$__command"`

// script returns the shell's -c argument and the text of its descriptor 3. With a stateFile, the
// shell saves its state after the command, or from a trap if the command exits.
func script(command, stateFile string) (argument, text string) {
	text = "__command=" + quote.Word(command) + "\n"
	if stateFile == "" {
		return loader, text
	}
	// Stderr is closed to hide these lines from set -x. __save passes on the status that it is given,
	// and the && keeps that from firing an ERR trap.
	return loader + `;{ __save $? && :;} 2>&-`, text + `__saved=
__save() {
	case ${__saved-} in '') ` + quote.Word(keeper.Self()) + " " + StateSubcommand + " " + quote.Word(stateFile) + ` >/dev/null 2>&1 || :;; esac
	__saved=1
	return "$1"
}
trap '{ __save $? && :;} 2>&-' EXIT
`
}
