//go:build linux

package features

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func init() { stepGroups = append(stepGroups, (*world).faultSteps) }

// faultSteps put the helper on a system that lacks something. Nothing outside the scenario is changed.
func (w *world) faultSteps() steps {
	return steps{
		"the helper is started with CODE":                                   w.wrap,
		"the helper has its own mounts, after CODE":                         w.wrapInMounts,
		"the helper has a disk that hangs at NAME":                          w.hangingDisk,
		"the helper's user may have COUNT processes":                        w.limitProcesses,
		"the helper runs as a user who is not root":                         w.leaveRoot,
		"the system denies (nothing|memfd_create|prctl|getdents64|seccomp)": w.deny,
		"the keeper's link breaks":                                          w.breakLink,
		"the helper has a disk of COUNT KiB at NAME": func(size int, dir string) error {
			w.wrapInMounts(fmt.Sprintf("mount -t tmpfs -o size=%dk tmpfs %s", size, w.path(dir)))
			return os.MkdirAll(w.path(dir), 0o700)
		},
		"the helper's /proc shows only its program": func() {
			w.wrapInMounts(`mount -t tmpfs tmpfs /proc && mkdir /proc/$$ && ln -s $$ /proc/self && ` +
				`ln -s "$(command -v shellhelper)" /proc/self/exe`)
		},
		"a persistent session whose folder has begun to hang": func() error {
			return cmp.Or(w.hangingDisk("disk"), w.check("mkdir sound && ln -s sound app"),
				w.openSession("state", `{"persistent":true,"cwd":"app"}`), w.check("ln -sfn disk app"))
		},
		"each of COUNT calls runs or is told CODE, and at least one runs":        w.runOrAreTold,
		"the shell's CPU time for CODE is in proportion to COUNT copies of CODE": w.growsInProportion,
	}
}

// wrap puts a program in front of the helper, inside those that are there already.
func (w *world) wrap(program string) {
	w.launch = strings.Replace(w.launch, "shellhelper serve", program+" shellhelper serve", 1)
}

// wrapInMounts runs script in a mount namespace that only the helper will have. It must hold no single quote.
func (w *world) wrapInMounts(script string) {
	unshare := "unshare --mount"
	if os.Geteuid() != 0 {
		unshare += " --map-root-user"
	}
	w.wrap(unshare + ` sh -c '` + script + ` && exec "$@"' sh`)
}

// hangingDisk lets nobody answer on the descriptor. It closes when the helper exits, which frees whatever still waits.
func (w *world) hangingDisk(dir string) error {
	w.wrapInMounts("exec 9<>/dev/fuse && mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 hung " + w.path(dir))
	return os.MkdirAll(w.path(dir), 0o700)
}

var usersMade atomic.Int32

// leaveRoot gives the scenario a user id of its own, which can still reach the binary and the coverage folder.
func (w *world) leaveRoot() error {
	id := 50_000 + os.Getpid()%60*256 + int(usersMade.Add(1))%256
	w.wrap(fmt.Sprintf("setpriv --reuid %d --regid %[1]d --clear-groups --inh-caps +dac_override --ambient-caps +dac_override", id))
	return w.check(fmt.Sprintf("chown -R %d ..", id))
}

// limitProcesses needs a count of its own, since the limit covers all of a user's processes and never binds root.
func (w *world) limitProcesses(count int) (err error) {
	if os.Geteuid() == 0 {
		err = w.leaveRoot()
	} else {
		w.wrap("unshare --map-current-user")
	}
	w.wrap("prlimit --nproc=" + strconv.Itoa(count))
	return err
}

func (w *world) deny(name string) {
	numbers := map[string][]uint32{"memfd_create": {unix.SYS_MEMFD_CREATE}, "prctl": {unix.SYS_PRCTL}, "getdents64": {unix.SYS_GETDENTS64}, "seccomp": {unix.SYS_SECCOMP}}
	w.denied = append(w.denied, numbers[name]...)
}

// startWithout starts cmd under a seccomp filter that fails the denied system calls.
func startWithout(denied []uint32, cmd *exec.Cmd) error {
	if len(denied) == 0 {
		return cmd.Start()
	}
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // loads the call's number
	for _, number := range denied {
		filter = append(filter,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // The filter binds this thread alone, which ends with the goroutine.
		program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(program))); errno != 0 {
			started <- errors.Join(err, errno)
			return
		}
		started <- cmd.Start()
	}()
	return <-started
}

// breakLink shuts down the one socket of the scenario's one keeper.
func (w *world) breakLink() error {
	keepers := w.named("shellkeeper")
	if len(keepers) != 1 {
		return fmt.Errorf("there are %v", keepers)
	}
	keeper, err := unix.PidfdOpen(keepers[0].pid, 0)
	if err != nil {
		return err
	}
	defer unix.Close(keeper)
	for number := range 32 {
		if fd, err := unix.PidfdGetfd(keeper, number, 0); err == nil {
			err = unix.Shutdown(fd, unix.SHUT_RDWR)
			if _ = unix.Close(fd); err == nil {
				return nil
			}
		}
	}
	return errors.New("no socket of the keeper's could be reached")
}

// runOrAreTold checks the answers to the latest requests.
func (w *world) runOrAreTold(count int, words string) error {
	ran := 0
	for id := w.requests - count + 1; id <= w.requests; id++ {
		if err := w.awaitID(strconv.Itoa(id)); err != nil {
			return err
		}
		if w.answer.code == 0 {
			ran++
		} else if err := cmp.Or(w.endsAs("cannot start"), w.says("says", words)); err != nil {
			return err
		}
	}
	return expect(ran > 0, "none ran")
}

// growsInProportion fills in {{text}} at a tenth of its size and in full. Quadratic work would take 100 times as long.
func (w *world) growsInProportion(command string, copies int, piece string) error {
	var used [2]time.Duration
	for i, count := range []int{copies / 10, copies} {
		w.values["text"] = strings.Repeat(piece, count)
		script := strings.ReplaceAll(command, `\n`, "\n") + "\ntimes >&2"
		if err := cmp.Or(w.callTool("shell", w.arguments(script, "")), w.resultHas(`{"exit_code":0}`)); err != nil {
			return err
		}
		var err error
		if used[i], err = time.ParseDuration(strings.Fields(w.values["stderr"])[0]); err != nil {
			return err
		}
	}
	return expect(used[1] < 30*used[0]+300*time.Millisecond, "it took %v", used)
}
