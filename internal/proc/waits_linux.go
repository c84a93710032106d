package proc

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"shellhelper/internal/diagnose"
)

const (
	// A timer further off than never, as in `sleep infinity`, counts as none.
	never = 30 * 24 * time.Hour
	// someTime stands for a timer whose length cannot be read.
	someTime = time.Nanosecond
)

// A blockedCall is the system call that a thread is in.
type blockedCall struct {
	pid   int
	args  [6]uint64
	files map[int]diagnose.File
}

// waitOf reports false for a thread that has ended.
func waitOf(pid, thread int, files map[int]diagnose.File) (w diagnose.Wait, alive bool) {
	task := "task/" + strconv.Itoa(thread)
	stat := readFile(procPath(pid, task+"/stat"), 256)
	state := strings.LastIndex(string(stat), ") ") + 2
	if state < 2 || state == len(stat) || stat[state] == 'Z' || stat[state] == 'X' {
		return w, false
	}
	if stat[state] == 'R' {
		return running(pid, task), true
	}
	if kind, known := states[stat[state]]; known {
		return diagnose.Wait{Kind: kind}, true
	}
	// The fields are the call's number, six arguments, the stack pointer and the program counter.
	fields := strings.Fields(string(readFile(procPath(pid, task+"/syscall"), 256)))
	if len(fields) == 1 {
		return running(pid, task), true
	}
	var values [9]uint64
	for i, field := range fields[:min(len(fields), len(values))] {
		values[i], _ = strconv.ParseUint(field, 0, 64)
	}
	// A 32-bit program, which shows by its low stack, numbers its calls differently.
	if decode := blockingCalls[values[0]]; decode != nil && values[7] >= 1<<32 {
		w = decode(blockedCall{pid: pid, args: [6]uint64(values[1:7]), files: files})
	}
	_, w.Thread, _ = strings.Cut(string(stat[:state-2]), "(")
	return w, true
}

func running(pid int, task string) diagnose.Wait {
	_, rest, _ := strings.Cut(string(readFile(procPath(pid, task+"/status"), 16<<10)), "\nvoluntary_ctxt_switches:\t")
	text, _, _ := strings.Cut(rest, "\n")
	pauses, _ := strconv.ParseUint(text, 10, 64)
	return diagnose.Wait{Kind: diagnose.Running, Pauses: pauses}
}

var states = map[byte]diagnose.WaitKind{'D': diagnose.Disk, 'T': diagnose.Stopped, 't': diagnose.Traced}

type decoder func(blockedCall) diagnose.Wait

// blockingCalls holds the calls that every architecture has. Older ones are added by file suffix.
var blockingCalls = map[uint64]decoder{
	unix.SYS_READ: onFile(diagnose.Read), unix.SYS_READV: onFile(diagnose.Read), unix.SYS_SPLICE: onFile(diagnose.Read),
	unix.SYS_RECVFROM: onFile(diagnose.Read), unix.SYS_RECVMSG: onFile(diagnose.Read),
	unix.SYS_ACCEPT: onFile(diagnose.Read), unix.SYS_ACCEPT4: onFile(diagnose.Read), unix.SYS_CONNECT: onFile(diagnose.Read),
	unix.SYS_WRITE: onFile(diagnose.Write), unix.SYS_WRITEV: onFile(diagnose.Write),
	unix.SYS_SENDTO: onFile(diagnose.Write), unix.SYS_SENDMSG: onFile(diagnose.Write),
	unix.SYS_FLOCK: onFile(diagnose.FileLock), unix.SYS_FCNTL: onFile(diagnose.FileLock),
	unix.SYS_WAIT4: plain(diagnose.Child), unix.SYS_WAITID: plain(diagnose.Child), unix.SYS_RT_SIGSUSPEND: plain(diagnose.Signal),

	unix.SYS_OPENAT:          func(c blockedCall) diagnose.Wait { return c.openPipe(c.args[1]) },
	unix.SYS_FUTEX:           blockedCall.futex,
	unix.SYS_NANOSLEEP:       func(c blockedCall) diagnose.Wait { return readOrSleep(diagnose.Wait{Timer: c.timespec(c.args[0], 0)}) },
	unix.SYS_CLOCK_NANOSLEEP: blockedCall.clockSleep,
	unix.SYS_PPOLL:           func(c blockedCall) diagnose.Wait { return c.poll(c.timespec(c.args[2], 0)) },
	unix.SYS_PSELECT6:        func(c blockedCall) diagnose.Wait { return c.selected(c.timespec(c.args[4], 0)) },
	unix.SYS_EPOLL_PWAIT:     func(c blockedCall) diagnose.Wait { return c.epoll(milliseconds(c.args[3])) },
	unix.SYS_EPOLL_PWAIT2:    func(c blockedCall) diagnose.Wait { return c.epoll(c.timespec(c.args[3], 0)) },
	unix.SYS_RT_SIGTIMEDWAIT: func(c blockedCall) diagnose.Wait {
		// It expects a signal and will go on from it, so it waits for an unknown sender as for an unknown file.
		return diagnose.Wait{Kind: diagnose.Signal, Timer: c.timespec(c.args[2], 0), On: []diagnose.File{{}}}
	},
	// The kernel resumes an interrupted sleep, futex or poll this way, without saying which it was.
	unix.SYS_RESTART_SYSCALL: func(blockedCall) diagnose.Wait { return diagnose.Wait{Kind: diagnose.Sleep, Timer: someTime} },
}

