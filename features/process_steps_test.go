//go:build linux

package features

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

func init() { stepGroups = append(stepGroups, (*world).processSteps) }

// processSteps look at the system itself, and take nothing on the helper's word.
func (w *world) processSteps() steps {
	return steps{
		"no process is left":      w.nothingLeft,
		"soon no process is left": func() error { return eventually(w.nothingLeft) },
		"(?:a|COUNT) NAME (?:is|are) running": func(count, name string) error {
			want, _ := strconv.Atoi(count)
			if count == "" {
				want = 1
			}
			return eventually(func() error {
				return expect(len(w.named(name)) == want, "there are %v", w.processes())
			})
		},
		"the helper has started (no|a) process": func(want string) error {
			self := readProcess(w.helper.cmd.Process.Pid)
			started := self.childFaults != "0" || len(w.processes())-len(w.named("shellsandbox")) > 1
			return expect(started == (want == "a"), "there are %v", w.processes())
		},
		"the NAME is killed": func(name string) error {
			found := w.named(name)
			if len(found) != 1 {
				return fmt.Errorf("there are %v", found)
			}
			w.kill(found[0])
			// Until it is reaped, its parent may not know.
			return eventually(func() error { return expect(readProcess(found[0].pid).name == "", "it is still there") })
		},
		"the NAME cannot be killed":                              w.hold,
		"the helper and its keepers have stayed under COUNT MiB": w.stayedUnder,
		"the helper's descriptors are counted":                   func() { w.values["descriptors"] = strconv.Itoa(w.descriptors()) },
		"the helper has no more descriptors than before": func() error {
			before, _ := strconv.Atoi(w.values["descriptors"])
			return eventually(func() error { return expect(w.descriptors() <= before, "%d, from %d", w.descriptors(), before) })
		},
	}
}

type process struct {
	pid, parent              int
	name, state, childFaults string
}

func proc(pid int, name string) string { return fmt.Sprintf("/proc/%d/%s", pid, name) }

func readProcess(pid int) process {
	data, _ := os.ReadFile(proc(pid, "stat"))
	stat, p := string(data), process{pid: pid}
	if shut := strings.LastIndex(stat, ")"); shut > 0 {
		fields := strings.Fields(stat[shut+1:])
		p.name, p.state, p.childFaults = stat[strings.Index(stat, "(")+1:shut], fields[0], fields[8]
		p.parent, _ = strconv.Atoi(fields[1])
	}
	return p
}

func pids() (all []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			all = append(all, pid)
		}
	}
	return all
}

// owns knows this scenario's processes by their working directory, which outlasts setsid and env -i.
func (w *world) owns(pid int) bool {
	dir, _ := os.Readlink(proc(pid, "cwd"))
	return w.root != "" && strings.HasPrefix(dir+"/", w.root+"/")
}

func (w *world) processes() (found []process) {
	for _, pid := range pids() {
		if w.owns(pid) {
			found = append(found, readProcess(pid))
		}
	}
	return found
}

func (w *world) named(name string) []process {
	return slices.DeleteFunc(w.processes(), func(p process) bool { return p.name != name || p.isSpare() || p.isKeepersFork() })
}

// settlesBy reports whether, before deadline, the command had a process called name and had stopped
// changing. Unless the wanted state lets it compute, none of its processes may be running.
func (w *world) settlesBy(deadline time.Time, name, state string) bool {
	mayRun := state == "computing" || state == "…"
	var before []process
	for {
		now := slices.DeleteFunc(w.processes(), process.isNoCommand)
		if time.Now().After(deadline) {
			return false
		}
		named := slices.ContainsFunc(now, func(p process) bool { return p.name == name && (state != "stopped" || p.state == "T") })
		running := slices.ContainsFunc(now, func(p process) bool { return p.state == "R" || p.state == "D" })
		if named && (mayRun || !running && slices.Equal(now, before)) {
			return true
		}
		before = now
		time.Sleep(50 * time.Millisecond)
	}
}

func (p process) isOurs() bool {
	return slices.Contains([]string{"shellhelper", "shellkeeper", "shellsandbox"}, p.name)
}

// isKeepersFork holds for a shell before its exec, when it still has the name of one of its keeper's threads.
// A spare goes through that at some time after a call.
func (p process) isKeepersFork() bool {
	return (p.name == "shellkeeper" || p.name == "exe") && readProcess(p.parent).name == "shellkeeper"
}

func (p process) isNoCommand() bool { return p.isOurs() || p.isKeepersFork() || p.isSpare() }

func expectNone(left []process) error { return expect(len(left) == 0, "these are left: %v", left) }

// nothingLeft lets the helper, its keepers and a spare shell stay, but no zombie of theirs.
func (w *world) nothingLeft() error { return retry(w.nothingLeftNow) }

func (w *world) nothingLeftNow() error {
	var left []process
	for _, pid := range pids() {
		p := readProcess(pid)
		if (w.owns(pid) || p.state == "Z" && w.owns(p.parent)) && !p.isNoCommand() {
			left = append(left, p)
		}
	}
	if len(left) == 1 && left[0].isLeaving() {
		return fmt.Errorf("%w: %v is left", errNotYet, left)
	}
	return expectNone(left)
}

// kill checks whose the process is after it has a handle on it, so that a reused pid is safe.
func (w *world) kill(p process) {
	if handle, err := os.FindProcess(p.pid); err == nil {
		if w.owns(p.pid) {
			_ = handle.Kill()
		}
		_ = handle.Release()
	}
}

func (w *world) killLeftovers() {
	for _, p := range w.processes() {
		w.kill(p)
	}
}

// hold stands in for a process that is stuck in the kernel: under a tracer, a killed process stops on its way out.
func (w *world) hold(name string) error {
	found := w.named(name)
	if len(found) != 1 {
		return fmt.Errorf("there are %v", found)
	}
	held, released := make(chan unix.Errno), make(chan struct{})
	w.release = sync.OnceFunc(func() { close(released) })
	go func() {
		runtime.LockOSThread() // the tracer is a thread
		_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(found[0].pid), 0, unix.PTRACE_O_TRACEEXIT, 0, 0)
		held <- errno
		<-released
		_ = unix.PtraceDetach(found[0].pid)
	}()
	if errno := <-held; errno != 0 {
		return fmt.Errorf("cannot trace it: %w", errno)
	}
	return nil
}

func (w *world) stayedUnder(mib int) (err error) {
	for _, p := range append(w.named("shellkeeper"), readProcess(w.helper.cmd.Process.Pid)) {
		status, _ := os.ReadFile(proc(p.pid, "status"))
		_, line, hasMemory := strings.Cut(string(status), "VmHWM:")
		if !hasMemory && p.pid != w.helper.cmd.Process.Pid {
			continue // An idle keeper may retire at any moment.
		}
		var peak int
		_, unread := fmt.Sscan(line, &peak)
		err = errors.Join(err, unread, expect(peak < mib<<10, "%s reached %d KiB", p.name, peak))
	}
	return err
}

func (w *world) descriptors() int {
	open, _ := os.ReadDir(proc(w.helper.cmd.Process.Pid, "fd"))
	return len(open)
}
