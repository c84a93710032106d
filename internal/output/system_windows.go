package output

import (
	"errors"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var peekNamedPipe = windows.NewLazySystemDLL("kernel32.dll").NewProc("PeekNamedPipe")

// An overlappedPipe can wait for data without taking it, which Go's own RawConn does only for sockets. It must
// be overlapped: on any other handle, a peek waits for the read that is under way.
type overlappedPipe struct {
	syscall.RawConn
	file *os.File
}

// rawConn returns nil for a nil file.
func rawConn(file *os.File) syscall.RawConn {
	conn, err := file.SyscallConn()
	if err != nil {
		return nil
	}
	return overlappedPipe{conn, file}
}

func (p overlappedPipe) Read(take func(fd uintptr) (done bool)) error {
	for done := false; ; {
		if err := p.Control(func(fd uintptr) { done = take(fd) }); done || err != nil {
			return err
		}
		_, _ = p.file.Read(nil) // It returns when there is data, or the pipe has ended.
	}
}

// readNow fails with EAGAIN where it would have to wait.
func readNow(fd uintptr, p []byte) (int, error) {
	var ready, n uint32
	if ok, _, err := peekNamedPipe.Call(fd, 0, 0, 0, uintptr(unsafe.Pointer(&ready)), 0); ok == 0 {
		return 0, err
	} else if ready == 0 {
		return 0, syscall.EAGAIN
	}
	event, err := windows.CreateEvent(nil, 1, 0, nil)
	if err != nil {
		return 0, err
	}
	defer func() { _ = windows.CloseHandle(event) }()
	// The low bit keeps the result from Go's completion port.
	handle, request := windows.Handle(fd), &windows.Overlapped{HEvent: event | 1}
	var pinner runtime.Pinner // Windows may write to the request between our two calls.
	pinner.Pin(request)
	defer pinner.Unpin()
	if err = windows.ReadFile(handle, p[:min(len(p), int(ready))], &n, request); err == nil || errors.Is(err, windows.ERROR_IO_PENDING) {
		err = windows.GetOverlappedResult(handle, request, &n, true)
	}
	return int(n), err
}
