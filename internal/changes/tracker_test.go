//go:build unix

package changes

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"shellhelper/internal/outcome"
)

const nothingChanged = "deleted [] modified [] created [] unsaved []"

// bothWays runs test with events, where the system has them, and with walks.
func bothWays(t *testing.T, test func(*world)) {
	for name, walks := range map[string]bool{"events": false, "walks": true} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.useWalks(walks)
			test(w)
		})
	}
}

func TestOnlyContentAndModeCount(t *testing.T) {
	bothWays(t, func(w *world) {
		w.sh("echo one > a; echo two > b; ln -s a link; mkfifo pipe")
		w.start()
		if c := w.run("touch a; cp b c; mv c b; ln -sf a link; echo x > gone; rm gone"); c.ID != nil {
			w.Fatalf("%+v", c)
		}
		w.expect(w.run("cp -p a old; echo uno > a; touch -r old a; rm old"), "deleted [] modified [a] created [] unsaved []")
		w.expect(w.run("chmod 600 b; ln -sf b link; rm pipe"), "deleted [pipe] modified [b link] created [] unsaved [pipe]")
		if u := w.undo(Request{}); strings.Join(u.Left, "") != "pipe: "+errSpecial.Error() {
			w.Fatal(u.Left)
		}
	})
}

func TestAFileWithTwoNamesChangesUnderBoth(t *testing.T) {
	bothWays(t, func(w *world) {
		w.sh("mkdir d; echo one > a; echo two > b; ln b ../outside")
		w.start()
		w.expect(w.run("ln a d/twin; echo more >> d/twin"), "deleted [] modified [a] created [d/twin] unsaved []")
		w.expect(w.run("echo more >> ../outside"), "deleted [] modified [b] created [] unsaved []")
	})
}

func TestMoreEventsThanTheQueueHolds(t *testing.T) {
	w := newWorld(t).start()
	w.expect(w.during(func() {
		a, _ := os.Create(w.Root + "/a")
		b, _ := os.Create(w.Root + "/b")
		for range 10_000 {
			_, _ = a.WriteString("a")
			_, _ = b.WriteString("b")
		}
		_, _, _ = a.Close(), b.Close(), os.Mkdir(w.Root+"/late", 0o755)
	}), "deleted [] modified [] created [a b late] unsaved []")
	w.expect(w.run("touch late/c"), "deleted [] modified [] created [late/c] unsaved []")
}

func TestTheWorkspaceItselfCanGoAndComeBack(t *testing.T) {
	bothWays(t, func(w *world) {
		w.sh("mkdir d; echo one > d/a")
		before := w.start().picture()
		w.expect(w.run(`rm -r "$PWD"`), "deleted [d/a] modified [] created [] unsaved []")
		w.undo(Request{})
		w.expectPicture(before, "after the undo")
		w.expect(w.run("echo two > d/a"), "deleted [] modified [d/a] created [] unsaved []")
	})
}

func TestFoldersThatAToolRebuilds(t *testing.T) {
	bothWays(t, func(w *world) {
		w.sh("mkdir -p node_modules/x env later src; echo REBUILT | tee node_modules/x/i.js env/pyvenv.cfg; echo code > src/a")
		w.start()
		c := w.run("echo REBUILT > later/CACHEDIR.TAG; rm node_modules/x/i.js; mkdir src/__pycache__")
		if c.ID != nil || strings.Join(c.Summary.Unwatched, " ") != "env later node_modules" {
			w.Fatalf("%+v", c)
		}
		w.expect(w.run("touch src/pyvenv.cfg"), "deleted [] modified [] created [src/pyvenv.cfg] unsaved []")
		w.start()
		w.expect(w.run("rm -r env src node_modules; ln -s later node_modules"),
			"deleted [env src/__pycache__ src/a src/pyvenv.cfg] modified [node_modules] created [] unsaved [env node_modules src/__pycache__]")
		if u := w.undo(Request{}); len(u.Left) > 0 || len(u.Rebuilt) != 3 {
			w.Fatalf("%+v", u)
		}
		w.sh(`test "$(ls | xargs)" = "later src"; grep -q code src/a; if grep -rq REBUILT "$STORE"; then exit 1; fi`)
	})
}

