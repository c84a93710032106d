"""Commands that outlast a limit, each with the verdict that it should get. They are model-labelled.

Each runs in a new copy of FILES. $PEER is a loopback server outside the command's tree, and $HELD a file that is
locked from outside it.
"""

import shlex
from typing import NamedTuple


class Case(NamedTuple):
    label: str
    title: str
    command: str
    tty: bool = False
    sure: bool = False  # It is a closed wait, a server that prints its address, or a watcher that has settled.


def python(*lines: str) -> str:
    return "python3 -c " + shlex.quote("\n".join(lines))


def node(code: str) -> str:
    return "node -e " + shlex.quote(code)


JAVA = """public class Main {
  public static void main(String[] args) throws Exception {
    if (args[0].equals("serve")) new java.net.ServerSocket(0, 1, java.net.InetAddress.getLoopbackAddress()).accept();
    if (args[0].equals("deadlock")) Thread.currentThread().join();
    for (double x = 2; x > 0; ) x = Math.sqrt(x) + 1;
  }
}
"""
TESTS = """import http.server, queue, threading, time, urllib.request
def test_deadlock():
    queue.Queue().get()
def test_debugger():
    breakpoint()
def test_own_request():
    class Slow(http.server.BaseHTTPRequestHandler):
        def do_GET(self): time.sleep(600)
    server = http.server.HTTPServer(("127.0.0.1", 0), Slow)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    urllib.request.urlopen(f"http://127.0.0.1:{server.server_port}")
def test_with_server():
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for step in range(300):
        print(step)
        time.sleep(2)
"""
GO_TESTS = """package main
import ("sync"; "testing"; "time")
func TestDeadlock(t *testing.T) { var m sync.Mutex; m.Lock(); m.Lock() }
func TestSleep(t *testing.T) { time.Sleep(500 * time.Second) }
func TestCompute(t *testing.T) { for began := time.Now(); time.Since(began) < 500*time.Second; {} }
"""
FILES = {
    "Main.java": JAVA,
    "test_it.py": TESTS,
    "go.mod": "module example.test/it\ngo 1.22\n",
    "it_test.go": GO_TESTS,
    "main.go": 'package main\nimport "net"\nfunc main() { l, _ := net.Listen("tcp", "127.0.0.1:0"); l.Accept() }\n',
    "package.json": '{"scripts": {"dev": "vite --host 127.0.0.1 --port 0"}}',
    "index.html": "<p>Hello</p>",
    "a.test.mjs": "import {test} from 'vitest'; test('passes', () => {})",
    "empty.js": "",
    "timer.spec.js": "it('passes', () => { setInterval(() => {}, 1000) })",
    "Makefile": "OBJECTS := $(shell seq -f %g.o 900)\nall: $(OBJECTS)\n$(OBJECTS):\n\t@cc -O2 -c _big.c -o $@\n",
    # Go passes over a file whose name begins with an underscore.
    "_big.c": "".join(
        f"int f{i}(int n) {{ int s = 0; while (n--) s += n * n % {i + 2}; return s; }}\n" for i in range(900)
    ),
}
PACKAGES = ["vite@8.4.6", "vitest@4.1.12", "create-vite@9.4.1", "mocha@12.0.3"]

LISTEN = "import socket, time; port = socket.create_server(('127.0.0.1', 0))"
LOOP = "for step in range(600):"
COMMIT = (
    "git init -q --template= . && mkdir .git/hooks && echo {} >.git/hooks/pre-commit && chmod +x .git/hooks/pre-commit"
    " && git -c user.name=A -c user.email=a@example.invalid commit --allow-empty -m first"
)
COUNT = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"

