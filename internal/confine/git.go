package confine

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// worktreeGitDir returns the repository of a linked worktree at dir, or "". The repository must
// point back at the worktree, since an earlier command may have written the .git file.
func worktreeGitDir(dir string) string {
	named := func(base, text string) string {
		if text = strings.TrimSpace(text); filepath.IsAbs(text) {
			return resolve(text)
		}
		return resolve(filepath.Join(base, text))
	}
	text, isLink := strings.CutPrefix(readSmall(dir+"/.git"), "gitdir:")
	if !isLink {
		return ""
	}
	own := named(dir, text)
	repository := filepath.Dir(filepath.Dir(own))
	if filepath.Base(filepath.Dir(own)) != "worktrees" || named(own, readSmall(own+"/gitdir")) != resolve(dir+"/.git") ||
		readSmall(repository+"/HEAD") == "" {
		return ""
	}
	return repository
}

// GitState describes the hooks and config files of some repositories. Git runs what they name,
// outside the sandbox too, and the sandbox cannot protect them.
type GitState map[string]string

// GitState covers the repositories that folders are in, and those at the top of the writable folders.
func (s *Sandbox) GitState(folders []string) GitState {
	repositories := slices.Clone(s.gitDirs)
	for _, top := range s.writable {
		repositories = append(repositories, top+"/.git")
	}
	for _, dir := range folders {
		for dir = resolve(dir); holder(s.writable, dir) != "" && !slices.Contains(s.writable, dir); dir = filepath.Dir(dir) {
			repositories = append(repositories, dir+"/.git")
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
