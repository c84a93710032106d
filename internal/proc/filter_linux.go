package proc

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// plainFilters only turn input into output. sed, awk, tee and xargs can also act on it.
var plainFilters = []string{
	"cat", "column", "cut", "egrep", "fgrep", "fold", "grep", "head", "nl", "rev", "rg", "sort", "tac", "tail", "tr",
	"uniq", "wc",
}

// IsFinalFilter reports whether p is a plain filter that reads a pipe and writes to one of outputs.
func (p Process) IsFinalFilter(outputs []int) bool {
	if !slices.Contains(plainFilters, p.Name) || p.Name == "sort" && sortsToFile(p.PID) {
		return false
	}
	var in, out, ours unix.Stat_t
	if unix.Stat(procPath(p.PID, "fd/0"), &in) != nil || unix.Stat(procPath(p.PID, "fd/1"), &out) != nil {
		return false
	}
	return in.Mode&unix.S_IFMT == unix.S_IFIFO && slices.ContainsFunc(outputs, func(fd int) bool {
		return unix.Fstat(fd, &ours) == nil && ours.Dev == out.Dev && ours.Ino == out.Ino
	})
}

// sortsToFile looks for -o, since some sorts open that file only at the end of their input.
func sortsToFile(pid int) bool {
	return slices.ContainsFunc(arguments(pid), func(arg string) bool {
		if strings.HasPrefix(arg, "--") {
			return strings.HasPrefix(arg, "--o") // Any start of --output will do.
		}
		// What follows one of these letters in the same word is its value.
		first := strings.IndexAny(arg, "okStT")
		return strings.HasPrefix(arg, "-") && first > 0 && arg[first] == 'o'
	})
}
