package audit

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// lockWait is how long we wait for another helper's line. A lock that is held longer is ignored.
const lockWait = 200 * time.Millisecond

// A logFile appends whole lines to whichever file is at its path. Only the tasks of logQueue use it.
type logFile struct {
	path string
	file *os.File    // nil until it has been opened
	info os.FileInfo // of file
}

// open leaves the present file in place if it fails.
func (f *logFile) open() error {
	file, err := openToAppend(f.path)
	if err != nil {
		return fmt.Errorf("cannot use audit_log = %q: it must be a file that can be written: %w", f.path, errors.Unwrap(err))
	}
	// A pipe's reader could hold up the log, and /dev/stdout would mix with the replies.
	info, err := file.Stat()
	if err != nil || info.Mode()&os.ModeNamedPipe != 0 {
		_ = file.Close()
		return fmt.Errorf("cannot use audit_log = %q: it must be a file, not a pipe", f.path)
	}
	_ = f.file.Close()
	f.file, f.info = file, info
	return nil
}

func (f *logFile) append(line []byte) error {
	var openErr error
	if atPath, err := os.Stat(f.path); err != nil || !os.SameFile(atPath, f.info) {
		openErr = f.open()
	}
	if f.file == nil {
		return openErr
	}
	// If the path cannot be opened, the line is better off in the renamed file than nowhere.
	return errors.Join(openErr, f.writeWhole(line))
}

// writeWhole starts on a new line, and takes back the part of a line that a full disk cut short.
func (f *logFile) writeWhole(line []byte) error {
	defer f.lock()()
	before := f.size()
	if f.endsInMidLine(before) {
		line = append([]byte{'\n'}, line...)
	}
	n, err := f.file.Write(line)
	// Any other size means that a writer without the lock has added to the file.
	if err != nil && n > 0 && f.size() == before+int64(n) {
		_ = f.file.Truncate(before)
	}
	return err
}

// lock keeps helpers that share the file from taking a line that is being written for a torn one.
func (f *logFile) lock() (unlock func()) {
	fd := f.file.Fd()
	for began := time.Now(); !tryLock(fd) && time.Since(began) < lockWait; {
		time.Sleep(time.Millisecond)
	}
	return func() { releaseLock(fd) }
}

func (f *logFile) size() int64 {
	info, err := f.file.Stat()
	if err != nil {
		return 0
	}
	return info.Size()
}

// endsInMidLine opens the file anew, since a log that we may write to need not be readable.
func (f *logFile) endsInMidLine(size int64) bool {
	if size == 0 {
		return false
	}
	reader, err := os.OpenFile(f.path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer reader.Close()
	var last [1]byte
	n, _ := reader.ReadAt(last[:], size-1)
	return n == 1 && last[0] != '\n'
}
