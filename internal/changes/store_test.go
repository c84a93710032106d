//go:build unix

package changes

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
)

func noise(name string, kib int) string {
	return fmt.Sprintf("head -c %d /dev/urandom > %s\n", kib<<10, name)
}

// beside returns another workspace with the same store.
func (w *world) beside() *world {
	other := newWorld(w.T)
	other.Home, other.Limit = w.Home, w.Limit
	return other
}

func (w *world) expectWithinLimit() {
	if w.Helper(); sizeUnder(w.Home) > w.Limit {
		w.Fatalf("the store has %d bytes", sizeUnder(w.Home))
	}
}

func TestTheOldestGoFirst(t *testing.T) {
	w := newWorld(t)
	w.Limit = 1 << 20
	closed := w.beside()
	closed.sh(noise("a", 50))
	closed.start().run("rm a")
	closed.stop()
	w.sh(noise("steady", 20) + noise("a", 50))
	w.start()
	var ids []string
	var pictures []picture
	for range 40 {
		pictures = append(pictures, w.picture())
		c := w.run(noise("a", 50))
		w.expect(c, "deleted [] modified [a] created [] unsaved []")
		w.expectWithinLimit()
		ids = append(ids, *c.ID)
	}
	if _, err := OpenStore(w.Home, closed.Root); err == nil {
		t.Error("the older workspace is still there")
	}
	if _, err := w.store().Load(ids[0]); err == nil {
		t.Error("the oldest change is still there")
	}
	for i := 39; i > 30; i-- {
		w.undo(Request{ID: ids[i]})
		w.expectPicture(pictures[i], fmt.Sprint("after the undo of change ", i))
	}
	w.expect(w.run("rm steady"), "deleted [steady] modified [] created [] unsaved []")
}

func TestALargeFileIsSafeFromDeletion(t *testing.T) {
	w := newWorld(t)
	w.Limit = 1 << 20
	w.sh(noise("large", 800) + noise("huge", 1100) + noise("small", 1))
	before := w.start().picture()
	if sizeUnder(w.Home) > 100<<10 {
		t.Fatal("it was copied before there was a need")
	}
	w.expect(w.run("chmod 600 large huge"), "deleted [] modified [huge large] created [] unsaved []")
	w.undo(Request{})
	w.expect(w.run("rm large huge small"), "deleted [huge large small] modified [] created [] unsaved [huge]")
	w.expectWithinLimit()
	if u := w.undo(Request{}); strings.Join(u.Left, "") != "huge: "+errNotSaved.Error() {
		t.Fatal(u.Left)
	}
	delete(before, "huge")
	w.expectPicture(before, "after the undo")

	w.sh(noise("large", 800))
	w.expect(w.run("echo more >> large"), "deleted [] modified [large] created [] unsaved [large]")
	if w.run("rm large"); len(w.tracker.saver.held) > 0 {
		t.Error("a file that is gone is still open")
	}
}

func TestWhatCannotBeSavedIsNotRemoved(t *testing.T) {
	w := newWorld(t)
	w.Limit = 1 << 20
	w.start().run("mkdir d; " + noise("d/huge", 1100) + "touch d/small")
	u := w.undo(Request{Force: true})
	if w.sh("test -s d/huge; test ! -e d/small"); len(u.Left) != 1 || !strings.HasSuffix(u.Left[0], errOverLimit.Error()) {
		t.Fatal(u.Left)
	}
}

func TestAFullStoreKeepsTheLastChange(t *testing.T) {
	w := newWorld(t)
	w.Limit = 1 << 20
	const rewrite = "for i in $(seq 14); do head -c 51200 /dev/urandom > f$i; done"
	w.sh(rewrite)
	before := w.start().picture()
	id := *w.run(rewrite).ID
	w.expectWithinLimit()
	w.sh("rm f*")
	w.undo(Request{ID: id, Force: true})
	w.expectPicture(before, "after the undo")
}