func TestHiddenPathsAndOurOwnFilesStayOut(t *testing.T) {
	bothWays(t, func(w *world) {
		w.Setenv("TMPDIR", w.Root)
		w.Home, w.Hidden, w.Own = w.Root+"/cache", []string{w.Root + "/keys", w.Root + "/.env"}, []string{w.Root + "/log", ""}
		w.sh("mkdir keys shellhelper-ABCDEFGHIJKL; ln -s real .env; echo MADEUP | tee keys/a real log")
		w.start()
		c := w.run("echo MADEUP | tee -a keys/b real log shellhelper-ABCDEFGHIJKL/out; rm keys/a; echo x > a")
		w.expect(c, "deleted [] modified [] created [a] unsaved []")
		if strings.Join(c.Summary.Unwatched, " ") != ".env keys real" {
			w.Fatal(c.Summary.Unwatched)
		}
		w.stop()
		w.sh(`if grep -rqE 'MADEUP|keys' "$STORE"; then exit 1; fi`)
	})
}

func TestWhereTrackingTurnsItselfOff(t *testing.T) {
	for want, prepare := range map[outcome.Untracked]func(*world){
		outcome.InHome:       func(w *world) { w.Setenv("HOME", w.Root) },
		outcome.InRoot:       func(w *world) { w.Root = "/" },
		outcome.InHidden:     func(w *world) { w.Hidden = []string{filepath.Dir(w.Root)} },
		outcome.TooManyFiles: func(w *world) { w.maxCount, _ = 2, w.sh("touch a b c d") },
		outcome.Unreadable:   func(w *world) { w.Root = "." },
	} {
		t.Run("", func(t *testing.T) {
			w := newWorld(t)
			prepare(w)
			if c := w.start().during(func() {}); c.Unknown != want || !timeOf(w.Home).IsZero() {
				t.Errorf("got %+v, want %v and no store", c, want)
			}
		})
	}
	w := newWorld(t)
	w.maxCount = 2
	w.expect(w.start().run("touch a b"), "deleted [] modified [] created [a b] unsaved []")
	if c := w.run("touch c"); c.Unknown != outcome.TooManyFiles {
		t.Errorf("%+v", c)
	}
}

func TestASlowDiskCostsOnlyTheReport(t *testing.T) {
	w := newWorld(t)
	w.sh("echo one > a")
	w.start()
	defer func(a, b, c time.Duration) { saveTime, beginTime, spanTime = a, b, c }(saveTime, beginTime, spanTime)
	saveTime, beginTime, spanTime = 0, 0, 0
	w.tracker.turn.Lock() // So it is while a look hangs.
	span := w.tracker.Begin("", "rm a")
	w.sh("rm a")
	if c := span.End(); c.Unknown != outcome.StillLooking {
		t.Errorf("%+v", c)
	}
	w.tracker.isReady.Store(false)
	if c := w.tracker.Begin("", "").End(); c.Unknown != outcome.StartedEarly {
		t.Errorf("%+v", c)
	}
	w.tracker.turn.Unlock()
	w.tracker.ending.Wait()
	w.undo(Request{})
	w.sh("grep -q one a")
}

func TestWhoGetsAChange(t *testing.T) {
	w := newWorld(t).start()
	job := w.tracker.Begin("", "job")
	job.Detach()
	w.sh("touch between")
	c := w.run("touch call")
	w.expect(c, "deleted [] modified [] created [call] unsaved []")
	w.expect(job.End(), "deleted [] modified [] created [between] unsaved []")
	if !c.Summary.Shared || w.run("touch alone").Summary.Shared {
		t.Error("only a call that ran beside the job shares its changes")
	}

	// Another helper works in a folder below.
	w.sh("mkdir below")
	other := &world{T: t, Options: w.Options}
	other.Root += "/below"
	defer other.start().stop()
	span := other.tracker.Begin("", "")
	during := w.run("touch a")
	span.End()
	if after, around := w.run("touch b"), w.during(func() { other.run("touch c") }); !during.Summary.Shared || after.Summary.Shared || !around.Summary.Shared {
		t.Errorf("shared: %v, %v, %v", during.Summary.Shared, after.Summary.Shared, around.Summary.Shared)
	}
}

func TestASecondStartCopiesNothing(t *testing.T) {
	w := newWorld(t)
	w.fill(rand.New(rand.NewPCG(1, 1)), 50, 1000)
	w.sh("touch -t 202001010000 */*")
	const contents = `cat "$STORE"/v1/*/data/* | cksum`
	before, stored := w.start().picture(), w.sh(contents)
	w.stop()
	w.tracker = Open(w.Options)
	w.tracker.turn.Lock()
	w.tracker.tree.top.each(func(_ *node, name string, s *State) {
		if s.is(file) && !s.sum.known() {
			t.Errorf("%s must be read again", name)
		}
	})
	w.tracker.turn.Unlock()
	w.run("rm -r ./*")
	w.undo(Request{})
	if w.expectPicture(before, "after the undo"); w.sh(contents) != stored {
		t.Error("the store has grown")
	}
}

