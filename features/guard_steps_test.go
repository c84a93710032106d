//go:build linux

package features

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"
)

func init() { stepGroups = append(stepGroups, (*world).guardSteps) }

// outsideScript runs its arguments in a network namespace that has one neighbour, 192.0.2.2. The
// neighbour accepts TCP on port 80 for as long as they run, and its pid is in ../neighbour.
const outsideScript = `set -e
ip link set lo up
unshare --net python3 -c '
import os, socket, time
parent, server = os.getppid(), socket.create_server(("0.0.0.0", 80))
print(os.getpid(), flush=True)
while os.getppid() == parent: time.sleep(0.05)' >../neighbour </dev/null &
while ! test -s ../neighbour; do sleep 0.05; done
sysctl -qw net.ipv6.conf.default.disable_ipv6=1
ip link add near type veth peer name far netns $!
ip address add 192.0.2.1/24 dev near
ip link set near up
nsenter --net -t $! sh -c 'sysctl -qw net.ipv6.conf.far.disable_ipv6=1; ip address add 192.0.2.2/24 dev far; ip link set far up'
exec "$@"`

// guardSteps are for the sandbox and the approver.
func (w *world) guardSteps() steps {
	var question message
	return steps{
		// The scenario's folder is its home, which lies in /tmp and must not be writable.
		"a (workspace|read-only) sandbox": func(kind string) error {
			w.flags += " --sandbox " + kind + " --writable . --writable $TMPDIR" + writableCounts()
			return w.check("mkdir ~/other ~/.ssh && echo kept >~/other/file && echo made-up >~/.ssh/key")
		},
		"the helper's user is (root|ordinary)": func(user string) error {
			if user == "root" {
				return nil
			}
			return w.leaveRoot()
		},
		"the helper has its own network, with a neighbour": func() error {
			w.wrap("unshare --net sh ../outside.sh")
			return w.check("cat >../outside.sh <<'END'\n" + outsideScript + "\nEND")
		},
		"the proxy of the manual allows NAME": func(host string) error {
			page, err := os.ReadFile("../docs/sandbox.md")
			config := regexp.MustCompile("(?s)```text\n(Listen.*?)```").FindSubmatch(page)
			w.wrap(`sh -c 'setpriv --pdeathsig KILL tinyproxy -d -c proxy.conf >&2 </dev/null & ` +
				`until ss -Hlt sport 8888 | grep -q .; do sleep 0.05; done; exec "$@"' sh`)
			return cmp.Or(err, os.WriteFile(w.path("proxy.conf"), config[1], 0o600), w.check("echo "+host+" >allowed.txt"))
		},
		"the neighbour has had (no|some) packets": func(want string) error {
			r, err := w.run(`awk '/far:/ {print $3}' /proc/$(cat ../neighbour)/net/dev`)
			if err != nil {
				return err
			}
			return expect(r.text != "" && (r.text == "0\n") == (want == "no"), "it has had %q", r.text)
		},
		"the host is asked to approve CODE": func(pattern string) (err error) {
			question, err = w.helper.take(func(m message) bool { return m.Method == "approve" })
			return cmp.Or(err, has(question.Params, w.expand(pattern)))
		},
		"the host answers CODE": func(answer string) error {
			if !strings.HasPrefix(answer, `"error"`) {
				answer = `"result":` + answer
			}
			return w.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`+"\n", question.ID, answer))
		},
	}
}
