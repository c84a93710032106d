// Package files reads and writes one file for a host. It runs as a command of its own, under a
// keeper, so that it has a command's rights and a mount that hangs holds up nothing else.
package files

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"syscall"
)

// Subcommand is the argument with which the program must run Main.
const Subcommand = "file"

const (
	// MaxSize is the size of the largest file that can be read or written.
	MaxSize = 1 << 30
	// PieceSize is the most that one read gives.
	PieceSize = 2 << 20
)

// A Task is the one argument of Main. A read puts its piece on stdout, and a write takes Size bytes from stdin.
type Task struct {
	Path    string
	Write   bool
	Offset  int64 // of a read
	Size    int64 // for a read, the size above which the file is refused
	Parents bool  // a write makes the folders that are missing
}

// A Status is what Main puts on stderr.
type Status struct {
	Errno    string // such as ENOENT; empty for success
	Identity string // after a read; changes when the file is replaced
}

// Main does the task that it is given as JSON.
func Main(argument string) error {
	var task Task
	if err := json.Unmarshal([]byte(argument), &task); err != nil {
		return errors.New("this must be started by shellhelper")
	}
	var status Status
	var err error
	if task.Write {
		err = write(task, os.Stdin)
	} else {
		status.Identity, err = read(task, os.Stdout)
	}
	if errno, known := errors.AsType[syscall.Errno](err); known {
		status.Errno = errnoName(errno, task.Path)
	} else if err != nil {
		status.Errno = "EIO"
	}
	return json.NewEncoder(os.Stderr).Encode(status)
}

func read(task Task, out io.Writer) (identity string, err error) {
	// O_NONBLOCK keeps a named pipe from holding up the open.
	file, err := os.OpenFile(task.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := regular(file)
	if err != nil {
		return "", err
	}
	n, err := int64(0), error(nil)
	if info.Size() <= task.Size {
		n, err = io.Copy(out, io.NewSectionReader(file, task.Offset, PieceSize))
	}
	if max(info.Size(), task.Offset+n) > task.Size { // A file in /proc has a size of 0, whatever it holds.
		return "", syscall.EFBIG
	}
	return identify(file, info), err
}

// regular refuses a folder, and a device or pipe, which may have no end.
func regular(file *os.File) (os.FileInfo, error) {
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, syscall.EISDIR
	case !info.Mode().IsRegular():
		return nil, syscall.EINVAL
	}
	return info, nil
}
