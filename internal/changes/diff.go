package changes

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffed is the size above which a file is only named.
const maxDiffed = 1 << 20

// Diff writes c, a change in the workspace at root, as a unified diff. What is no text gets one line.
func Diff(to io.Writer, store Store, root string, c *Change) error {
	w, files := bufio.NewWriter(to), cursor{root: root}
	defer files.close()
	text := func(path string, s *State) (content, whyNot string) {
		var b bytes.Buffer
		switch {
		case !s.is(file):
			return "", ""
		case s.size > maxDiffed:
			return "", "large"
		case store.fetch(s, &b) != nil && !readInPlace(&files, path, s, &b):
			return "", "not saved"
		case bytes.IndexByte(b.Bytes(), 0) >= 0 || !utf8.Valid(b.Bytes()):
			return "", "binary"
		}
		return b.String(), ""
	}
	for e := range listed(c.entries) {
		var before, after, whyNotBefore, whyNotAfter string
		if !sameContent(e.before, e.after) {
			before, whyNotBefore = text(e.Path, e.before)
			after, whyNotAfter = text(e.Path, e.after)
		}
		isText := whyNotBefore == "" && whyNotAfter == "" && before != after
		if !isText || e.way() == modified && (e.before.kind != e.after.kind || e.before.mode != e.after.mode) {
			states := slices.DeleteFunc([]string{e.before.describe(whyNotBefore), e.after.describe(whyNotAfter)}, func(s string) bool { return s == "" })
			fmt.Fprintf(w, "%s %s: %s\n", verbs[e.way()], Show(e.Path), strings.Join(states, " -> "))
		}
		if isText {
			_, _ = w.WriteString(udiff.Unified(label("a/", e.Path, e.before), label("b/", e.Path, e.after), before, after))
		}
	}
	if inGit := len(slices.DeleteFunc(slices.Clone(c.entries), func(e Entry) bool { return gitFolder(e.Path) == "" })); inGit > 0 {
		fmt.Fprintf(w, "paths inside .git: %d\n", inGit)
	}
	return w.Flush()
}

// readInPlace is for a content that is still in the workspace, and not yet in the store.
func readInPlace(c *cursor, path string, s *State, to *bytes.Buffer) bool {
	to.Reset()
	dir, err := c.folder(parent(path))
	if err != nil {
		return false
	}
	f, err := openUntouched(dir, baseName(path), s)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = copySum(to, f, s.size)
	return err == nil
}

func label(side, path string, s *State) string {
	if !s.is(file) {
		return "/dev/null"
	}
	return Show(side + path)
}

// describe returns "" for nothing.
func (s *State) describe(remark string) string {
	switch s.kindOrNothing() {
	case file:
		return strings.TrimSuffix(fmt.Sprintf("%d bytes, mode %03o, %s", s.size, s.mode.Perm(), remark), ", ")
	case link:
		return "a link to " + Show(s.detail)
	case folder:
		return fmt.Sprintf("a folder, mode %03o", s.mode.Perm())
	case rebuilt:
		return "a folder that a tool rebuilds"
	case special:
		return "a pipe, a socket or a device"
	}
	return ""
}
