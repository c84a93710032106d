//go:build unix

package scratch

import "os"

// onDisk needs no state here, since keepers remove the folder of a killed helper.
type onDisk struct{}

func (onDisk) make(dir string) { _ = os.Mkdir(dir, 0o700) }

func (onDisk) remove(dir string) { _ = RemoveFolder(dir) }
