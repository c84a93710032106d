//go:build unix

package changes

import (
	"strings"
	"testing"
)

const someCommits = `for n in 1 2 3; do mkdir -p src; echo $n > src/a; echo $n > src/file$n; git add .; git commit -qm $n; done`

func TestARefreshOfTheIndexIsNoChange(t *testing.T) {
	for _, setUp := range []string{
		"git init -q", "git init -q --object-format=sha256", "git init -q; git config index.version 4; git config core.untrackedCache true",
	} {
		w := newWorld(t)
		w.sh(setUp + ";" + someCommits + "; touch new; git add -N new")
		w.start()
		index := w.sh("cksum .git/index")
		if c := w.run("touch -t 202001010000 src/*; git status"); c.ID != nil || w.sh("cksum .git/index") == index {
			t.Errorf("after %s: %+v", setUp, c)
		}
		c := w.run("git update-index --chmod=+x src/a")
		if w.expect(c, nothingChanged); c.ID == nil {
			t.Errorf("after %s, what was staged is no change", setUp)
		}
		w.sh("touch -t 202101010000 src/*; git status")
		if u := w.undo(Request{}); len(u.Left) > 0 || w.sh("git diff --cached --name-only") != "" {
			t.Errorf("after %s: %q", setUp, u.Left)
		}
	}
}

func TestNoIndexUpsetsItsParser(t *testing.T) {
	w := newWorld(t)
	index := w.sh("git init -q;" + someCommits + "; cat .git/index")
	whole := sumIndex([]byte(index), 20)
	for i := range index {
		if sumIndex([]byte(index[:i]), 20) == whole && i < 12+4*64 {
			t.Errorf("the first %d bytes are taken for the whole", i)
		}
		sumIndex([]byte(index[:i]+"\xff"+index[i+1:]), 20)
	}
}

func TestUndoLeavesARepositorySound(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q;" + someCommits + "; echo work > src/a; echo loose > loose")
	w.start()
	const describe = "git status --short; git log --oneline --all; git stash list; git fsck --no-dangling"
	before := w.sh(describe)
	for _, slip := range []string{"git stash -u", "git gc -q --prune=now", "git commit -qam 4", "git checkout -qb other HEAD~0", "touch .git/index.lock; rm -rf .git/refs"} {
		w.run(slip)
		if u := w.undo(Request{}); len(u.Left) > 0 || w.sh(describe) != before {
			t.Fatalf("after %s, it left %q:\n%s", slip, u.Left, w.sh(describe))
		}
	}

	// A later commit needs the objects of the one that is undone.
	id := *w.run("git add .; git commit -qm 4").ID
	w.sh("echo 5 > five; git add five; git commit -qm 5")
	w.undo(Request{ID: id})
	w.sh("git fsck --no-dangling; touch .git/index.lock")
	w.run("rm .git/index.lock; git tag v1")
	w.undo(Request{})
	w.sh("test ! -e .git/index.lock")
}

func TestARepositoryGoesBackWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q;" + someCommits)
	before := w.start().sh("git branch -v; git status")
	first := w.run("git checkout -qb other; git tag v1")
	w.run("git tag v2; git checkout -q -")
	w.undo(Request{})
	later := w.run("git checkout -q -; git branch -D other")
	after := w.picture()
	u := w.undo(Request{ID: *first.ID})
	if w.expectPicture(after, "after an undo that cannot be whole"); len(u.Later) != 1 || u.Later[0].ID != *later.ID || !later.Summary.CanRestore {
		t.Fatalf("%+v", u)
	}
	w.undo(Request{ID: *later.ID})
	if w.undo(Request{ID: *first.ID}); w.sh("git branch -v; git status") != before {
		t.Fatal("the two undos have not brought it back")
	}
}

func TestANewRepositoryGoesWholeOrNotAtAll(t *testing.T) {
	w := newWorld(t).start()
	c := w.run("git init -q sub; cd sub;" + someCommits)
	w.expect(c, "deleted [] modified [] created [sub/.git sub/src/a sub/src/file1 sub/src/file2 sub/src/file3] unsaved []")
	w.undo(Request{})
	w.expectPicture(picture{}, "after the undo")
	w.undo(Request{})
	w.sh("cd sub; git commit -q --allow-empty -m later")
	if u := w.undo(Request{ID: *c.ID}); strings.Join(u.Left, "") != "sub/.git: "+errMoved.Error() {
		t.Fatal(u.Left)
	}
	w.sh("cd sub; git fsck; git checkout .; test -f src/a")
}
