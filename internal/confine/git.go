package confine

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"shellhelper/internal/platform"
)

// maxGitFile bounds what is read of a repository's config, or of a file that names a folder.
const maxGitFile = 1 << 20

func readSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // Opening a named pipe would hang.
		return ""
	}
	file, _ := os.Open(path)
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxGitFile))
	return string(data)
}

// repositoryAround returns the folder in which git keeps the repository that dir is part of, or "". One that
// has the whole home folder for its tree holds the user's settings, and is not the project's.
func repositoryAround(dir string, seen *stamps) string {
	home := platform.Resolve(cmp.Or(os.Getenv("HOME"), "/"))
	for ; !isUnder(home, dir); dir = filepath.Dir(dir) {
		seen.add(dir+"/.git", false)
		if _, err := os.Lstat(dir + "/.git"); err == nil {
			return repositoryAt(dir)
		}
	}
	return ""
}

var worktreeSetting = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\s*worktree = "?(.*?)"?$`) })

// repositoryAt returns the repository of the tree whose top is dir, or "". That of a linked worktree or
// a submodule must point back at the tree, since an earlier command may have written the .git file.
func repositoryAt(dir string) string {
	if info, err := os.Lstat(dir + "/.git"); err == nil && info.IsDir() {
		return dir + "/.git"
	}
	named := func(base, text string) string {
		if text = strings.TrimSpace(text); filepath.IsAbs(text) {
			return platform.Resolve(text)
		}
		return platform.Resolve(filepath.Join(base, text))
	}
	text, isLink := strings.CutPrefix(readSmall(dir+"/.git"), "gitdir:")
	if !isLink {
		return ""
	}
	own := named(dir, text)
	if common := filepath.Dir(filepath.Dir(own)); filepath.Base(filepath.Dir(own)) == "worktrees" &&
		named(own, readSmall(own+"/gitdir")) == dir+"/.git" && readSmall(common+"/HEAD") != "" {
		return common
	}
	if back := worktreeSetting().FindStringSubmatch(readSmall(own + "/config")); back != nil && named(own, back[1]) == dir && readSmall(own+"/HEAD") != "" {
		return own
	}
	return ""
}

// GitState describes the hooks and config files of some repositories. Git runs what they name,
// outside the sandbox too, and the sandbox cannot protect them.
type GitState map[string]string

// GitState covers the repositories that folders are in, and those of the writable folders.
func (s *Sandbox) GitState(folders []string) GitState {
	l := s.layout.Load()
	repositories := slices.Clone(l.gitDirs)
	for _, dir := range slices.Concat(s.policy.Writable, resolveAll(folders)) {
		for ; holder(s.policy.Writable, dir) != "" && dir != "/"; dir = filepath.Dir(dir) {
			repositories = append(repositories, cmp.Or(repositoryAt(dir), dir+"/.git"))
		}
	}
	for _, repository := range slices.Compact(slices.Sorted(slices.Values(repositories))) { // Those of submodules lie inside.
		for _, config := range glob(repository, []string{"modules/*/config", "modules/*/*/config"}) {
			repositories = append(repositories, filepath.Join(repository, filepath.Dir(config)))
		}
	}
	state := GitState{}
	for _, repository := range slices.Compact(slices.Sorted(slices.Values(repositories))) {
		if info, err := os.Stat(repository); err != nil || !info.IsDir() {
			continue
		}
		state[repository+"/config"] = fmt.Sprint(sha256.Sum256([]byte(readSmall(repository + "/config"))))
		hooks, _ := os.ReadDir(repository + "/hooks")
		for _, hook := range hooks {
			if path := repository + "/hooks/" + hook.Name(); !strings.HasSuffix(path, ".sample") {
				info, _ := os.Stat(path)
				state[path] = fmt.Sprint(info != nil && info.Mode()&0o111 != 0, sha256.Sum256([]byte(readSmall(path))))
			}
		}
	}
	return state
}

// ChangedSince lists the files that differ. A repository that is new or gone counts only for its new hooks.
func (now GitState) ChangedSince(before GitState) (paths []string) {
	all := maps.Clone(before)
	maps.Copy(all, now)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		config := path
		if filepath.Base(filepath.Dir(path)) == "hooks" {
			config = filepath.Dir(filepath.Dir(path)) + "/config"
		}
		if now[path] != before[path] && now[config] != "" && (before[config] != "" || path != config) {
			paths = append(paths, path)
		}
	}
	return paths
}
