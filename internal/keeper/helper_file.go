package keeper

import (
	"fmt"
	"os"

	"shellhelper/internal/outcome"
)

// A SharedFile is a private file that a command can open by its Name.
type SharedFile struct {
	*os.File
	onDisk bool
}

// NewSharedFile makes the file in memory where the system allows that, and otherwise in the scratch folder.
func (p *Pool) NewSharedFile() (SharedFile, *outcome.StartError) {
	file, noMemoryFile := memoryFile()
	if noMemoryFile == nil {
		return SharedFile{File: file}, nil
	}
	file, err := p.options.Scratch.Create("script-*")
	if err != nil {
		action := fmt.Sprintf("make a file in memory (%v) or in the temporary folder", noMemoryFile)
		return SharedFile{}, systemFault(action, err)
	}
	return SharedFile{File: file, onDisk: true}, nil
}

// Remove closes the file for good. It is harmless on the zero value.
func (f SharedFile) Remove() {
	if closeFiles(f.File); f.onDisk {
		_ = os.Remove(f.Name())
	}
}
