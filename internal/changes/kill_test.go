//go:build unix

package changes

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// victimRole makes the test binary do one job until it is killed. Its arguments are the workspace, the store and a limit.
const victimRole = "CHANGES_TEST_VICTIM"

func beVictim(role string) {
	limit, _ := strconv.ParseInt(os.Args[3], 10, 64)
	o := Options{Root: os.Args[1], Home: os.Args[2], Limit: limit}
	fmt.Println("started")
	if id, isUndo := strings.CutPrefix(role, "undo "); isUndo {
		store, _ := OpenStore(o.Home, o.Root)
		_, _ = Undo(store, o.Root, Request{ID: id, Force: true})
		os.Exit(0)
	}
	t, random := Open(o), rand.New(rand.NewPCG(uint64(time.Now().UnixNano()), 0))
	for i := range 12 { // This fills the store several times over, so that the kill may also fall in a sweep.
		span := t.Begin("", "")
		_ = os.WriteFile(o.Root+"/churn", []byte(strings.Repeat(fmt.Sprintf("%016x", random.Uint64()), int(limit/128)+i)), 0o644)
		span.End()
	}
	t.Close()
	os.Exit(0)
}

// kill runs a victim, and kills it at a random point of the time that it usually takes. It returns how long it lived.
func (w *world) kill(role string, random *rand.Rand, usual time.Duration) time.Duration {
	self, _ := os.Executable()
	cmd := exec.Command(self, w.Root, w.Home, fmt.Sprint(w.Limit))
	cmd.Env = append(os.Environ(), victimRole+"="+role, "GORACE=atexit_sleep_ms=0") // Most kills would fall in that sleep.
	output, _ := cmd.StdoutPipe()
	w.must(cmd.Start())
	_, _ = bufio.NewReader(output).ReadString('\n')
	began := time.Now()
	if usual > 0 {
		defer time.AfterFunc(time.Duration(random.Int64N(int64(usual))), func() { _ = cmd.Process.Kill() }).Stop()
	}
	_ = cmd.Wait()
	return time.Since(began)
}

// havoc changes paths in every way, and leaves newer content that only an undo will save.
const havoc = `rm -r d0 d1 d2; for f in d3/*; do echo $f >> $f; done; mv d4 moved; rm -r d5; echo file > d5; rm d6/f6; mkdir d6/f6; echo x > d6/f6/x
	chmod 700 d7 d7/*; rm -r d8; ln -s d9 d8`

// expectWhole checks that each file is in one of two states, and not between them.
func (w *world) expectWhole(from, to picture) {
	w.Helper()
	now := w.picture()
	for _, path := range differences(now, from) {
		isFolder := func(p picture) bool { return strings.HasPrefix(p[path], "d") }
		if now[path] != to[path] && !isFolder(now) && (now[path] != "" || isFolder(from) == isFolder(to)) && !strings.Contains(path, tempPrefix) {
			w.Fatalf("%s is %.30q, which is neither %.30q nor %.30q", path, now[path], from[path], to[path])
		}
	}
}

// wreck returns the workspace before and after havoc, and the ID of that.
func (w *world) wreck(random *rand.Rand, files int) (before, after picture, id string) {
	w.fill(random, files, 20_000)
	before = w.start().picture()
	id = *w.run(havoc).ID
	w.stop()
	w.sh(`for f in d3/*; do echo later >> $f; done`)
	return before, w.picture(), id
}

func TestAnUndoThatIsKilledCanBeFinishedAndUndone(t *testing.T) {
	var usual time.Duration
	cutShort := 0
	for seed := uint64(0); seed < rounds(6, 60) || cutShort < 3 && seed < 200; seed++ {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 1))
		before, after, id := w.wreck(random, 120)
		if lived := w.kill("undo "+id, random, usual); usual == 0 {
			usual = lived
		}
		w.expectWhole(after, before)
		all, _ := w.store().List()
		r := Request{ID: id, Force: true}
		if all[0].Unfinished {
			if cutShort++; seed%2 == 0 {
				r = Request{}
			}
		}
		if u := w.undo(r); len(u.Left) > 0 {
			t.Fatalf("seed %d: the second run left %q", seed, u.Left)
		}
		w.expectPicture(before, fmt.Sprint("seed ", seed))
		w.undo(Request{})
		w.expectPicture(after, fmt.Sprint("after the undo of the undo, seed ", seed))
	}
	if cutShort < 3 {
		t.Fatalf("only %d kills fell inside an undo", cutShort)
	}
}

