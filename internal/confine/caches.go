package confine

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"shellhelper/internal/platform"
	"shellhelper/internal/scratch"
)

// The bounds on the caches of all of a user's projects together. Those in use stay, whatever their size.
const (
	maxCacheBytes = 10 << 30
	maxCacheAge   = 30 * 24 * time.Hour
	maxProjects   = 100
	trimEvery     = time.Hour
)

// The entries of a project's folder. Commands can write only to the first.
const (
	filesName = "files"
	usedName  = "used" // each helper that uses the folder holds a lock on this, and its time is that of the last use
	sizeName  = "size" // the bytes in the folder, as last measured
)

// caches are the folder in which tools keep their caches for one project. A command could leave code there,
// so it serves no other project, and nothing outside the sandbox.
type caches struct {
	dir     string
	project string                  // the folder that holds dir, or "" if the caches last only as long as the helper
	used    atomic.Pointer[os.File] // locked
	offline bool
	trimmed time.Time
	seen    *stamps // what the links to the user's own caches depend on
}

func openCaches(p Policy) *caches {
	c := &caches{dir: p.Private + "/cache", offline: p.Network != "all"}
	base, err := os.UserCacheDir()
	if err != nil {
		return c
	}
	project := filepath.Join(platform.Resolve(base), "shellhelper", "sandbox", projectName(p))
	if recordedSize(project) > maxCacheBytes {
		discard(project)
	}
	if used := claim(project); used != nil {
		c.used.Store(used)
		c.project, c.dir = project, filepath.Join(project, filesName)
	}
	return c
}

// projectName is the same for all sandboxes whose commands can change the same files, and so gain nothing from a cache.
func projectName(p Policy) string {
	own := slices.DeleteFunc(slices.Clone(p.Writable), isTemporary)
	slices.Sort(own)
	if len(own) == 0 {
		own = slices.Concat([]string{"", platform.Resolve(p.Workspace)}, p.Writable)
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(own, "\x00"))))
}

// claim makes a project's folder, and keeps it from being discarded until the file is closed. It returns nil if it cannot.
func claim(project string) *os.File {
	for range 3 { // Another helper may be discarding it.
		_ = os.MkdirAll(project, 0o700)
		used, err := os.OpenFile(filepath.Join(project, usedName), os.O_RDWR|os.O_CREATE, 0o600)
		if err == nil && lock(used, false) && isInPlace(used) {
			return used
		}
		_ = used.Close()
	}
	return nil
}

func isInPlace(file *os.File) bool {
	opened, _ := file.Stat()
	named, _ := os.Stat(file.Name())
	return os.SameFile(opened, named)
}

// refresh makes the folder again if it was removed, links what the user's caches have gained, and starts a trim when one is due.
func (c *caches) refresh() {
	if !c.seen.hold() && platform.Resolve(c.dir) == c.dir {
		if c.project != "" && !isInPlace(c.used.Load()) {
			if used := claim(c.project); used != nil {
				_ = c.used.Swap(used).Close()
			}
		}
		_ = os.MkdirAll(c.dir, 0o700)
		c.seen = linkOwnCaches(c.dir, c.offline)
	}
	if c.project != "" && time.Since(c.trimmed) > trimEvery {
		c.trimmed = time.Now()
		_ = os.Chtimes(filepath.Join(c.project, usedName), c.trimmed, c.trimmed)
		go trim(filepath.Dir(c.project), maxCacheBytes)
	}
}

// trim removes the projects that are too old, and those that have gone longest unused until the rest fit in limit.
func trim(root string, limit int64) {
	entries, _ := os.ReadDir(root)
	used := map[string]time.Time{}
	for _, entry := range entries {
		if project := filepath.Join(root, entry.Name()); filepath.Ext(project) != discarded {
			used[project] = modified(filepath.Join(project, usedName))
		}
	}
	var total int64
	for i, project := range slices.SortedFunc(maps.Keys(used), func(a, b string) int { return used[b].Compare(used[a]) }) {
		size := measure(project)
		if total+size <= limit && i < maxProjects && time.Since(used[project]) < maxCacheAge || !discard(project) {
			total += size
		}
	}
	for _, name := range glob(root, []string{"*" + discarded}) {
		_ = scratch.RemoveFolder(filepath.Join(root, name))
	}
}

func modified(path string) time.Time {
	if info, err := os.Stat(path); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}

// measure walks a project's folder only if it can have grown, and at most once between two trims.
func measure(project string) (size int64) {
	record := filepath.Join(project, sizeName)
	// A helper marks its use once between two trims, so the folder may have grown for that long after the mark.
	if at := modified(record); time.Since(at) < trimEvery || at.After(modified(filepath.Join(project, usedName)).Add(2*trimEvery)) {
		return recordedSize(project)
	}
	_ = filepath.WalkDir(filepath.Join(project, filesName), func(path string, _ fs.DirEntry, _ error) error {
		if info, err := os.Lstat(path); err == nil {
			size += info.Size()
		}
		return nil
	})
	_ = os.WriteFile(record, []byte(strconv.FormatInt(size, 10)), 0o600)
	return size
}

func recordedSize(project string) int64 {
	size, _ := strconv.ParseInt(readSmall(filepath.Join(project, sizeName)), 10, 64)
	return size
}

const discarded = ".old"

// discard renames a project's folder for a trim to remove, so that no tool ever meets half a cache.
// It reports false if a helper is using it.
func discard(project string) bool {
	used, _ := os.OpenFile(filepath.Join(project, usedName), os.O_RDWR|os.O_CREATE, 0o600)
	defer used.Close()
	return lock(used, true) && isInPlace(used) && os.Rename(project, project+"-"+rand.Text()[:8]+discarded) == nil
}
