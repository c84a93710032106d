//go:build linux

package features

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// spareTime is how long an idle spare stays.
const spareTime = 5 * time.Second

func init() { stepGroups = append(stepGroups, (*world).spareSteps) }

func (w *world) spareSteps() steps {
	return steps{
		"a spare shell waits": func() error {
			return eventually(func() error {
				spares := w.spares()
				if len(spares) != 1 || spares[0].state != "S" {
					return fmt.Errorf("there are %v", w.processes())
				}
				w.values["spare"] = strconv.Itoa(spares[0].pid)
				return nil
			})
		},
		"no spare shell waits": func() error { return expectNone(w.spares()) },
		"the spare shell goes( before its time is up)?": func(early string) error {
			began := time.Now()
			err := eventually(func() error { return expect(!w.owns(w.spare()), "it is still there") })
			return cmp.Or(err, expect(early == "" || time.Since(began) < spareTime-time.Second, "it waited until then"))
		},
		`the spare shell gets (SIG\w+)`: func(name string) error {
			if !w.owns(w.spare()) {
				return fmt.Errorf("there are %v", w.processes())
			}
			return unix.Kill(w.spare(), unix.SignalNum(name))
		},
		"the spare shell has run the call": func() error { return w.resultHas(`{"stdout": "{{spare}}…"}`) },
		"a new shell has run the call": func() error {
			var shell int
			err := w.resultHas(`{"exit_code": 0}`)
			if err == nil {
				_, err = fmt.Sscan(w.values["stdout"], &shell)
			}
			if err != nil {
				return err
			}
			return expect(shell != w.spare() && readProcess(w.spare()).name == "", "the spare has run it, or is still there")
		},
	}
}

func (w *world) spare() int {
	pid, _ := strconv.Atoi(w.values["spare"])
	return pid
}

func (w *world) spares() []process {
	return slices.DeleteFunc(w.processes(), func(p process) bool { return !p.isSpare() })
}

// isKeptShell holds for the child of a keeper that has a shell's name.
func (p process) isKeptShell() bool {
	return slices.Contains([]string{"bash", "dash", "sh"}, p.name) && readProcess(p.parent).name == "shellkeeper"
}

// isSpare knows a shell without a command by the empty file in which that would come.
func (p process) isSpare() bool {
	return p.isKeptShell() && slices.ContainsFunc([]string{"fd/14", "fd/4"}, func(fd string) bool {
		file, err := os.Stat(proc(p.pid, fd))
		return err == nil && file.Mode().IsRegular() && file.Size() == 0
	})
}

// isLeaving holds for a keeper's shell that has closed all its descriptors, as a spare does on its way out.
func (p process) isLeaving() bool {
	open, _ := os.ReadDir(proc(p.pid, "fd"))
	return len(open) == 0 && p.isKeptShell()
}
