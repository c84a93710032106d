package tree

import (
	"io"
	"os"

	"golang.org/x/sys/windows"

	"shellhelper/internal/scratch"
	"shellhelper/internal/script"
)

// A scriptFile brings a shell its script, and takes what the shell adds after it.
type scriptFile struct {
	*os.File // nil for a program that is no shell
	script.Script
}

func (t *Tree) writeScript(c Command, folder *scratch.Folder) (err error) {
	if c.Path == "" {
		t.script.Script = c.Script("")
		return nil
	}
	named, err := folder.Create("script-*")
	if err != nil {
		return err
	}
	// The command may hold a secret. With this flag it is gone even if the helper is killed.
	_ = named.Close()
	if t.script.File, err = os.OpenFile(named.Name(), os.O_RDWR|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0); err != nil {
		return err
	}
	t.script.Script = c.Script(named.Name())
	_, err = t.script.WriteString(t.script.Text)
	return err
}

// ReachedCommand reports whether the shell has got past its start-up. It must be called before Close.
func (t *Tree) ReachedCommand() bool {
	size, _ := t.script.Seek(0, io.SeekEnd)
	return size >= t.script.ReadyAt
}

// Report returns up to limit bytes of what the shell has reported. It must be called before Close.
func (t *Tree) Report(limit int64) string {
	data, _ := io.ReadAll(io.NewSectionReader(t.script.File, t.script.ReadyAt, limit))
	return string(data)
}