HEALTHY = [
    Case("working", "pytest holds a port and prints every 2 s", "pytest -qs -k with_server"),
    Case("working", "`go test` computes", "go test -run Compute ./..."),
    Case("working", "a Go build with an empty cache", "GOCACHE=$PWD/cache go build -p 1 cmd/go"),
    Case("working", "`make -j` compiles in silence", "make -j2"),
    Case("working", "`pip install` from a slow server", "pip install -q --no-index -t lib $PEER/a-1-py3-none-any.whl"),
    Case("working", "sqlite3 counts", f"sqlite3 :memory: '{COUNT}'"),
    Case("working", "a JVM computes", "java Main compute"),
    Case("working", "Python computes at the lowest priority", "nice -n 19 " + python(LISTEN, "while 1: pass")),
    Case("working", "git's hook works", COMMIT.format("'for i in $(seq 600); do git count-objects >n; sleep 1; done'")),
    Case("working", "curl downloads a trickle", "curl -s $PEER/trickle -o file"),
    Case(
        "working",
        "Python downloads a trickle into memory",
        python("import os, urllib.request", "urllib.request.urlopen(os.environ['PEER'] + '/trickle').read()"),
    ),
    Case(
        "working",
        "Node downloads a trickle into memory",
        node("fetch(process.env.PEER + '/trickle').then(r => r.text())"),
    ),
    Case(
        "working",
        "a slow producer feeds `sort`",
        python("import time", LOOP, " print(step); time.sleep(1)") + " | sort",
    ),
    Case(
        "working",
        "multiprocessing computes",
        python("import multiprocessing", "multiprocessing.Pool(3).map(sum, [range(10**12)])"),
    ),
    Case(
        "working", "a Node timer appends to a file", node("setInterval(() => fs.appendFileSync('log', 'x\\n'), 1000)")
    ),
    Case(
        "working",
        "Node holds a port and a child, and appends to a file",
        node(
            "net.createServer().listen(0, '127.0.0.1'); child_process.spawn('cat');"
            "setInterval(() => fs.appendFile('log', 'x\\n', () => {}), 1000)"
        ),
    ),
    Case(
        "working",
        "asyncio holds a port and appends to a file",
        python(
            "import asyncio",
            "async def main():",
            " await asyncio.start_server(print, '127.0.0.1', 0)",
            " " + LOOP,
            "  open('log', 'a').write('x'); await asyncio.sleep(1)",
            "asyncio.run(main())",
        ),
    ),
    Case(
        "working",
        "a server idles beside its client's work",
        "python3 -m http.server 0 --bind 127.0.0.1 & sha256sum /dev/zero",
    ),
    Case(
        "working",
        "a lock's holder works while another waits",
        "flock lock sha256sum /dev/zero & sleep 0.5; flock lock true",
    ),
    Case("sleeping", "Python sleeps", python("import time; time.sleep(600)")),
    Case("sleeping", "Python holds a port and sleeps", python(LISTEN, "time.sleep(600)")),
    Case(
        "sleeping", "Python waits for an event, with a limit", python("import threading; threading.Event().wait(600)")
    ),
    Case(
        "sleeping",
        "`subprocess.run` with a timeout",
        python("import subprocess as s; s.run(['sleep', '600'], timeout=700)"),
    ),
    Case("sleeping", "Node has one long timer", node("setTimeout(() => {}, 600000)")),
    Case("sleeping", "`go test` sleeps", "go test -run Sleep ./..."),
    Case("sleeping", "a script sleeps while its server idles", "python3 -m http.server 0 --bind 127.0.0.1 & sleep 600"),
    Case("sleeping", "`sleep` feeds `tail`", "sleep 600 | tail -n 5"),
    Case("sleeping", "pytest waits for its own server", "pytest -q -k own_request"),
    Case("sleeping", "`timeout` stands above a server", "timeout 600 python3 -m http.server 0 --bind 127.0.0.1"),
    Case("sleeping", "`flock` has a limit", "flock -w 600 $HELD true"),
    Case(
        "sleeping",
        "Python waits for its alarm",
        python("import queue, signal", "signal.signal(signal.SIGALRM, exit); signal.alarm(600); queue.Queue().get()"),
    ),
    Case(
        "sleeping",
        "a pool's fork server is idle",
        python("import multiprocessing as m, time", "m.get_context('forkserver').Pool(1).map(time.sleep, [600])"),
    ),
]

STUCK = [
    Case("serving", "vite's dev server", "npm run dev", sure=True),
    Case("serving", "Python's http.server", "python3 -m http.server 0 --bind 127.0.0.1", sure=True),
    Case("serving", "a Node server", node("http.createServer().listen(0, '127.0.0.1')")),
    Case("serving", "a JVM server", "java Main serve"),
    Case("serving", "`go run` of a server", "go run ."),
    Case(
        "serving",
        "a server on a Unix socket",
        python("import socket; s = socket.socket(socket.AF_UNIX)", "s.bind('socket'); s.listen(); s.accept()"),
    ),
    Case("watching", "vitest's watch mode", "vitest --watch", sure=True),
    Case("watching", "`node --watch`", "node --watch empty.js", sure=True),
    Case("watching", "`tail -f`", "tail -f empty.js", sure=True),
    Case("watching", "`tail -f` feeds `grep`", "tail -f empty.js | grep ready", sure=True),
    Case("prompt", "pytest with pdb", "pytest -q -k debugger", tty=True),
    Case("prompt", "sqlite3's prompt", "sqlite3", tty=True),
    Case("prompt", "create-vite", "create-vite", tty=True),
    Case(
        "prompt",
        "Node's readline",
        node("readline.createInterface(process.stdin, process.stdout).question('? ', String)"),
        tty=True,
    ),
    Case("prompt", "`getpass`", python("import getpass; getpass.getpass()"), tty=True),
    Case("prompt", "git's hook asks", COMMIT.format("'read answer </dev/tty'"), tty=True),
    Case("blocked", "a pytest deadlock", "pytest -q -k deadlock", sure=True),
    Case("blocked", "a pytest deadlock feeds `tail`", "pytest -q -k deadlock 2>&1 | tail -n 5", sure=True),
    Case("blocked", "a `go test` deadlock", "go test -run Deadlock ./..."),
    Case("blocked", "a JVM deadlock", "java Main deadlock", sure=True),
    Case(
        "blocked",
        "Python takes one lock twice",
        python("import threading; l = threading.Lock(); l.acquire(); l.acquire()"),
        sure=True,
    ),
    Case("blocked", "git's hook waits for a lock", COMMIT.format("'flock $HELD true'")),
    Case("blocked", "a named pipe has no writer", "mkfifo pipe; sort pipe"),
    Case(
        "blocked",
        "a parent waits for a child whose pipe is full",
        python("import subprocess as s; s.Popen(['seq', '1000000'], stdout=s.PIPE).wait()"),
        sure=True,
    ),
    Case("blocked", "mocha is held by a timer", "mocha timer.spec.js"),
    Case("blocked", "curl's server never answers", "curl -s $PEER/silent"),
    Case("blocked", "Node's server never answers", node("http.get(process.env.PEER + '/silent')")),
]
