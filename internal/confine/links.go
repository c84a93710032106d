package confine

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A loan is a part of one of the user's own caches that a tool finds in the project's, through links.
// What they lead to cannot be written.
type loan struct {
	theirs, ours string   // the user's folder, and its counterpart among the project's caches
	patterns     []string // from those folders
	// offline ones are made only under a limit on the network, since they are many, or would go stale.
	offline bool
}

func loans() []loan {
	home := os.Getenv("HOME")
	cargo, gradle := cmp.Or(os.Getenv("CARGO_HOME"), home+"/.cargo"), gradleHome()
	xdg, _ := os.UserCacheDir()
	return []loan{
		{theirs: cargo, ours: "cargo", patterns: []string{"config", "config.toml"}},
		{theirs: cargo + "/registry", ours: "cargo/registry", offline: true, patterns: []string{
			"cache/*/*.crate", "index/*/config.json", "index/*/.cache/[12]/*", "index/*/.cache/*/*/*",
		}},
		{theirs: gradle, ours: "gradle", patterns: []string{"gradle.properties", "init.d", "init.gradle*"}},
		{theirs: gradle + "/wrapper/dists", ours: "gradle/wrapper/dists", patterns: []string{"*/*/*[0-9]", "*/*/*.ok"}},
		{theirs: xdg + "/ms-playwright", ours: "xdg/ms-playwright", patterns: []string{"*-[0-9]*"}},
		{theirs: xdg + "/huggingface/hub", ours: "xdg/huggingface/hub", patterns: []string{"*/blobs/*[0-9a-f]", "*/snapshots/*/*"}},
		{theirs: xdg + "/huggingface/hub", ours: "xdg/huggingface/hub", offline: true, patterns: []string{"*/refs/*"}},
	}
}

func gradleHome() string { return cmp.Or(os.Getenv("GRADLE_USER_HOME"), os.Getenv("HOME")+"/.gradle") }

// linkTime bounds how long a command waits for links. The rest are made before the next.
const linkTime = 700 * time.Millisecond

// linkOwnCaches makes the links of each loan in dir, and removes those that no longer apply. It returns what they depend on.
func linkOwnCaches(dir string, offline bool) *stamps {
	seen, began := &stamps{}, time.Now()
	seen.add(dir, false)
	root, err := os.OpenRoot(dir) // Commands can put links of their own there, which must not lead us out.
	if err != nil {
		return seen
	}
	defer root.Close()
	for _, l := range loans() {
		seen.add(l.theirs, true)
		var wanted []string
		if offline || !l.offline {
			wanted = glob(l.theirs, l.patterns)
		}
		there := glob(filepath.Join(dir, l.ours), l.patterns)
		slices.Sort(wanted)
		slices.Sort(there)
		for _, name := range there {
			if _, stays := slices.BinarySearch(wanted, name); stays {
				continue
			}
			if target, _ := os.Readlink(filepath.Join(dir, l.ours, name)); target == filepath.Join(l.theirs, name) {
				_ = root.Remove(filepath.Join(l.ours, name))
			}
		}
		for _, name := range wanted {
			if time.Since(began) > linkTime {
				seen.unsettled = true
				break
			}
			if _, made := slices.BinarySearch(there, name); !made {
				_ = root.MkdirAll(filepath.Dir(filepath.Join(l.ours, name)), 0o700)
				_ = root.Symlink(filepath.Join(l.theirs, name), filepath.Join(l.ours, name))
			}
		}
	}
	return seen
}