func TestWithoutAStoreChangesAreStillReported(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"no limit": func(w *world) { w.Limit = 0 },
		"no cache": func(w *world) { w.Home = "" },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			prepare(w)
			w.sh("echo MADEUP | tee a b c")
			w.expect(w.start().run("rm a; touch b d; echo other > c"), "deleted [a] modified [c] created [d] unsaved [a c]")
			w.stop()
			w.sh(`if grep -rqs MADEUP "$STORE"; then exit 1; fi`)
		})
	}
}

func TestAStoreThatIsClearedIsFilledAgain(t *testing.T) {
	for _, clearing := range []string{`rm -r "$STORE"`, `rm "$STORE"/v1/*/table`, `rm "$STORE"/v1/*/data/*; printf x >> "$(echo "$STORE"/v1/*/table)"`} {
		w := newWorld(t)
		w.sh("echo one > a")
		w.start().sh(clearing)
		w.expect(w.run("rm a"), "deleted [a] modified [] created [] unsaved []")
		w.undo(Request{})
		w.sh("grep -q one a")
	}
}

func TestNamesAreGroupedByFolder(t *testing.T) {
	for names, want := range map[string]string{
		"a b/ c/d":                          "[{a 0} {b/ 0} {c/d 0}]",
		"a b c d e f":                       "[{a 0} {b 0} {c 0} {d 0} { 2}]",
		"s/a s/b s/c s/d s/e s/f":           "[{s/ 6}]",
		"s/a/1 s/a/2 s/b/1 s/b/2 s/b/3 s/c": "[{s/b/ 3} {s/a/1 0} {s/a/2 0} {s/c 0}]",
		"a/1 a/2 w/d/1 w/d/2 w/d/3 w/d/4":   "[{w/d/ 4} {a/1 0} {a/2 0}]",
		"a/ b c s/1 s/2 t/1 z/.git/":        "[{z/.git/ 0} {s/ 2} {b 0} {c 0} {t/1 0} {a/ 0}]",
		"w/.git/ w/1 w/2 w/3 w/4 w/5 w/6":   "[{w/.git/ 0} {w/ 6}]",
	} {
		if got := fmt.Sprint(groupLosses(strings.Fields(names))); got != want {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

// Only an ordinary user is kept out by these modes.
func TestFoldersThatCannotBeWrittenOrRead(t *testing.T) {
	bothWays(t, func(w *world) {
		w.sh("mkdir -p kept/deep shut; echo one | tee kept/deep/a shut/b c; chmod 555 kept/deep kept")
		before := w.start().picture()
		w.run("chmod -R u+w kept; rm -r kept; mkdir new; touch new/d; chmod 500 new")
		w.undo(Request{})
		w.expectPicture(before, "after the undo")
		w.expect(w.run("chmod 0 shut c"), "deleted [] modified [c shut] created [] unsaved []")
		w.undo(Request{})
		w.expectPicture(before, "after the undo of chmod")
	})
}

func TestADatabaseIsNotGivenTheLogOfAnother(t *testing.T) {
	w := newWorld(t)
	w.sh("echo one > db")
	before := w.start().picture()
	id := *w.run("echo two > db").ID
	w.sh("echo log > db-wal")
	after := w.picture()
	w.undo(Request{ID: id})
	w.expectPicture(after, "after an undo that cannot be whole")
	w.undo(Request{ID: id, Force: true, Paths: []string{"db"}})
	w.expectPicture(before, "after the forced undo")
}

func TestADiffNamesWhatItCannotShow(t *testing.T) {
	w := newWorld(t)
	w.Limit = 2 << 20
	w.sh("mkdir node_modules; seq 400000 > large")
	w.start().tracker.saver.stop() // So the new contents are only in the workspace.
	id := *w.run("rmdir node_modules; echo more >> large; mkfifo pipe; echo new > a; echo new too > b").ID
	w.sh("echo later > b")
	c, err := w.store().Load(id)
	w.must(err)
	var diff strings.Builder
	w.must(Diff(&diff, w.store(), w.Root, c))
	for _, want := range []string{"+++ b/a\n@@ -0,0 +1 @@\n+new\n", ", not saved\n", ", large -> ", "node_modules: a folder that a tool", "pipe: a pipe"} {
		if !strings.Contains(diff.String(), want) {
			t.Errorf("%q is not in:\n%s", want, &diff)
		}
	}
}
