package changes

import (
	"bufio"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Entry is one path that changed.
type Entry struct {
	Path          string
	before, after *State
}

// losesContent reports whether it takes a copy to bring back what was there before.
func (e Entry) losesContent() bool { return e.before.is(file) && !sameContent(e.before, e.after) }

// needsCopy also covers a database that may change before its log is put back.
func (e Entry) needsCopy() bool { return e.losesContent() || e.before.is(file) && e.isCompanion() }

func byPath(a, b Entry) int { return strings.Compare(a.Path, b.Path) }

// find returns the entry of path among those that are in order.
func find(entries []Entry, path string) (Entry, bool) {
	if i, found := slices.BinarySearchFunc(entries, Entry{Path: path}, byPath); found {
		return entries[i], true
	}
	return Entry{}, false
}

// merge returns, in order, what earlier and then later come to. It may reuse earlier.
func merge(earlier, later []Entry) []Entry {
	all := append(earlier, later...) //nolint:gocritic // The caller gives up earlier.
	slices.SortStableFunc(all, byPath)
	merged := all[:0]
	for _, e := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].Path == e.Path {
			merged[last].after = e.after
		} else {
			merged = append(merged, e)
		}
	}
	return slices.DeleteFunc(merged, func(e Entry) bool { return same(e.before, e.after) })
}

// A Header is what a list of changes shows of one.
type Header struct {
	ID      string    `json:"id"`
	Time    time.Time `json:"time"`
	Session string    `json:"session"` // "" outside a call
	Command string    `json:"command"`
	Shared  bool      `json:"shared,omitempty"` // something else may have made a part of it
	Brief   string    `json:"brief"`            // how many paths it deleted, modified and created
	Paths   int       `json:"paths"`

	Undoes     string   `json:"undoes,omitempty"`
	Unfinished bool     `json:"unfinished,omitempty"` // it is an undo, and some of its entries are still to be made
	Left       []string `json:"left,omitempty"`       // while it is unfinished: the lines on what it will not touch
}

// A Change is what one command, or one undo, did.
type Change struct {
	Header
	entries []Entry // in order
}

// Touches reports whether c changed path, or something below it.
func (c *Change) Touches(path string) bool {
	return slices.ContainsFunc(c.entries, func(e Entry) bool { return isUnder(e.Path, path) })
}

func newID() string {
	var id [3]byte
	_, _ = rand.Read(id[:])
	id[0] |= 0xa0 // It starts with a letter, so that PowerShell does not take it for a number.
	return hex.EncodeToString(id[:])
}

func (c *Change) encode(to io.Writer) error {
	c.Paths, c.Brief = len(c.entries), brief(c.entries)
	w := bufio.NewWriter(to)
	_ = json.NewEncoder(w).Encode(c.Header)
	for _, e := range c.entries {
		writeLine(w, e.Path, e.before, e.after)
	}
	return w.Flush()
}

func writeLine(w *bufio.Writer, path string, states ...*State) {
	line := strconv.AppendQuote(w.AvailableBuffer(), path)
	for _, s := range states {
		line = s.appendText(append(line, '\t'))
	}
	_, _ = w.Write(append(line, '\n')) // Flush reports a failure.
}

// readLines reads what writeLine wrote, with one state or two.
func readLines(r io.Reader, take func(Entry)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		var e Entry
		var errs [3]error
		path, states, _ := strings.Cut(lines.Text(), "\t")
		before, after, hasTwo := strings.Cut(states, "\t")
		e.Path, errs[0] = unquote(path)
		if e.before, errs[1] = parseState(before); hasTwo {
			e.after, errs[2] = parseState(after)
		}
		if err := errors.Join(errs[:]...); err != nil {
			return err
		}
		take(e)
	}
	return lines.Err()
}

func decodeHeader(r *bufio.Reader) (h Header, err error) {
	line, _ := r.ReadBytes('\n')
	if err = json.Unmarshal(line, &h); err == nil && (h.ID == "" || strings.Trim(h.ID, "0123456789abcdef") != "") {
		err = fmt.Errorf("%.20q is no ID", h.ID)
	}
	return h, err
}

func decodeChange(from io.Reader) (c *Change, err error) {
	r, c := bufio.NewReader(from), &Change{}
	if c.Header, err = decodeHeader(r); err == nil {
		err = readLines(r, func(e Entry) { c.entries = append(c.entries, e) })
	}
	// A name need not be UTF-8, which ValidPath asks for.
	leadsOut := func(e Entry) bool { return e.Path == "." || !fs.ValidPath(strings.ToValidUTF8(e.Path, "?")) }
	if err == nil && (len(c.entries) != c.Paths || slices.ContainsFunc(c.entries, leadsOut)) {
		err = errors.New("its paths are not as they were written")
	}
	if err != nil {
		return nil, fmt.Errorf("the record of the change is damaged: %w", err)
	}
	return c, nil
}
