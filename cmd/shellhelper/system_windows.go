package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"

	"shellhelper/internal/proc"
)

const (
	// proofTime is the limit of a command that doctor runs. PowerShell's first start can be very slow.
	proofTime = time.Minute
	// readerPoll is the time between looks at stdout, since Windows has no way to wait for a reader's leaving.
	readerPoll = 100 * time.Millisecond
)

// awaitNoReader returns when stdout has lost its reader, which a write would show only later.
func awaitNoReader() {
	const filePipeLocalInformation, closingState = 24, 4
	var info struct {
		_     [8]uint32
		state uint32
		_     uint32
	}
	for ; info.state != closingState; time.Sleep(readerPoll) {
		buffer, size := (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info))
		err := windows.NtQueryInformationFile(windows.Stdout, new(windows.IO_STATUS_BLOCK), buffer, size, filePipeLocalInformation)
		if errors.Is(err, windows.STATUS_PIPE_DISCONNECTED) {
			return
		} else if err != nil {
			select {} // It is no pipe.
		}
	}
}

// escapeCommand returns a command that runs child out of easy reach, and what child has then done.
func escapeCommand(child, _ string) (command, feat string) {
	return child + " 2", "left its console and its parent"
}

// escape is the child of the proof, and with 2 or 1 its grandparent or its parent. The parent exits
// at once, and asks that the child be let out of the job, as Git Bash does.
func escape(args []string) error {
	self, _ := os.Executable()
	next := func(flags uint32, args ...string) *exec.Cmd {
		c := exec.Command(self, append([]string{escapeSubcommand}, args...)...)
		c.Stdout, c.Stderr, c.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{CreationFlags: flags}
		return c
	}
	switch strings.Join(args, " ") {
	case "2":
		parent := next(0, "1")
		parent.Stdout = nil
		pid, err := parent.Output()
		if err != nil {
			return err
		}
		fmt.Print(string(pid))
	case "1":
		var err error
		for _, flags := range []uint32{windows.CREATE_BREAKAWAY_FROM_JOB, 0} {
			child := next(flags | windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP)
			child.Stdout, child.Stderr = nil, nil
			if err = child.Start(); err == nil {
				fmt.Println(child.Process.Pid)
				break
			}
		}
		return err
	}
	time.Sleep(escapeTime)
	return nil
}

func exists(pid int) bool {
	_, found := proc.Read(pid)
	return found
}
