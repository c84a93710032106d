package tree

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

const (
	getTermios      = unix.TIOCGETA
	maxTerminalLine = 1023 // MAX_CANON, less the newline
)

func memoryFile() (*os.File, error) { return nil, errors.ErrUnsupported }

func pipe(int) (r, w *os.File, err error) { return os.Pipe() }
