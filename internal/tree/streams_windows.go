package tree

import (
	"crypto/rand"
	"os"

	"golang.org/x/sys/windows"
)

const pipeSize = 64 << 10

// InputMode is zero, since there are no terminals here.
func (*Streams) InputMode() InputMode { return InputMode{} }

// Answer has no terminal to answer for.
func (*Streams) Answer([]byte) {}

// open makes both ends of the streams. It may leave some open when it fails.
func (s *Streams) open(c Command, theirs *[3]*os.File) (err error) {
	// With the attributes, a program can ask about its pipe and set its mode.
	const read, write = windows.GENERIC_READ | windows.FILE_WRITE_ATTRIBUTES, windows.GENERIC_WRITE | windows.FILE_READ_ATTRIBUTES
	if c.Input {
		s.Stdin, theirs[0], err = newPipe(windows.PIPE_ACCESS_OUTBOUND, read)
	} else {
		theirs[0], err = os.Open(os.DevNull)
	}
	if err == nil {
		s.Stdout, theirs[1], err = newPipe(windows.PIPE_ACCESS_INBOUND, write)
		theirs[2] = theirs[1]
	}
	if err == nil && !c.Merge {
		s.Stderr, theirs[2], err = newPipe(windows.PIPE_ACCESS_INBOUND, write)
	}
	return err
}

// newPipe makes a pipe with a name, since only such a pipe honours deadlines. It has room for one
// client, so if a stranger came first, our own open fails. Their end blocks, as programs expect.
func newPipe(direction, theirAccess uint32) (ours, theirs *os.File, err error) {
	name := windows.StringToUTF16Ptr(`\\.\pipe\shellhelper-` + rand.Text())
	flags := direction | windows.FILE_FLAG_OVERLAPPED | windows.FILE_FLAG_FIRST_PIPE_INSTANCE
	server, err := windows.CreateNamedPipe(name, flags, windows.PIPE_REJECT_REMOTE_CLIENTS, 1, pipeSize, pipeSize, 0, nil)
	if err != nil {
		return nil, nil, err
	}
	ours = os.NewFile(uintptr(server), "pipe")
	client, err := windows.CreateFile(name, theirAccess, 0, nil, windows.OPEN_EXISTING, 0, 0)
	return ours, os.NewFile(uintptr(client), "pipe"), err
}