func plain(kind diagnose.WaitKind) decoder {
	return func(blockedCall) diagnose.Wait { return diagnose.Wait{Kind: kind} }
}

func onFile(kind diagnose.WaitKind) decoder {
	return func(c blockedCall) diagnose.Wait {
		fd := int(int32(c.args[0]))
		w := diagnose.Wait{Kind: kind, On: []diagnose.File{c.files[fd]}}
		if strings.HasPrefix(w.On[0].ID, "socket:") {
			w.Timer = socketTimer(c.pid, fd, kind)
		}
		return w
	}
}

// socketTimer returns the time limit that a socket itself sets on reads or writes, which only a copy of its descriptor shows.
func socketTimer(pid, fd int, kind diagnose.WaitKind) time.Duration {
	option := unix.SO_RCVTIMEO
	if kind == diagnose.Write {
		option = unix.SO_SNDTIMEO
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(process)
	socket, err := unix.PidfdGetfd(process, fd, 0)
	if err != nil {
		return 0
	}
	defer unix.Close(socket)
	limit, _ := unix.GetsockoptTimeval(socket, unix.SOL_SOCKET, option)
	return time.Duration(limit.Nano())
}

// memory returns up to size bytes of the process's memory, which needs the same rights as seeing its system call.
func (c blockedCall) memory(address uint64, size int) []byte {
	file, err := os.Open(procPath(c.pid, "mem"))
	if err != nil {
		return nil
	}
	defer file.Close()
	data := make([]byte, size)
	n, _ := file.ReadAt(data, int64(address))
	return data[:n]
}

// timespec returns how far the time at address lies after now, or 0 for no time.
func (c blockedCall) timespec(address uint64, now time.Duration) time.Duration {
	if address == 0 {
		return 0
	}
	data := c.memory(address, 16)
	if len(data) < 16 {
		return someTime
	}
	seconds := binary.NativeEndian.Uint64(data)
	if seconds > uint64((now + never).Seconds()) {
		return 0
	}
	return max(someTime, time.Duration(seconds)*time.Second+time.Duration(binary.NativeEndian.Uint64(data[8:]))-now)
}

func milliseconds(argument uint64) time.Duration {
	if int32(argument) < 0 {
		return 0
	}
	return max(someTime, time.Duration(int32(argument))*time.Millisecond)
}

func (c blockedCall) clockSleep() diagnose.Wait {
	var now time.Duration
	if c.args[1]&unix.TIMER_ABSTIME != 0 {
		now = clock(int32(c.args[0]))
	}
	return readOrSleep(diagnose.Wait{Timer: c.timespec(c.args[2], now)})
}

func (c blockedCall) futex() diagnose.Wait {
	// The time is relative for FUTEX_WAIT, and otherwise a reading of one of two clocks.
	const operation, wait, private, realTime = 0x7f, 0, 0x80, 0x100
	var now time.Duration
	switch {
	case c.args[1]&operation == wait:
	case c.args[1]&realTime != 0:
		now = clock(unix.CLOCK_REALTIME)
	default:
		now = clock(unix.CLOCK_MONOTONIC)
	}
	// A mutex of C or Rust holds this value while a thread waits for it.
	const contended = 2
	w := diagnose.Wait{Kind: diagnose.Futex, Timer: c.timespec(c.args[3], now)}
	w.Shared = c.args[1]&private == 0
	w.Mutex = !w.Shared && uint32(c.args[2]) == contended && w.Timer == 0
	if w.Shared && w.Timer == 0 {
		w.On = c.sharedFileAt(c.args[0])
	}
	return w
}

// sharedFileAt returns the file, if any, through which another program could reach an address, as with a named semaphore.
func (c blockedCall) sharedFileAt(address uint64) []diagnose.File {
	for line := range strings.Lines(string(readFile(procPath(c.pid, "maps"), 1<<20))) {
		var from, to uint64
		if _, name, isShared := strings.Cut(line, " rw-s "); isShared && !strings.HasSuffix(name, " (deleted)\n") {
			if _, err := fmt.Sscanf(line, "%x-%x", &from, &to); err == nil && from <= address && address < to {
				return []diagnose.File{{}}
			}
		}
	}
	return nil
}

// readOrSleep knows that a wait for no file is a sleep, or with no timer either, a wait for a signal.
func readOrSleep(w diagnose.Wait) diagnose.Wait {
	switch {
	case len(w.On) > 0:
		w.Kind = diagnose.Read
	case w.Timer > 0:
		w.Kind = diagnose.Sleep
	default:
		w.Kind = diagnose.Signal
	}
	return w
}

// await adds a file that a poll has in its set. The command's terminal is Input only to one that would read it.
func (c blockedCall) await(w *diagnose.Wait, fd int, reads bool) {
	f := c.files[fd]
	if f.Kind == diagnose.Input && !reads {
		f.Kind = diagnose.OtherFile
	}
	w.On, w.ForData = append(w.On, f), w.ForData || reads
}

func (c blockedCall) poll(timer time.Duration) diagnose.Wait {
	const entrySize = 8 // of a struct pollfd
	count := int(min(c.args[1], maxDescriptors))
	entries := c.memory(c.args[0], count*entrySize)
	if len(entries) < count*entrySize {
		return diagnose.Wait{}
	}
	w := diagnose.Wait{Timer: timer}
	for ; len(entries) > 0; entries = entries[entrySize:] {
		if fd := int(int32(binary.NativeEndian.Uint32(entries))); fd >= 0 {
			c.await(&w, fd, binary.NativeEndian.Uint16(entries[4:])&unix.POLLIN != 0)
		}
	}
	return readOrSleep(w)
}

func (c blockedCall) selected(timer time.Duration) diagnose.Wait {
	count := int(min(uint32(c.args[0]), maxDescriptors))
	w := diagnose.Wait{Timer: timer}
	for i, set := range c.args[1:3] { // These are the sets for reading and for writing.
		if set == 0 {
			continue
		}
		bits := c.memory(set, (count+7)/8)
		if len(bits)*8 < count {
			return diagnose.Wait{}
		}
		for fd := range count {
			if bits[fd/8]&(1<<(fd%8)) != 0 {
				c.await(&w, fd, i == 0)
			}
		}
	}
	return readOrSleep(w)
}

func (c blockedCall) epoll(timer time.Duration) diagnose.Wait {
	w := diagnose.Wait{Kind: diagnose.EventLoop, Timer: timer}
	for line := range strings.Lines(string(readFile(procPath(c.pid, "fdinfo/"+strconv.Itoa(int(int32(c.args[0])))), 1<<20))) {
		if fields := strings.Fields(line); len(fields) > 3 && fields[0] == "tfd:" {
			fd, _ := strconv.Atoi(fields[1])
			events, _ := strconv.ParseUint(fields[3], 16, 32)
			c.await(&w, fd, events&unix.EPOLLIN != 0)
		}
	}
	return w
}

// openPipe knows only one reason for an open to wait.
func (c blockedCall) openPipe(pathAt uint64) diagnose.Wait {
	name := unix.ByteSliceToString(c.memory(pathAt, unix.PathMax))
	if !filepath.IsAbs(name) {
		dir, _ := os.Readlink(procPath(c.pid, "cwd"))
		name = filepath.Join(dir, name)
	}
	// A lookup on a mount that hangs waits too, and ours would hang with it.
	if where := string(readFile(procPath(c.pid, "wchan"), 64)); !strings.Contains(where, "wait_for_partner") && !strings.Contains(where, "fifo_open") {
		return diagnose.Wait{}
	}
	return diagnose.Wait{Kind: diagnose.OpenPipe, On: []diagnose.File{{Kind: diagnose.Pipe, ID: name, Name: name}}}
}
