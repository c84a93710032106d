//go:build linux

package features

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/cucumber/godog"
	"golang.org/x/sys/unix"
)

func init() { stepGroups = append(stepGroups, (*world).hostSteps) }

// hostSteps are what the agent's own program does with the connection.
func (w *world) hostSteps() steps {
	return steps{
		"the host calls NAME(?: with CODE)?": w.call,
		"the host sends CODE":                func(line string) error { return w.send(line + "\n") },
		"the host sends:":                    func(lines *godog.DocString) error { return w.send(lines.Content + "\n") },
		"the host cancels the call": func() error {
			return w.send(`{"jsonrpc":"2.0","method":"cancel","params":{"id":` + w.id + "}}\n")
		},
		"an answer comes with the id CODE": w.awaitID,
		"the call NAME is answered":        func(name string) error { return w.awaitID(strconv.Quote(name)) },
		"no other message has come": func() error {
			w.helper.mu.Lock()
			defer w.helper.mu.Unlock()
			return expect(len(w.helper.inbox) == 0, "these have: %.1000s", encode(w.helper.inbox))
		},
		"the host is notified of NAME with CODE": func(method, pattern string) error {
			_, err := w.helper.take(func(m message) bool { return m.Method == method && has(m.Params, pattern) == nil })
			return err
		},

		"the host waits until no command is running": func() error {
			return retry(func() error {
				if err := cmp.Or(w.call("info", ""), w.endsAs("succeeds")); err != nil || w.values["running"] == "0" {
					return err
				}
				return fmt.Errorf("%w: %s are running", errNotYet, w.values["running"])
			})
		},

		"a session NAME(?: with CODE)?":      w.openSession,
		"the host turns to the session NAME": func(name string) { w.session = w.values[name] },
		"the host closes the session":        func() error { return w.call("session.close", `{"session":"`+w.session+`"}`) },
		"an MCP client has connected":        w.connectMCP,

		"the host stops reading": func() error {
			err := w.call("info", "")
			w.helper.stopReading()
			return err
		},
		"the host reads again":                func() { w.helper.resume() },
		"the host closes the helper's stdin":  func() error { return w.helper.stdin.Close() },
		"the host closes the helper's stdout": func() error { return w.helper.stdout.Close() },
		`the helper gets (SIG\w+)`:            func(name string) error { return w.helper.cmd.Process.Signal(unix.SignalNum(name)) },
		"the helper exits with COUNT":         w.awaitExit,
	}
}

func (w *world) send(text string) error {
	if err := w.start(); err != nil {
		return err
	}
	return w.helper.write(w.expand(text))
}

// request does not wait for the answer. With a name, that is its id.
func (w *world) request(name, method, params string) error {
	w.requests++
	w.id, w.answer = strconv.Itoa(w.requests), nil
	if name != "" {
		w.id = strconv.Quote(name)
	}
	return w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"method":%q,"params":%s}`+"\n", w.id, method, cmp.Or(params, "null")))
}

func (w *world) call(method, params string) error {
	if err := w.request("", method, params); err != nil {
		return err
	}
	return w.await()
}

func (w *world) awaitID(id string) error {
	w.id, w.answer = id, nil
	return w.await()
}

func (w *world) openSession(name, params string) error {
	if err := w.call("session.open", params); err != nil {
		return err
	}
	w.session, w.values[name] = w.values["session"], w.values["session"]
	return w.endsAs("succeeds")
}

func (w *world) connectMCP() error {
	w.launch = "exec shellhelper mcp"
	err := w.call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`)
	if err != nil {
		return err
	}
	return w.send(`{"jsonrpc":"2.0","method":"notifications/initialized"}` + "\n")
}

func (w *world) awaitExit(status int) error {
	if err := eventually(func() error { return expect(w.helper.exited.Load(), "it is still running") }); err != nil {
		return err
	}
	state := w.helper.cmd.ProcessState
	return expect(state.ExitCode() == status, "it ended with %v, and logged %q", state, w.log())
}
