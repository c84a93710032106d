package proc

import (
	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
)

func init() {
	blockingCalls[unix.SYS_PAUSE] = plain(diagnose.Signal)
	blockingCalls[unix.SYS_OPEN] = func(c blockedCall) diagnose.Wait { return c.openPipe(c.args[0]) }
	blockingCalls[unix.SYS_POLL] = func(c blockedCall) diagnose.Wait { return c.poll(milliseconds(c.args[2])) }
	blockingCalls[unix.SYS_EPOLL_WAIT] = blockingCalls[unix.SYS_EPOLL_PWAIT]
	// Its timeval is read as a timespec, which only shortens the fraction of a second.
	blockingCalls[unix.SYS_SELECT] = blockingCalls[unix.SYS_PSELECT6]
}
