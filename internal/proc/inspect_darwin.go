package proc

import (
	"os"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
	"shellhelper/internal/stack"
)

// Another process's descriptors, arguments and waits show only through libproc, which needs cgo.
// So a sample holds only names, no filter is spared, and no stack is dumped.

type inspector struct{}

func newInspector(*os.File) inspector { return inspector{} }

func (inspector) inspect(members []Process, _ diagnose.File) (s diagnose.Sample) {
	for _, p := range members {
		member := sampled(p)
		if p.State == 'T' {
			member.Threads = []diagnose.Wait{{Kind: diagnose.Stopped}}
		}
		s.Processes = append(s.Processes, member)
	}
	return s
}

func commandLine(int, Mask) string { return "" }

// LockedFiles finds none here.
func LockedFiles(int) []string { return nil }

// AskJVM gets no answer here.
func AskJVM(int, time.Time) string { return "" }

// IsFinalFilter is always false here.
func (Process) IsFinalFilter([]int) bool { return false }

// Runtime knows no program here.
func (Process) Runtime() (stack.Runtime, unix.Signal) { return 0, 0 }

// ForbidCore cannot change another process's limits here.
func (Process) ForbidCore() bool { return false }

// DumpChannel finds none here.
func (Process) DumpChannel(int, []*os.File) (bool, *os.File) { return false, nil }
