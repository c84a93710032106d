//go:build linux

package features

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// patience bounds every wait. It is below the 100 s that the scenarios' commands sleep, and far above the 16 s that
// a flood can take on a busy machine.
const patience = 45 * time.Second

// A world is one scenario's folder, helper and latest call.
type world struct {
	bin, root, work string
	launch, flags   string   // how the helper is started
	denied          []uint32 // system calls that fail in the helper and all below it
	helper          *helper
	session         string
	values          map[string]string // for {{name}}
	requests        int
	id              string // of the latest request, as JSON
	answer          *reply // to it; nil until it is awaited
	release         func() // lets go of a process that cannot be killed
}

func (w *world) setUp() error {
	root, err := os.MkdirTemp("", "scenario-")
	if err != nil {
		return err
	}
	w.root, _ = filepath.EvalSymlinks(root)
	w.work = w.root + "/work"
	w.values = map[string]string{"work": w.work}
	// The long grace gives traps time on a busy machine.
	w.launch, w.flags = "exec shellhelper serve", " --kill-grace 30"
	if *confined {
		w.flags += " --sandbox workspace --writable . --writable " + w.root + "/tmp" + writableCounts()
	}
	return errors.Join(os.Mkdir(w.work, 0o700), os.Mkdir(w.root+"/tmp", 0o700), unix.Mkfifo(w.work+"/gate", 0o600))
}

// tearDown holds every scenario to the promise that the helper leaves nothing behind.
func (w *world) tearDown() error {
	defer os.RemoveAll(w.root)
	defer w.killLeftovers()
	if w.release != nil {
		w.release()
	}
	if w.helper != nil {
		defer w.helper.hangUp()
		_ = w.helper.cmd.Process.Signal(unix.SIGTERM)
	}
	err := eventually(func() error { return expectNone(w.processes()) })
	if files, _ := filepath.Glob(w.root + "/tmp/shellhelper-*"); len(files) > 0 {
		err = errors.Join(err, fmt.Errorf("temporary files are left: %v", files))
	}
	if log := w.log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
		err = errors.Join(err, fmt.Errorf("the helper logged:\n%s", log))
	}
	return err
}

func (w *world) log() string {
	log, _ := os.ReadFile(w.root + "/log")
	return string(log)
}

// command runs script in the workspace, with none of the tester's own variables or files.
func (w *world) command(script string) *exec.Cmd {
	cmd := exec.Command("sh", "-c", w.expand(script))
	cmd.Dir = w.work
	cmd.Env = []string{"PATH=" + w.bin + ":" + os.Getenv("PATH"), "HOME=" + w.root, "TMPDIR=" + w.root + "/tmp", "LANG=C.UTF-8"}
	if dir := os.Getenv("SHELLHELPER_COVERDIR"); dir != "" {
		cmd.Env = append(cmd.Env, "GOCOVERDIR="+absolute(dir))
	}
	return cmd
}

// writableCounts lets our own processes inside a sandbox save their coverage.
func writableCounts() string {
	if dir := os.Getenv("SHELLHELPER_COVERDIR"); dir != "" {
		return " --writable " + absolute(dir)
	}
	return ""
}

var placeholder = regexp.MustCompile(`\{\{(?:(\d+) times )?([^}]+)\}\}`)

// expand fills in {{name}} and {{N times text}}.
func (w *world) expand(text string) string {
	return placeholder.ReplaceAllStringFunc(text, func(whole string) string {
		parts := placeholder.FindStringSubmatch(whole)
		if n, err := strconv.Atoi(parts[1]); err == nil {
			return strings.Repeat(parts[2], n)
		}
		if value, known := w.values[parts[2]]; known {
			return value
		}
		return whole
	})
}

// errNotYet marks an attempt whose precondition was not reached. No other attempt is repeated.
var errNotYet = errors.New("not yet")

// retry repeats an attempt for as long as it returns errNotYet.
func retry(attempt func() error) (err error) {
	_ = eventually(func() error {
		err = attempt()
		return expect(!errors.Is(err, errNotYet), "not yet")
	})
	return err
}

// eventually polls until check passes, and otherwise returns its last error. It is for a check that only looks.
func eventually(check func() error) error {
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		if err := check(); err == nil || time.Since(began) > patience {
			return err
		}
	}
}

func expect(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}
