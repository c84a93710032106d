package confine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// project makes the caches of one that was last used some time ago.
func project(t *testing.T, dir string, size int64, ago time.Duration) {
	t.Helper()
	used, then := claim(dir), time.Now().Add(-ago)
	defer used.Close()
	file := filepath.Join(dir, filesName, "f")
	for _, err := range []error{
		os.Mkdir(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600), os.Truncate(file, size), os.Chtimes(used.Name(), then, then),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestATrimRemovesWhatIsOldOrOverTheBound(t *testing.T) {
	const megabyte = 1 << 20
	root := t.TempDir()
	project(t, root+"/new", 4*megabyte, time.Minute)
	project(t, root+"/older", 4*megabyte, time.Hour)
	project(t, root+"/over", 4*megabyte, 2*time.Hour)
	project(t, root+"/small", 1, 3*time.Hour)
	project(t, root+"/stale", 1, maxCacheAge+time.Hour)
	project(t, root+"/used", 20*megabyte, 2*maxCacheAge)
	defer claim(root + "/used").Close()
	trim(root, 10*megabyte)
	if left, want := glob(root, []string{"*"}), []string{"new", "older", "small", "used"}; !slices.Equal(left, want) {
		t.Errorf("left %v, want %v", left, want)
	}
}

func TestATrimKeepsOnlyTheLatestProjects(t *testing.T) {
	root := t.TempDir()
	for i := range maxProjects + 2 {
		project(t, fmt.Sprintf("%s/%03d", root, i), 1, time.Duration(i)*time.Minute)
	}
	trim(root, maxCacheBytes)
	if left := glob(root, []string{"*"}); len(left) != maxProjects || left[maxProjects-1] != fmt.Sprintf("%03d", maxProjects-1) {
		t.Errorf("left %v", left)
	}
}

func TestAProjectThatIsOverTheBoundByItselfStartsEmpty(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	p := Policy{Writable: []string{"/project"}}
	first := openCaches(p)
	_ = first.used.Load().Close()
	project(t, first.project, maxCacheBytes+1, 0)
	measure(first.project)
	second := openCaches(p)
	defer second.used.Load().Close()
	if _, err := os.Stat(second.dir + "/f"); second.dir != first.dir || !os.IsNotExist(err) {
		t.Errorf("in %s after %s: %v", second.dir, first.dir, err)
	}
}

func TestCargosRegistryIsLentOnlyWithoutTheNetwork(t *testing.T) {
	theirs, ours := t.TempDir(), t.TempDir()
	t.Setenv("CARGO_HOME", theirs)
	const entry = "/registry/index/crates/.cache/it/oa/itoa"
	if err := os.MkdirAll(theirs+entry, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, offline := range []bool{false, true, false} {
		linkOwnCaches(ours, offline)
		if _, err := os.Stat(ours + "/cargo" + entry); (err == nil) != offline {
			t.Errorf("offline is %v: %v", offline, err)
		}
	}
}

func TestALinkThatACommandLeftLeadsNoLoanOutside(t *testing.T) {
	theirs, ours, outside := t.TempDir(), t.TempDir(), t.TempDir()
	t.Setenv("CARGO_HOME", theirs)
	if os.WriteFile(theirs+"/config.toml", nil, 0o600) != nil || os.Symlink(outside, ours+"/cargo") != nil {
		t.Fatal("cannot set up")
	}
	linkOwnCaches(ours, false)
	if made := glob(outside, []string{"*"}); len(made) > 0 {
		t.Errorf("made %v", made)
	}
}

func TestGoAsksTheUsersCacheAfterTheProxies(t *testing.T) {
	for list, want := range map[string]string{
		"a,direct": "a|own,direct", "a,b": "a,b|own", "a|off": "a|own,off", "off": "own,off", "direct": "direct",
	} {
		if got := withLastProxy(list, "own"); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
}