func TestNothingIsKeptForOverAWeek(t *testing.T) {
	w := newWorld(t)
	idle := w.beside()
	idle.sh("echo IDLE > a")
	idle.start().stop()
	w.sh("echo OLD > a; echo STEADY > b")
	w.start().run("rm a")
	w.stop()
	w.sh(`touch "$(echo "$STORE"/v1/*/changes | cut -d' ' -f1)/partial-1"; find "$STORE" -exec touch -t 202001010000 {} +`)
	w.start().tracker.ending.Wait()
	w.sh(`if grep -rqE 'OLD|IDLE' "$STORE"; then exit 1; fi; grep -rq STEADY "$STORE"; test -z "$(find "$STORE" -name 'partial-*')"`)
	if all, _ := w.store().List(); len(all) > 0 {
		t.Fatal(all)
	}
}

func TestHelpersShareAStoreThatIsAlwaysFull(t *testing.T) {
	first := newWorld(t)
	first.Limit = 1 << 20
	var all sync.WaitGroup
	for i, w := range []*world{first, first.beside(), first.beside()} {
		all.Go(func() {
			random := rand.New(rand.NewPCG(uint64(i), 0))
			w.fill(random, 5, 30_000)
			w.start()
			for range rounds(15, 100) {
				before := w.picture()
				c := w.during(func() { w.fill(random, 5, 30_000) })
				u, err := Undo(w.store(), w.Root, Request{ID: *c.ID})
				if left := differences(before, w.picture()); err != nil || len(left) != len(u.Left) || len(c.Unsaved) == 0 && len(left) > 0 {
					t.Errorf("%v; %q were not saved, and it left %q", err, c.Unsaved, u.Left)
				}
			}
		})
	}
	all.Wait()
}

func TestADamagedStoreHarmsNoFile(t *testing.T) {
	const record = `"$(echo "$STORE"/v1/*/changes/*)"`
	for damage, want := range map[string]string{
		`for f in "$STORE"/v1/*/data/*; do echo bad > $f; done`:               errDamaged.Error(),
		`sed '$d' ` + record + ` > ../r; mv ../r ` + record:                   "not as they were written",
		`sed 's|^"a"|"../a"|' ` + record + ` > ../r; mv ../r ` + record:       "not as they were written",
		`sed '2s|f 1a4|f|' ` + record + ` > ../r; mv ../r ` + record:          "is no state",
		`sed '1s|"id":"|"id":"../|' ` + record + ` > ../r; mv ../r ` + record: "is no ID",
	} {
		w := newWorld(t)
		w.sh("echo one > a; chmod 644 a")
		id := *w.start().run("echo two > a").ID
		w.stop()
		w.sh(damage)
		after := w.picture()
		if u, err := Undo(w.store(), w.Root, Request{ID: id}); !strings.Contains(fmt.Sprint(u.Left, err), want) {
			t.Errorf("after %s: %v, %v", damage, u.Left, err)
		}
		w.expectPicture(after, damage)
	}
}

func TestAStoreBehindASocket(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("only Linux has a sandbox")
	}
	w := newWorld(t)
	w.Limit = 1 << 20
	w.sh("echo one > a; mkdir d; touch d/empty")
	before := w.start().picture()
	id := *w.run("echo two > a; rm -r d; " + noise("huge", 1100)).ID
	w.sh("echo three > a; mkdir ../store/sockets; touch -t 202001010000 ../store/sockets/stale")
	after := w.picture()
	server := NewServer(w.Home, func(key string) *Tracker { return map[string]*Tracker{"key": w.tracker}[key] })
	server.Listen()
	store := DialStore(server.Socket, "key")
	if u, err := Undo(store, w.Root, Request{Force: true}); err != nil || len(u.Left) != 1 || !strings.HasSuffix(u.Left[0], errOverLimit.Error()) {
		t.Fatal(u.Left, err)
	}
	before["huge"] = after["huge"]
	w.expectPicture(before, "after the undo")
	_, err := Undo(store, w.Root, Request{})
	w.must(err)
	w.expectPicture(after, "after the undo of the undo")

	c, err := store.Load(id)
	w.must(err)
	if c.Undoes = id; store.write(c) == nil {
		t.Error("a command could replace the record of a change")
	}
	if err := store.fetch(&State{sum: Sum{1}}, io.Discard); !errors.Is(err, errNotSaved) {
		t.Error(err)
	}
	if _, err := DialStore(server.Socket, "other").List(); err == nil {
		t.Error("another key opens the store")
	}
	server.Close()
	if _, err := store.List(); !errors.Is(err, errNoHelper) {
		t.Error(err)
	}
	w.sh(`test -z "$(ls ../store/sockets)"`)
}
