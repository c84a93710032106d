//go:build unix

package keeper

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// SignalName names a signal of this system, such as SIGKILL for 9.
func SignalName(number int) string {
	return cmp.Or(unix.SignalName(unix.Signal(number)), "SIG"+strconv.Itoa(number))
}

// SignalNumber undoes SignalName.
func SignalNumber(name string) int {
	unnamed, _ := strconv.Atoi(strings.TrimPrefix(name, "SIG"))
	return cmp.Or(int(unix.SignalNum(name)), unnamed)
}