func TestAStoreOutlastsAHelperThatIsKilledWhileItSaves(t *testing.T) {
	var usual time.Duration
	for seed := range rounds(6, 60) {
		w, random := newWorld(t), rand.New(rand.NewPCG(seed, 2))
		w.Limit = 4 << 20
		w.fill(random, 150, 20_000)
		if lived := w.kill("save", random, usual); usual == 0 {
			usual = lived
		} else {
			w.kill("save", random, usual/4)
		}
		// All that the table names is there, and is right.
		s := storeOf(w.Home, w.Root, w.Limit)
		s.refresh()
		for _, r := range s.readNeeds(false).rows {
			if err := s.fetch(&State{sum: r.sum, size: r.size}, io.Discard); err != nil && s.has(r.sum) {
				t.Fatalf("seed %d: %v", seed, err)
			}
		}
		before := w.start().picture()
		if c := w.run("rm -r ./*"); len(c.Unsaved) > 0 {
			t.Fatalf("seed %d: %q were not saved", seed, c.Unsaved)
		}
		w.undo(Request{})
		w.expectPicture(before, fmt.Sprint("seed ", seed))
	}
}

// A fillingStore fails as a full disk does, from one of its calls on.
type fillingStore struct {
	Store
	calls int
}

func (s *fillingStore) isFull() bool {
	s.calls--
	return s.calls < 0
}

func (s *fillingStore) write(c *Change) error {
	if s.isFull() {
		return syscall.ENOSPC
	}
	return s.Store.write(c)
}

func (s *fillingStore) keep(state *State, from io.Reader) error {
	if s.isFull() {
		return errDiskFull
	}
	return s.Store.keep(state, from)
}

func (s *fillingStore) fetch(state *State, to io.Writer) error {
	if s.isFull() {
		_, _ = to.Write([]byte("a part"))
		return syscall.ENOSPC
	}
	return s.Store.fetch(state, to)
}

func TestAnUndoStopsAtAFullDiskWhereverThatIs(t *testing.T) {
	for calls := 0; ; calls++ {
		w := newWorld(t)
		before, after, id := w.wreck(rand.New(rand.NewPCG(3, 3)), 10)
		_, err := Undo(&fillingStore{w.store(), calls}, w.Root, Request{ID: id, Force: true})
		if err == nil && calls > 5 {
			return
		} else if !errors.Is(err, errDiskFull) && !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("at call %d: %v", calls, err)
		}
		w.expectWhole(after, before)
		if all, _ := w.store().List(); calls%2 == 1 { // What was done of it can be taken back instead.
			w.undo(Request{ID: all[0].ID})
			w.expectPicture(after, fmt.Sprint("taken back at call ", calls))
		}
		w.undo(Request{ID: id, Force: true})
		w.expectPicture(before, fmt.Sprint("at call ", calls))
	}
}

// A racingStore lets someone else edit the workspace at one point of an undo: when it writes its record, which is after the
// plan, or when it syncs, which is after the saving.
type racingStore struct {
	Store
	atWrite, atSync func()
}

func (s racingStore) write(c *Change) error {
	if c.Unfinished {
		s.atWrite()
	}
	return s.Store.write(c)
}

func (s racingStore) sync() error {
	s.atSync()
	return s.Store.sync()
}

func TestWhatIsEditedDuringAnUndoIsKept(t *testing.T) {
	const edits = "for f in edited deleted created moded; do echo theirs > $f; done; rmdir shut; ln -s edited shut"
	for _, early := range []bool{true, false} {
		w := newWorld(t)
		w.sh("echo one | tee edited deleted moded other; mkdir shut")
		w.start().run("echo two | tee edited created other; rm deleted; chmod 700 moded; chmod 500 shut")
		w.sh("echo unsaved > edited")
		var want picture
		store := racingStore{w.store(), func() {}, func() {
			w.sh(edits)
			want = w.picture()
		}}
		if early {
			store.atWrite, store.atSync = store.atSync, store.atWrite
		}
		u, err := Undo(store, w.Root, Request{Force: true})
		w.must(err)
		want["other"] = strings.Replace(want["other"], "two", "one", 1)
		if w.expectPicture(want, "after the undo"); len(u.Left) != 5 {
			t.Errorf("it left %q", u.Left)
		}
	}
}

func TestWhatAnUndoRemovedInVainCanBeBroughtBack(t *testing.T) {
	w := newWorld(t)
	w.sh("echo one > a")
	w.start().run("rm a; mkdir a")
	after := w.picture()
	w.sh(`for f in "$STORE"/v1/*/data/*; do echo bad > $f; done`)
	if u := w.undo(Request{}); len(u.Left) != 1 {
		t.Fatal(u.Left)
	}
	w.undo(Request{})
	w.expectPicture(after, "after the undo of the undo")
	if _, err := Undo(newWorld(t).start().store(), w.Root, Request{}); err == nil {
		t.Error("a workspace without changes has something to undo")
	}
}
