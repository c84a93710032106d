package script

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// StateSubcommand is the argument with which the program must run PrintState.
const StateSubcommand = "state"

// loadByName is for a POSIX shell on Windows. Such a shell has its own spelling of paths, which it
// undoes when it starts a Windows program. So this program reports the state in its place.
func (s Shell) loadByName(command string, o Options) Script {
	path := Quote(filepath.ToSlash(o.ReportTo))
	loader, text := ". "+path+`;eval " $__command"`, "__command="+Quote(command)+"\n"
	if o.Keep != KeepNothing {
		text += "trap " + Quote(Quote(filepath.ToSlash(s.Self))+" "+StateSubcommand+" >>"+path) + " EXIT\n"
	}
	text += "echo >>" + path + "\n"
	return Script{Argv: []string{s.Path, "-c", loader}, Text: text, ReadyAt: int64(len(text)) + 1, Reports: o.Keep != KeepNothing}
}

// PrintState reports this process's folder and variables as a shell would.
func PrintState(w io.Writer) error {
	dir, _ := os.Getwd()
	fields := []string{"dir", dir}
	for _, entry := range os.Environ() {
		if name, list, _ := strings.Cut(entry, "="); strings.EqualFold(name, "PATH") {
			entry = name + "=" + withoutRepeats(list) // Git Bash adds its own folders at each start.
		}
		fields = append(fields, "environment", entry)
	}
	_, err := io.WriteString(w, strings.Join(append(fields, "end", "", ""), "\x00"))
	return err
}

func withoutRepeats(list string) string {
	var folders []string
	for folder := range strings.SplitSeq(list, string(os.PathListSeparator)) {
		if !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, string(os.PathListSeparator))
}
