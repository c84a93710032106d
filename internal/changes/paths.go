package changes

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// A path in this package starts in the workspace and has slashes. That of the workspace itself is "".

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

func baseName(path string) string { return path[strings.LastIndexByte(path, '/')+1:] }

func parent(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// isUnder reports whether path is dir or lies in it.
func isUnder(path, dir string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (dir == "" || rest == "" || rest[0] == '/')
}

// fold gives two spellings of one path the same form, on the systems whose disks mostly ignore case.
func fold(path string) string {
	if runtime.GOOS != "linux" {
		return strings.ToLower(path)
	}
	return path
}

// Within returns the path that leads from root to full, if that is root or lies in it. Both are absolute.
func Within(root, full string) (path string, found bool) {
	path, err := filepath.Rel(root, full)
	if path == "." {
		return "", true
	}
	return filepath.ToSlash(path), err == nil && filepath.IsLocal(path)
}

// Show returns a path or a command as it can be printed on one line.
func Show(text string) string {
	if quoted := strconv.Quote(text); strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1:len(quoted)-1]) != text {
		return quoted
	}
	return text
}

// A cursor opens the folders of a workspace, and follows no link on the way. It keeps those that
// lead to the last one open, since paths mostly come in order.
type cursor struct {
	root  string
	paths []string
	open  []*os.Root
}

var errNoFolder = errors.New("something else stands in the place of its folder")

// folder returns the folder at path, which is valid until the next call.
func (c *cursor) folder(path string) (dir *os.Root, err error) {
	for len(c.open) > 0 && !isUnder(path, c.paths[len(c.paths)-1]) {
		c.pop()
	}
	if len(c.open) > 0 && c.paths[len(c.paths)-1] == path {
		return c.open[len(c.open)-1], nil
	}
	if path == "" {
		dir, err = openFolder(c.root, os.Lstat, os.OpenRoot)
	} else if dir, err = c.folder(parent(path)); err == nil {
		dir, err = openFolder(baseName(path), dir.Lstat, dir.OpenRoot)
	}
	if err == nil {
		c.paths, c.open = append(c.paths, path), append(c.open, dir)
	}
	return dir, err
}

func openFolder(name string, lstat func(string) (fs.FileInfo, error), open func(string) (*os.Root, error)) (*os.Root, error) {
	if info, err := lstat(name); err != nil {
		return nil, err
	} else if info.Mode().Type() != fs.ModeDir {
		return nil, errNoFolder
	}
	return open(name)
}

func (c *cursor) pop() {
	last := len(c.open) - 1
	_ = c.open[last].Close()
	c.paths, c.open = c.paths[:last], c.open[:last]
}

// close leaves c ready for more.
func (c *cursor) close() {
	for len(c.open) > 0 {
		c.pop()
	}
}

// isGone reports whether err says that nothing stands at a path.
func isGone(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, errNoFolder) }

func namesIn(dir *os.Root) ([]string, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdirnames(-1)
}
