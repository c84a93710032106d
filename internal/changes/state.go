// Package changes sees what changes in a folder, keeps what was there before, and puts it back. It
// knows no command. docs/spec/store.md has the stored format, and docs/adr/0013-undo.md the design.
package changes

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Sum names a content: it is the first half of its SHA-256. The zero value is a content that was not read.
type Sum [16]byte

func (s Sum) known() bool { return s != Sum{} }

// A kind is what stands at a path.
type kind byte

const (
	nothing kind = '-'
	file    kind = 'f'
	link    kind = 'l'
	folder  kind = 'd'
	rebuilt kind = 'r' // a folder that a tool rebuilds, and into which we do not look
	special kind = 's' // a pipe, a socket or a device
)

// A State is what stood at a path when it was looked at. A nil one stands for nothing there.
type State struct {
	kind     kind
	unsure   bool // it was so new that another write could leave the same times
	mode     fs.FileMode
	uid, gid uint32
	size     int64
	mark     uint64 // of the inode, the size and the time of the last write
	stamp    int64  // the time of the last change of any kind
	sum      Sum
	detail   string // a link's target, or the gist of git's index
}

const keptModes = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// stateOf leaves out the sum and the detail.
func stateOf(info fs.FileInfo) *State {
	system := systemFacts(info)
	s := &State{kind: special, mode: info.Mode() & keptModes, uid: system.uid, gid: system.gid}
	switch info.Mode().Type() {
	case fs.ModeDir:
		s.kind = folder
	case fs.ModeSymlink:
		s.kind, s.mode = link, 0
	case 0:
		const odd = 0x9e3779b97f4a7c15
		s.kind, s.size, s.stamp = file, info.Size(), system.changed
		s.mark = (system.inode*odd+uint64(s.size))*odd + uint64(info.ModTime().UnixNano())
		tick := 50 * time.Millisecond
		if info.ModTime().Nanosecond() == 0 { // This disk may count in steps of two seconds.
			tick += 2 * time.Second
		}
		s.unsure = time.Since(info.ModTime()).Abs() < tick
	}
	return s
}

// stateIn returns the state of name, with a link's target but without a file's sum.
func stateIn(dir *os.Root, name string) (*State, fs.FileInfo, error) {
	info, err := dir.Lstat(name)
	if err != nil {
		return nil, nil, err
	}
	s := stateOf(info)
	if s.kind == link {
		s.detail, err = dir.Readlink(name)
	}
	return s, info, err
}

func (s *State) is(k kind) bool { return s.kindOrNothing() == k }

func (s *State) kindOrNothing() kind {
	if s == nil {
		return nothing
	}
	return s.kind
}

// untouched reports whether now, which needs no sum, shows no sign of a change since s.
func (s *State) untouched(now *State) bool {
	if s == nil || now == nil {
		return s == now
	}
	return s.kind == now.kind && s.mode == now.mode && s.mark == now.mark && s.stamp == now.stamp && (s.kind != link || s.detail == now.detail)
}

// sameContent goes by the marks where a content was not read.
func sameContent(a, b *State) bool {
	switch {
	case a == nil || b == nil:
		return a == b
	case a.kind != b.kind:
		return false
	case a.kind != file || a.detail != "" && b.detail != "":
		return a.detail == b.detail
	case a.sum.known() && b.sum.known():
		return a.sum == b.sum
	}
	return a.mark == b.mark
}

func same(a, b *State) bool {
	return sameContent(a, b) && (a == nil || a.kind == rebuilt || a.mode == b.mode)
}

var errMoved = errors.New("it has changed since")

// openUntouched opens the file that s was taken of, and nothing that has come in its place.
func openUntouched(dir *os.Root, name string, s *State) (*os.File, error) {
	f, err := dir.OpenFile(name, os.O_RDONLY|noWaiting, 0)
	if err == nil && !s.isStill(f) {
		_ = f.Close()
		return nil, errMoved
	}
	return f, err
}

// isStill reports whether f has not been written to since s was taken of it.
func (s *State) isStill(f *os.File) bool {
	info, err := f.Stat()
	return err == nil && stateOf(info).mark == s.mark
}

var buffers = sync.Pool{New: func() any { return new([64 << 10]byte) }}

// copySum copies exactly size bytes, and returns their sum.
func copySum(to io.Writer, from io.Reader, size int64) (Sum, error) {
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	hash := sha256.New()
	n, err := io.CopyBuffer(io.MultiWriter(hash, to), io.LimitReader(from, size), buffer[:])
	if err == nil && n < size {
		err = errMoved
	}
	return Sum(hash.Sum(nil)), err
}

// read fills in the sum and the detail of the file at path, which lies in dir, if it can be read.
func (s *State) read(dir *os.Root, path string) {
	f, err := openUntouched(dir, baseName(path), s)
	if err != nil {
		return
	}
	defer f.Close()
	if sum, err := copySum(io.Discard, f, s.size); err == nil && s.isStill(f) {
		s.sum, s.detail = sum, gist(path, f, s.size)
	}
}

// appendText writes s as one field of a line.
func (s *State) appendText(line []byte) []byte {
	if line = append(line, byte(s.kindOrNothing())); s == nil {
		return line
	}
	stamp := s.stamp
	if s.unsure { // The next look must read it again.
		stamp = 0
	}
	for _, n := range []uint64{uint64(s.mode), uint64(s.uid), uint64(s.gid), uint64(s.size), s.mark, uint64(stamp)} {
		line = strconv.AppendUint(append(line, ' '), n, 16)
	}
	line = hex.AppendEncode(append(line, ' '), s.sum[:])
	return strconv.AppendQuote(append(line, ' '), s.detail)
}

func parseState(text string) (*State, error) {
	if text == string(nothing) {
		return nil, nil
	}
	fields := strings.SplitN(text, " ", 9)
	if len(fields) != 9 || len(fields[0]) != 1 || len(fields[7]) != 2*len(Sum{}) {
		return nil, fmt.Errorf("%.80q is no state", text)
	}
	var n [6]uint64
	var errs [8]error
	for i := range n {
		n[i], errs[i] = strconv.ParseUint(fields[i+1], 16, 64)
	}
	s := &State{
		kind: kind(text[0]), mode: fs.FileMode(n[0]), uid: uint32(n[1]), gid: uint32(n[2]), size: int64(n[3]), mark: n[4], stamp: int64(n[5]),
	}
	_, errs[6] = hex.Decode(s.sum[:], []byte(fields[7]))
	s.detail, errs[7] = unquote(fields[8])
	return s, errors.Join(errs[:]...)
}

// unquote returns a string that does not keep its line in memory.
func unquote(text string) (string, error) {
	text, err := strconv.Unquote(text)
	return strings.Clone(text), err
}
