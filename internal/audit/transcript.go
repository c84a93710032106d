package audit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"shellhelper/internal/ioqueue"
	"shellhelper/internal/outcome"
)

const (
	maxEntry       = 7_000
	maxEntries     = 63_000 // in bytes, leaving room for the first line; over eight times maxEntry
	keepFirst      = 2
	maxTranscripts = 100
	namePattern    = "transcript-????????T??????.??????-*.jsonl"
)

// transcriptQueue is apart from logQueue, since one disk may hang while the other works.
var transcriptQueue = ioqueue.Queue{Limit: 16 << 20}

// An Entry is one call in a transcript.
type Entry struct {
	Call   int    `json:"call"`
	Tool   string `json:"tool"`
	Action string `json:"action"`
	Cause  string `json:"cause"`
	Text   string `json:"text"`
}

// A Transcript is a session's calls, pruned as they arrive. The zero value is empty. Its owner locks it.
type Transcript struct {
	calls int
	kept  []encoded // in the order of their calls
	size  int
	path  string
}

type encoded struct {
	call int
	line []byte
}

// Add records a call that has ended.
func (t *Transcript) Add(e Entry) {
	data := line(e)
	for room := maxEntry; len(data) > maxEntry; room = room * 3 / 4 {
		short := e
		short.Action, short.Text = Shorten(e.Action, room/3), Shorten(e.Text, room*3/5)
		data = line(short)
	}
	at, _ := slices.BinarySearchFunc(t.kept, e.Call, func(k encoded, call int) int { return k.call - call })
	t.kept = slices.Insert(t.kept, at, encoded{e.Call, data})
	t.calls++
	for t.size += len(data); t.size > maxEntries; {
		t.size -= len(t.kept[keepFirst].line)
		t.kept = slices.Delete(t.kept, keepFirst, keepFirst+1)
	}
}

// Shorten cuts the middle out of a text that is longer than size bytes.
func Shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size/2]+" […] "+text[len(text)-size/2:], "")
}

// Save writes the transcript into dir, over any earlier copy, and returns its path. It fails if the disk stalls.
func (t *Transcript) Save(dir, session string, cause outcome.Cause) (string, error) {
	if t.path == "" {
		t.path = filepath.Join(dir, "transcript-"+time.Now().UTC().Format("20060102T150405.000000")+"-"+session+".jsonl")
	}
	data := line(fields{
		"version": formatVersion, "session": session, "cause": cause, "calls": t.calls, "omitted_calls": t.calls - len(t.kept),
	})
	for _, k := range t.kept {
		data = append(data, k.line...)
	}
	path := t.path
	if err := transcriptQueue.Do(len(data), func() error { return replaceFile(path, data) }); err != nil {
		return "", err
	}
	return path, nil
}

func replaceFile(path string, data []byte) error {
	// A reader of the earlier copy must never see half of this one.
	dir, draft := filepath.Dir(path), path+".part"
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(draft, data, 0o600))
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		_ = os.Remove(draft)
		return err
	}
	prune(dir, filepath.Base(path))
	return nil
}

// prune removes the oldest transcripts. The one just saved stays, though its name may be old.
func prune(dir, saved string) {
	all, _ := fs.Glob(os.DirFS(dir), namePattern) // sorted, so oldest first
	others := slices.DeleteFunc(all, func(name string) bool { return name == saved })
	for _, old := range others[:max(0, len(others)+1-maxTranscripts)] {
		_ = os.Remove(filepath.Join(dir, old))
	}
}
