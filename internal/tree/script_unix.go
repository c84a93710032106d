//go:build unix

package tree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"shellhelper/internal/keeper"
	"shellhelper/internal/outcome"
	"shellhelper/internal/script"
)

// A scriptFile brings a shell its script, and takes the report that the shell adds after it. The
// shell's descriptor shares its offset.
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

// writeScript needs t's keeper. A shell opens a file in memory through its keeper, whose pid stays
// taken for as long as the shell lives.
func (t *Tree) writeScript(c Command) *outcome.StartError {
	path := t.script.Name()
	if !t.script.onDisk {
		path = "/proc/" + strconv.Itoa(t.keeper.PID) + "/fd/" + strconv.Itoa(keeper.HeldScriptFD)
	}
	t.script.Script = c.Script(path)
	if _, err := t.script.WriteAt([]byte(t.script.Text), 0); err != nil {
		return keeper.SystemFault("store the command", errors.Unwrap(err))
	}
	return nil
}

// ReachedCommand reports whether the shell has got past its start-up. It must be called before Close.
func (t *Tree) ReachedCommand() bool {
	offset, _ := t.script.Seek(0, io.SeekCurrent)
	return offset >= t.script.ReadyAt
}

// Report returns up to limit bytes of what the shell has reported. It must be called before Close.
func (t *Tree) Report(limit int64) string {
	if !t.script.Reports {
		return ""
	}
	data, _ := io.ReadAll(io.NewSectionReader(t.script.File, int64(len(t.script.Text)), limit))
	return string(data)
}

// remove is harmless on the zero value.
func (f scriptFile) remove() {
	if closeFiles(f.File); f.onDisk {
		_ = os.Remove(f.Name())
	}
}
