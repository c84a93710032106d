//go:build unix

package audit

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"shellhelper/internal/outcome"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// read returns a file's records, having checked its mode and that each line is whole.
func read(t *testing.T, path string) (records []fields) {
	t.Helper()
	if mode := must(os.Stat(path)).Mode(); mode != 0o600 {
		t.Errorf("the mode is %v", mode)
	}
	for text := range strings.Lines(string(must(os.ReadFile(path)))) {
		var record fields
		if err := json.Unmarshal([]byte(text), &record); err != nil || !strings.HasSuffix(text, "\n") {
			t.Fatalf("%v: %.200q", err, text)
		}
		records = append(records, record)
	}
	return records
}

func TestLineFormats(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	l := must(Open(path))
	none, cut := outcome.Limit{Source: "default"}, outcome.Limit{Seconds: 60, Requested: new(90.0), Source: "call", Clamped: true}
	const noneFields = `"timeout":null,"timeout_clamped":false,"timeout_requested":null,"timeout_source":"default"`
	const cutFields = `"timeout":60,"timeout_clamped":true,"timeout_requested":90,"timeout_source":"call"`
	curl := []outcome.Process{{PID: 7, Name: "curl", Command: "curl -u me:secret"}}

	l.For("s-1").SessionStart("/app", new(600.0), true, none)
	l.For("s-1").SessionEnd(outcome.Budget, 600, "/t.jsonl")
	l.Refusal("shell", "cmd", "No.", []byte("\xff"+strings.Repeat("x", 3000)))
	_ = l.CommandStart(1, "a &&\nb", "why", "/app", cut)
	l.NotStarted(1, "No shell.")
	l.CommandEnd(2, outcome.Outcome{Cause: outcome.Exited, ExitCode: new(0), Duration: 1, Limit: none, Stdout: outcome.Stream{Head: "secret"}})
	_ = l.JobInput(3, "j", "y\n")
	_ = l.HiddenJobInput(3, "j", 8)
	l.JobEnd(3, outcome.Outcome{
		Cause: outcome.Timeout, Signal: "SIGKILL", Duration: 62, Job: "j", Limit: cut,
		Ending: outcome.Ending{Killed: curl, Forced: true, Survivors: curl},
	})
	want := []string{
		`{"budget":600,"cwd":"/app","event":"session_start","persistent":true,"session":"s-1",` + noneFields + `}`,
		`{"cause":"budget","duration":600,"event":"session_end","session":"s-1","transcript":"/t.jsonl"}`,
		`{"argument":"cmd","arguments":"` + "\ufffd" + strings.Repeat("x", 1999) + `","event":"refusal","message":"No.","tool":"shell"}`,
		`{"call":1,"command":"a &&\nb","cwd":"/app","description":"why","event":"command_start",` + cutFields + `}`,
		`{"call":1,"cause":"not_started","event":"command_end","message":"No shell."}`,
		`{"call":2,"cause":"exited","duration":1,"event":"command_end","exit_code":0,` + noneFields + `}`,
		`{"call":3,"event":"job_input","input":"y\n","job":"j"}`,
		`{"call":3,"event":"job_input","input_bytes":8,"job":"j"}`,
		`{"call":3,"cause":"timeout","duration":62,"event":"job_end","job":"j","killed":[{"name":"curl","pid":7}],` +
			`"sigkill":true,"signal":"SIGKILL","survivors":[{"name":"curl","pid":7}],` + cutFields + `}`,
	}
	var got strings.Builder
	for _, record := range read(t, path) {
		when := must(time.Parse(time.RFC3339, record["time"].(string)))
		if record["version"] != 1.0 || record["helper"] != float64(os.Getpid()) || when.Location() != time.UTC {
			t.Errorf("got %v", record)
		}
		delete(record, "version")
		delete(record, "helper")
		delete(record, "time")
		got.Write(line(record))
	}
	if got.String() != strings.Join(want, "\n")+"\n" {
		t.Errorf("got:\n%s", &got)
	}
}

func TestLinesStayWholeWithSeveralWriters(t *testing.T) {
	const writers, each = 8, 20
	path, command := filepath.Join(t.TempDir(), "log"), strings.Repeat("x", 70_000)
	var wg sync.WaitGroup
	for range writers {
		wg.Go(func() {
			l := must(Open(path)) // a descriptor of its own, as another helper has
			for range each {
				_ = l.CommandStart(1, command, "", "", outcome.Limit{})
			}
		})
	}
	wg.Wait()
	if got := len(read(t, path)); got != writers*each {
		t.Errorf("%d lines", got)
	}
}

func TestLogThatCannotBeOpened(t *testing.T) {
	dir := t.TempDir()
	if err := syscall.Mkfifo(dir+"/unread", 0o600); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, dir + "/no/log", dir + "/unread"} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), `audit_log = "`+path+`": it must be a file`) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestOnlyAFailedWriteIsReported(t *testing.T) {
	var stderr strings.Builder
	log.SetOutput(&stderr)
	defer log.SetOutput(os.Stderr)
	must(Open("")).For("s").NotStarted(1, "")
	l := must(Open(filepath.Join(t.TempDir(), "log")))
	l.NotStarted(1, "")
	_ = l.file.file.Close()
	l.NotStarted(1, "")
	if strings.Count(stderr.String(), "cannot add to the audit log") != 1 {
		t.Errorf("got %q", &stderr)
	}
}

func TestLinesWaitInOrderForAStalledDisk(t *testing.T) {
	var stderr strings.Builder
	log.SetOutput(&stderr)
	defer log.SetOutput(os.Stderr)
	path, thaw := filepath.Join(t.TempDir(), "log"), make(chan struct{})
	l := must(Open(path))
	must(logQueue.Add(0, func() error { <-thaw; return nil }))
	const kept = 16
	for call := range int64(kept + 2) {
		_ = l.CommandStart(call+1, strings.Repeat("x", logQueue.Limit/kept), "", "", outcome.Limit{})
	}
	close(thaw)
	logQueue.Flush(time.Minute)
	records := read(t, path)
	for i, record := range records {
		if record["call"] != float64(i+1) {
			t.Errorf("line %d is of call %v", i+1, record["call"])
		}
	}
	if len(records) != kept || strings.Count(stderr.String(), "cannot add to the audit log") != 2 {
		t.Errorf("%d lines were written, and stderr has %q", len(records), &stderr)
	}
}
