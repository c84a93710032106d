package changes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"strings"
)

// gitFolder returns the outermost .git that path lies in, or "".
func gitFolder(path string) string {
	if strings.HasPrefix(path, ".git/") {
		return ".git"
	}
	if i := strings.Index(path, "/.git/"); i >= 0 {
		return path[:i+len("/.git")]
	}
	return ""
}

// isGitObject reports whether path lies among the objects of a repository or of one of its submodules.
// Later commits may need any of them.
func isGitObject(path string) bool {
	git := gitFolder(path)
	inside := path[len(git):]
	return git != "" && (strings.HasPrefix(inside, "/objects/") || strings.HasPrefix(inside, "/lfs/objects/") ||
		strings.HasPrefix(inside, "/modules/") && strings.Contains(inside, "/objects/"))
}

// loggedRef returns the ref whose log is at path, such as "heads/main", or "". Git removes the log with a
// branch or a stash that is deleted, whereas the ref's own file also goes when git packs it.
func loggedRef(path string) string {
	git := gitFolder(path)
	if ref, isLog := strings.CutPrefix(path[len(git):], "/logs/refs/"); isLog && git != "" {
		return ref
	}
	return ""
}

// maxRefs bounds the names in a text.
const maxRefs = 3

// movedRefs names the first of the branches, stashes and HEADs that entries change, in repositories that were there before and after.
// An undo takes commits back with those, which the names of files would not show.
func movedRefs(entries []Entry) (names []string) {
	for _, e := range entries {
		git := gitFolder(e.Path)
		if git == "" || cmp.Or(e.before, e.after).is(folder) {
			continue
		}
		name, isBranch := strings.CutPrefix(loggedRef(e.Path), "heads/")
		if e.Path == git+"/HEAD" {
			name = "HEAD"
		} else if !isBranch && name != "stash" {
			continue
		}
		if whole, found := find(entries, git); (!found || whole.way() == modified) && len(names) < maxRefs && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// maxIndex is above the size of git's index for the most files that are tracked.
const maxIndex = 32 << 20

// gist sums up what git's index says is staged, without the times and caches that git status
// refreshes. It returns "" for any other file.
func gist(path string, f io.ReaderAt, size int64) string {
	if baseName(path) != "index" || gitFolder(path) == "" || size > maxIndex {
		return ""
	}
	data := make([]byte, size)
	_, _ = f.ReadAt(data, 0)
	for _, idSize := range []int{20, 32} { // The index does not say which hash its repository uses.
		if sum := sumIndex(data, idSize); sum != "" {
			return sum
		}
	}
	return ""
}

// sumIndex follows gitformat-index(5), and returns "" if data does not fit it.
func sumIndex(data []byte, idSize int) string {
	const headerSize, modeAt, statSize, extended = 12, 24, 40, 0x4000
	if len(data) < headerSize+idSize || string(data[:4]) != "DIRC" {
		return ""
	}
	number := binary.BigEndian.Uint32
	version, rest, hash := number(data[4:]), data[headerSize:len(data)-idSize], sha256.New()
	for range number(data[8:]) {
		nameAt := statSize + idSize + 2
		if len(rest) >= nameAt && binary.BigEndian.Uint16(rest[nameAt-2:])&extended != 0 {
			nameAt += 2
		}
		for more := version == 4; more && nameAt < len(rest); nameAt++ { // A number says how much of the last name to drop.
			more = rest[nameAt]&0x80 != 0
		}
		length := bytes.IndexByte(rest[min(nameAt, len(rest)):], 0)
		end := nameAt + length + 1
		if version != 4 {
			end = (end + 7) &^ 7
		}
		if length < 0 || end > len(rest) {
			return ""
		}
		hash.Write(rest[modeAt : modeAt+4])
		hash.Write(rest[statSize:end])
		rest = rest[end:]
	}
	for len(rest) >= 8 && int64(number(rest[4:])) <= int64(len(rest)-8) {
		end := 8 + int(number(rest[4:]))
		if rest[0] < 'A' || rest[0] > 'Z' { // Git may not ignore this extension.
			hash.Write(rest[:end])
		}
		rest = rest[end:]
	}
	if len(rest) > 0 {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil)[:len(Sum{})])
}
