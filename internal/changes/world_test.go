//go:build unix

package changes

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"shellhelper/internal/outcome"
	"shellhelper/internal/platform"
	"shellhelper/internal/proc"
)

func TestMain(m *testing.M) {
	saveTime, beginTime, spanTime = time.Minute, time.Minute, 2*time.Minute // No test depends on the machine's speed.
	if role := os.Getenv(victimRole); role != "" {
		beVictim(role)
	}
	os.Exit(m.Run())
}

// A world is a scratch workspace with a scratch store.
type world struct {
	*testing.T
	Options
	tracker *Tracker
}

func newWorld(t *testing.T) *world {
	top := platform.Resolve(t.TempDir())
	w := &world{T: t, Options: Options{Root: top + "/work", Home: top + "/store", Limit: 1 << 30}}
	w.must(os.Mkdir(w.Root, 0o755))
	t.Cleanup(func() {
		w.stop()
		_ = exec.Command("chmod", "-R", "u+rwx", top).Run()
	})
	return w
}

// useWalks chooses the way of macOS.
func (w *world) useWalks(walks bool) {
	if walks {
		w.Setenv(proc.PortableSwitch, "1")
	}
}

func (w *world) must(err error) {
	if w.Helper(); err != nil {
		w.Fatal(err)
	}
}

// start starts a new tracker, and waits until it has saved all that it will and swept its store.
func (w *world) start() *world {
	w.stop()
	w.tracker = Open(w.Options)
	<-w.tracker.saver.idle()
	w.tracker.ending.Wait()
	return w
}

func (w *world) stop() {
	if w.tracker != nil {
		<-w.tracker.saver.idle()
		w.tracker.Close()
		w.tracker = nil
	}
}

// sh runs script outside any span.
func (w *world) sh(script string) string {
	w.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = w.Root, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(w.Root), "STORE=" + w.Home,
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.org", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.org"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		w.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

func (w *world) during(work func()) *outcome.Changes {
	span := w.tracker.Begin("session", "command")
	work()
	defer func() { <-w.tracker.saver.idle() }()
	return span.End()
}

// run runs script in a span.
func (w *world) run(script string) *outcome.Changes {
	w.Helper()
	return w.during(func() { w.sh(script) })
}

func (w *world) store() Store {
	store, err := OpenStore(w.Home, w.Root)
	w.must(err)
	return store
}

func (w *world) undo(r Request) Undone {
	w.Helper()
	u, err := Undo(w.store(), w.Root, r)
	w.must(err)
	return u
}

// expect compares the lists of c, as in "deleted [a] modified [] created [] unsaved []".
func (w *world) expect(c *outcome.Changes, want string) {
	w.Helper()
	if got := fmt.Sprint("deleted ", c.Deleted, " modified ", c.Modified, " created ", c.Created, " unsaved ", c.Unsaved); got != want {
		w.Fatalf("got  %s (%+v)\nwant %s", got, c, want)
	}
}

// A picture maps each path to its kind, its mode and its content. It is made without the code under test.
type picture map[string]string

func (w *world) picture() picture {
	p := picture{}
	w.must(filepath.WalkDir(w.Root, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == w.Root {
			return err
		}
		info, err := entry.Info()
		switch path := full[len(w.Root)+1:]; {
		case err != nil:
			return err
		case info.IsDir():
			p[path] = fmt.Sprintf("d%03o", info.Mode().Perm())
		case info.Mode().IsRegular():
			content, err := os.ReadFile(full)
			p[path] = fmt.Sprintf("f%03o%s", info.Mode().Perm(), content)
			return err
		default:
			target, _ := os.Readlink(full)
			p[path] = "l000" + target
		}
		return nil
	}))
	return p
}

// differences returns the paths at which two pictures differ, in order.
func differences(a, b picture) (paths []string) {
	all := maps.Clone(a)
	maps.Copy(all, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(path string) bool { return a[path] == b[path] })
}

func (w *world) expectPicture(want picture, when string) {
	w.Helper()
	got := w.picture()
	for _, path := range differences(got, want) {
		w.Errorf("%s: %q is %.40q, and should be %.40q", when, path, got[path], want[path])
	}
	if w.Failed() {
		w.FailNow()
	}
}

// fill writes count files of up to size random bytes, in ten folders.
func (w *world) fill(random *rand.Rand, count, size int) {
	for i := range count {
		path := fmt.Sprintf("%s/d%d/f%d", w.Root, i%10, i)
		w.must(os.MkdirAll(filepath.Dir(path), 0o750))
		w.must(os.WriteFile(path, []byte(strings.Repeat(fmt.Sprintf("%016x", random.Uint64()), 1+random.IntN(size/16))), 0o644))
	}
}

// rounds is fewer under -short.
func rounds(short, full int) uint64 {
	if testing.Short() {
		return uint64(short)
	}
	return uint64(full)
}
