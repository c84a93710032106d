//go:build unix

package tree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/script"
)

// A scriptFile brings a shell its script or its command. The shell's descriptor shares its offset.
// The shell adds its report after the script.
type scriptFile struct {
	*os.File
	script.Script
	onDisk bool
}

// createScriptFile makes the file in memory where the system allows that, and otherwise in the scratch folder.
func (p *Pool) createScriptFile() (scriptFile, *outcome.StartError) {
	file, noMemoryFile := memoryFile()
	if noMemoryFile == nil {
		return scriptFile{File: file}, nil
	}
	file, err := p.options.Scratch.Create("script-*")
	if err != nil {
		return scriptFile{}, keeper.SystemFault(fmt.Sprintf("make a file in memory (%v) or in the temporary folder", noMemoryFile), err)
	}
	return scriptFile{File: file, onDisk: true}, nil
}

// reportPath needs t's keeper. A shell opens a file in memory through its keeper, whose pid stays
// taken for as long as the shell lives.
func (t *Tree) reportPath() string {
	if t.script.onDisk {
		return t.script.Name()
	}
	return "/proc/" + strconv.Itoa(t.keeper.PID) + "/fd/" + strconv.Itoa(keeper.HeldScriptFD)
}

func (f scriptFile) write(text string) *outcome.StartError {
	if _, err := f.WriteAt([]byte(text), 0); err != nil {
		return keeper.SystemFault("store the command", errors.Unwrap(err))
	}
	return nil
}

// give lets a waiting shell run its command. After a failure, nothing is left of t.
func (t *Tree) give() *outcome.StartError {
	if failure := t.command.write(t.script.Command); failure != nil {
		t.drop()
		return failure
	}
	_, _ = t.gate.WriteString(t.script.Gate + "\n") // A shell that has quit shows as one that did not reach its command.
	closeFiles(t.gate)
	return nil
}

// dropPatience is far more than a shell needs to exit at its gate.
const dropPatience = 20 * time.Millisecond

// drop ends a shell that has been given no command, and closes t.
func (t *Tree) drop() {
	closeFiles(t.gate)
	select {
	case <-t.Empty:
	case <-time.After(dropPatience):
		t.End(true)
	}
	t.Close()
}

// ReachedCommand reports whether the shell has got past its start-up. It must be called before Close.
func (t *Tree) ReachedCommand() bool {
	offset, _ := t.command.Seek(0, io.SeekCurrent)
	return offset >= t.script.ReadyAt
}

// Report returns up to limit bytes of what the shell has reported. It must be called before Close.
func (t *Tree) Report(limit int64) string {
	if !t.script.Reports {
		return ""
	}
	info, err := t.script.Stat()
	if err != nil {
		return ""
	}
	start := int64(len(t.script.Text))
	data := make([]byte, max(0, min(limit, info.Size()-start)))
	n, _ := t.script.ReadAt(data, start)
	return string(data[:n])
}

// remove is harmless on the zero value.
func (f scriptFile) remove() {
	if closeFiles(f.File); f.onDisk {
		_ = os.Remove(f.Name())
	}
}
