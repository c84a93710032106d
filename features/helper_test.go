//go:build linux

package features

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"
)

// A helper is a running shellhelper, seen from its host.
type helper struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	exited        atomic.Bool
	resume        func()     // set while the host does not read
	reading       sync.Mutex // held while the host does not read

	mu    sync.Mutex // guards the rest
	inbox []message
	fault error // a line that was not JSON-RPC
}

type message struct {
	Version string `json:"jsonrpc"`
	ID      json.RawMessage
	Method  string
	Params  map[string]any
	Result  map[string]any
	Error   *struct {
		Code    int
		Message string
		Data    map[string]any
	}
}

// start does nothing if the helper has been started.
func (w *world) start() (err error) {
	if w.helper != nil {
		return nil
	}
	if *confined { // The log cannot lie in the workspace, so a link stands in its place.
		w.flags = strings.ReplaceAll(w.flags, "--audit-log audit.jsonl", "--audit-log ../audit.jsonl")
		if strings.Contains(w.flags, "../audit.jsonl") {
			_ = os.Symlink("../audit.jsonl", w.work+"/audit.jsonl")
		}
	}
	h := &helper{cmd: w.command(w.launch + w.flags)}
	var in, out, log *os.File
	if in, h.stdin, err = os.Pipe(); err != nil {
		return err
	}
	defer in.Close()
	if h.stdout, out, err = os.Pipe(); err != nil {
		return err
	}
	defer out.Close()
	if log, err = os.OpenFile(w.root+"/log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600); err != nil {
		return err
	}
	defer log.Close()
	h.cmd.Stdin, h.cmd.Stdout, h.cmd.Stderr = in, out, log
	if err := startWithout(w.denied, h.cmd); err != nil {
		return err
	}
	w.helper = h
	go h.read()
	go func() {
		_ = h.cmd.Wait()
		h.exited.Store(true)
	}()
	return nil
}

func (h *helper) read() {
	for lines := bufio.NewReader(h.stdout); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		var m message
		err = json.Unmarshal(line, &m)
		h.reading.Lock()
		h.mu.Lock()
		if h.inbox = append(h.inbox, m); err != nil || m.Version != "2.0" || !utf8.Valid(line) {
			h.fault = fmt.Errorf("the helper wrote %.200q", line)
		}
		h.mu.Unlock()
		h.reading.Unlock()
	}
}

func (h *helper) write(text string) error {
	_ = h.stdin.SetWriteDeadline(time.Now().Add(patience))
	_, err := h.stdin.WriteString(text)
	return err
}

// take waits for the first message that is wanted, and removes it from the inbox.
func (h *helper) take(wanted func(message) bool) (m message, err error) {
	var fault error
	err = eventually(func() error {
		h.mu.Lock()
		defer h.mu.Unlock()
		i := slices.IndexFunc(h.inbox, wanted)
		if i < 0 {
			return fmt.Errorf("it is not among the %d messages that came", len(h.inbox))
		}
		m, fault = h.inbox[i], h.fault
		h.inbox = slices.Delete(h.inbox, i, i+1)
		return nil
	})
	if err != nil {
		return m, err
	}
	return m, fault
}

func (h *helper) stopReading() {
	h.reading.Lock()
	h.resume = sync.OnceFunc(h.reading.Unlock)
}

func (h *helper) hangUp() {
	_, _ = h.stdin.Close(), h.stdout.Close()
	if h.resume != nil {
		h.resume()
	}
}
