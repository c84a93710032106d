//go:build unix

package tree

import (
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/keeper"
	"shellhelper/internal/proc"
	"shellhelper/internal/stack"
)

const (
	maxDumps    = 3
	maxDumpSize = 1 << 20
	// dumpTime bounds all the dumps of one tree.
	dumpTime = 2 * time.Second
	dumpPoll = 2 * time.Millisecond
)

// Dump asks a few of the tree's programs where they are, which ends most of them. It leaves the
// others stopped, so the caller must End the tree. divert must send what the helper reads of the
// command's output to a writer, until its result is called.
func (t *Tree) Dump(divert func(io.Writer) (restore func())) (dumps []Dump) {
	deadline := time.Now().Add(dumpTime)
	for _, p := range slices.Backward(t.freezeForDump()) {
		if len(dumps) == maxDumps || time.Now().After(deadline) {
			break
		}
		if dump, asked := t.dump(p, divert, deadline); asked {
			dumps = append(dumps, dump)
		}
	}
	return dumps
}

// freezeForDump keeps a parent from acting on its child's death, and a pipe's reader from taking the dump.
func (t *Tree) freezeForDump() []proc.Process {
	t.mu.Lock() // Meanwhile the keeper cannot be given another command, whose processes we would stop.
	defer t.mu.Unlock()
	if t.released {
		return nil
	}
	return keeper.Target{Scope: t.scope()}.Freeze(keeper.StopPatience)
}

func (t *Tree) dump(p proc.Process, divert func(io.Writer) func(), deadline time.Time) (Dump, bool) {
	runtime, sig := p.Runtime()
	if runtime == 0 {
		return Dump{}, false
	}
	fd := unix.Stderr
	if runtime == stack.JVM {
		fd = unix.Stdout
	}
	toUs, pipe := p.DumpChannel(fd, []*os.File{t.Stdout, t.Stderr})
	defer closeFiles(pipe)
	if !toUs && pipe == nil || !p.ForbidCore() {
		return Dump{}, false
	}

	var text dumpText
	var reader sync.WaitGroup
	if pipe != nil {
		reader.Go(func() { _, _ = io.Copy(&text, pipe) })
	}
	restore := divert(&text)
	p.Signal(sig)
	p.Signal(unix.SIGCONT)
	for ; time.Now().Before(deadline); time.Sleep(dumpPoll) {
		if now, same := p.Again(); !same || now.Zombie || runtime == stack.JVM && text.isWholeJVMDump() {
			break
		}
	}
	if runtime == stack.JVM {
		p.Signal(unix.SIGSTOP)
	} else { // It is dying anyway, and the rest of a late dump must not reach the output.
		p.Signal(unix.SIGKILL)
	}
	restore()
	if pipe != nil {
		_ = pipe.SetReadDeadline(time.Now())
	}
	reader.Wait()
	takeRest(pipe, &text)
	return Dump{Program: p, Runtime: runtime, Text: string(text.data)}, true
}

// takeRest empties pipe, which may be nil, however late its reader was. The pipe's own reader would get what is left.
func takeRest(pipe *os.File, w io.Writer) {
	if raw, err := pipe.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			rest := make([]byte, maxDumpSize) // No pipe holds more, unless root has enlarged it.
			n, _ := unix.Read(int(fd), rest)
			_, _ = w.Write(rest[:max(0, n)])
		})
	}
}

// A dumpText keeps the start of what is written to it. It is safe for concurrent use.
type dumpText struct {
	mu   sync.Mutex
	data []byte
}

func (d *dumpText) Write(p []byte) (int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.data = append(d.data, p[:min(len(p), maxDumpSize-len(d.data))]...)
	return len(p), nil
}

func (d *dumpText) isWholeJVMDump() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return stack.EndsJVMDump(d.data)
}
