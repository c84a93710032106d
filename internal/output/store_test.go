package output

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"shellhelper/internal/outcome"
)

func files(store *Store) (names []string, size int64) {
	store.disk.Flush(time.Minute)
	entries, _ := os.ReadDir(store.folder.Dir())
	for _, entry := range entries {
		names, size = append(names, store.folder.Dir()+"/"+entry.Name()), size+must(entry.Info()).Size()
	}
	return names, size
}

func TestFilesArePrivateAndGoWithTheStore(t *testing.T) {
	store := newStore(t, 100)
	p := newPipe(t, 4, store)
	p.print("fits").Take()
	if _, err := os.Stat(store.folder.Dir()); err == nil {
		t.Error("the folder was made with nothing to save")
	}
	name := p.print("too long").Take().File
	if dir, file := must(os.Stat(store.folder.Dir())).Mode().Perm(), must(os.Stat(name)).Mode(); dir != 0o700 || file != 0o600 {
		t.Errorf("the modes are %v and %v", dir, file)
	}
	store.folder.Close()
	if left := must(os.ReadDir(os.TempDir())); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestOldestFilesMakeRoom(t *testing.T) {
	for name, c := range map[string]struct{ perFile, kept int }{"bytes": {10, totalFactor}, "files": {1 << 20, maxFiles}} {
		store := newStore(t, int64(c.perFile))
		p := newPipe(t, 4, store)
		var made []string
		for range c.kept + 5 {
			made = append(made, p.print("0123456789").Take().File)
		}
		if got, _ := files(store); !slices.Equal(got, slices.Sorted(slices.Values(made[5:]))) {
			t.Errorf("at the cap on %s, %d files are left, want the newest %d", name, len(got), c.kept)
		}
	}
}

func TestFilesInUseMakeRoomToo(t *testing.T) {
	store := newStore(t, 10)
	busy := newPipe(t, 2, store).print("01234")
	var unread []*pipe
	for range totalFactor - 1 {
		unread = append(unread, newPipe(t, 2, store).print("0123456789"))
	}
	busy.print("56789")
	late := newPipe(t, 2, store).print("012").Take()
	if _, size := files(store); size > 10*totalFactor || string(must(os.ReadFile(late.File))) != "012" {
		t.Errorf("%d bytes are on disk, and the latecomer kept %+v", size, late)
	}
	if k := unread[0].Take(); ends(k) != (outcome.Stream{Head: "0", Tail: "9", Bytes: 10, Dropped: 8, FileLost: true}) {
		t.Errorf("the file that went gives %+v", k)
	}
	for _, p := range append(unread[1:], busy) {
		if k := p.Take(); string(must(os.ReadFile(k.File))) != "0123456789" {
			t.Errorf("got %+v", k)
		}
	}
}

func TestStalledDiskEndsTheFileAndNothingElse(t *testing.T) {
	store, thaw := newStore(t, 1<<30), make(chan struct{})
	early, flood := newPipe(t, 4, store).print("01234"), newPipe(t, 4, store)
	store.later(0, func() { <-thaw })
	flood.print(strings.Repeat("x", 32<<20))
	seen, _ := early.print("56789").peekAll(0, 3)
	if k := flood.Take(); ends(k) != (outcome.Stream{Head: "xx", Tail: "xx", Bytes: 32 << 20, Dropped: 32<<20 - 4, FileLost: true}) {
		t.Errorf("got %+v", k)
	}
	if _, err := store.folder.Create("state-*"); err == nil || !strings.HasSuffix(seen, "89") || store.disk.Size() > 1<<20 {
		t.Errorf("Create gives %v, Peek gives %q, and %d bytes wait", err, seen, store.disk.Size())
	}
	close(thaw)
	store.disk.Flush(time.Minute)
	if k := early.print("after").Take(); k.FileBytes != 5 || string(must(os.ReadFile(k.File))) != "01234" {
		t.Errorf("once the disk is back, got %+v", k)
	}
}

func TestLostFileCostsNothingElse(t *testing.T) {
	for name, mishap := range map[string]func(*pipe, *Store){
		"it cannot be created": func(p *pipe, store *Store) {
			_ = os.WriteFile(store.folder.Dir(), nil, 0o600)
			p.print("01234")
			store.folder.Close()
		},
		"a write fails": func(p *pipe, store *Store) {
			sp := p.print("01234").buffer.spill
			store.later(0, func() { _ = sp.file.Close() })
		},
		"the command removes it": func(p *pipe, store *Store) { p.print("01234"); store.folder.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t, 100)
			p := newPipe(t, 4, store)
			mishap(p, store)
			seen, _ := p.print("56789").peekAll(0, 3)
			if k := p.Take(); ends(k) != (outcome.Stream{Head: "01", Tail: "89", Bytes: 10, Dropped: 6, FileLost: true}) {
				t.Errorf("got %+v", k)
			}
			if left, _ := files(store); left != nil || store.used != 0 || !strings.HasSuffix(seen, "89") {
				t.Errorf("%v is left, %d bytes count as used, and Peek gave %q", left, store.used, seen)
			}
			if k := p.print("01234").Take(); k.FileBytes != 5 {
				t.Errorf("the next stretch gives %+v", k)
			}
		})
	}
}

func TestOnlyAStreamThatTheTextMayCutIsCopied(t *testing.T) {
	p, text := newPipe(t, 2*outcome.ShownWhole, newStore(t, 1<<20)), strings.Repeat("x", outcome.ShownWhole)
	for _, output := range []string{text, text + text + "x"} {
		if k := p.WithCopy(p.print(output).Take()); k.Copy != "" {
			t.Errorf("%d bytes were copied", len(output))
		}
	}
	if k := p.WithCopy(p.print(text + "y").Take()); k.File != "" || k.FileBytes != k.Bytes || string(must(os.ReadFile(k.Copy))) != text+"y" {
		t.Errorf("got %.100v", k)
	}
}
