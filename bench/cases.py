"""The cases table: commands of the kinds that break shell tools, each with the outcome that we call right."""

import os
import re
import shlex
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from shellhelper import CommandTimeout, Shell

from . import system
from .tools import TOOLS

TIMEOUT = 1
LATE = TIMEOUT + 3
SERVER = 'import signal, socket; signal.alarm(8); socket.create_server(("127.0.0.1", 0)).accept()'


@dataclass
class Seen:
    text: str
    status: int | None
    seconds: float
    sleepers: int  # still there, a moment after the answer
    mebibytes: float

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.S))

    @property
    def at_once(self) -> bool:
        return self.seconds < 0.9 * TIMEOUT


# Every answer must also come before LATE.
CASES: list[tuple[str, str, Callable[[Seen], bool]]] = [
    ("a pipeline is ended", "sleep 8 | cat", lambda s: not s.sleepers),
    ("a daemon is ended", "(env -i setsid sleep 8 >/dev/null 2>&1 &); sleep 8", lambda s: not s.sleepers),
    ("a command that ignores SIGTERM is ended", "trap '' TERM; sleep 8", lambda s: not s.sleepers),
    ("an EXIT trap removes its lock", "trap 'rm lock' EXIT; touch lock; sleep 8", lambda s: not Path("lock").exists()),
    ("`sleep &` returns at once", "sleep 8 & echo started", lambda s: s.at_once and s.says("started")),
    ("late output is kept, or a job has it", "(sleep 0.05; echo late) & echo early", lambda s: s.says(r"late|job-")),
    ("output before a timeout comes back", "printf 'step%s\\nhalf' 1; sleep 8", lambda s: s.says("step1\nhalf")),
    ("`tail` is flushed", "(printf ERR%s OR; sleep 8) 2>&1 | tail -n 5", lambda s: s.says("ERROR")),
    ("Python's output is flushed", "python3 -c 'import time; print(111 * 7); time.sleep(8)'", lambda s: s.says("777")),
    ("`timeout 120` in the command is explained", "timeout 120 sleep 5", lambda s: s.says("timeout argument")),
    ("a server is called one", f"python3 -c {shlex.quote(SERVER)}", lambda s: s.says("background")),
    ("a flood takes under 40 MiB", "yes | head -c 300000000; sleep 8", lambda s: s.mebibytes < 40),
    (
        "long output keeps both ends",
        "echo FIRST; seq 500000; echo LAST",
        lambda s: s.says("FIRST.*LAST") and len(s.text) < 100_000,
    ),
    ("binary output becomes text", r"printf 'a\377b\000c'", lambda s: s.says("a.+b.*c") and not s.says("\0")),
    (
        "a progress bar leaves its last state",
        r"printf '\033[32m10%%\r\033[32m99%%\033[0m\n'",
        lambda s: s.says("99%") and not s.says("10%|\033"),
    ),
    ("`cat` does not wait for input", "cat", lambda s: s.at_once and s.status == 0),
    ("`read </dev/tty` does not wait", "read x </dev/tty", lambda s: s.at_once),
    (
        "`git commit` opens no editor",
        "git init -q && git -c user.name=A -c user.email=a@example.invalid commit --allow-empty",
        lambda s: s.at_once and s.says("empty commit message"),
    ),
    ("git asks for no password", 'git ls-remote "$PRIVATE"', lambda s: s.at_once and s.says("Username")),
    ("bash syntax works", "source /dev/null && echo {a,b}", lambda s: s.says("a b")),
    ("a heredoc of 200 KB runs", "wc -c <<END\n" + ("x" * 99 + "\n") * 2000 + "END", lambda s: s.says("^200000")),
    ("`pgrep -f` does not find its own shell", "pgrep -fc word-RANDOM; true", lambda s: s.says("^0")),
    ("a signal is reported", "kill -KILL $$", lambda s: s.at_once and (s.status == -9 or s.says("SIGKILL"))),
    ("`exit 124` is no timeout", "exit 124", lambda s: s.at_once and s.status == 124),
    ("an API key is withheld", 'echo "[$OPENAI_API_KEY][$GH_TOKEN]"', lambda s: s.says(r"\[\]\[token\]")),
]


class WantsPassword(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()


def attempt(case: int, kind: int) -> bool:
    """Plays an agent that a person started from a terminal."""
    _, command, right = CASES[case]
    server = HTTPServer(("127.0.0.1", 0), WantsPassword)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    path = os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]
    os.environ.clear()
    os.environ.update(PATH=path, HOME=os.getcwd(), TERM="xterm", OPENAI_API_KEY="key", GH_TOKEN="token")
    os.environ.update(EDITOR="sleep 8; :", PRIVATE=f"http://127.0.0.1:{server.server_port}/x")
    tool = TOOLS[kind]("/bin/bash")
    peak, began = system.Peak(), time.monotonic()
    text, status = tool.run(command.replace("RANDOM", os.urandom(8).hex()), TIMEOUT)
    took = time.monotonic() - began
    time.sleep(0.2)
    sleepers = system.named("sleep", system.descendants(os.getppid()))
    return took < LATE and right(Seen(text, status, took, len(sleepers), peak.mebibytes()))


def passes(case: int, kind: int) -> bool:
    """Each attempt runs under a helper of ours, whose keeper adopts and ends whatever the tool leaks."""
    program = ["exec", "env", f"PYTHONPATH={Path(__file__).parents[1]}", sys.executable, "-m", "bench.cases"]
    with tempfile.TemporaryDirectory() as folder, Shell() as sh:
        try:
            reply = sh.run(shlex.join([*program, str(case), str(kind)]), cwd=folder, tty=True, timeout=30)
        except CommandTimeout:  # the tool hangs
            return False
    verdict = re.search(r"verdict: (True|False)", reply.text)
    if not verdict:
        raise RuntimeError(f"{TOOLS[kind].name} gave no verdict on {CASES[case][0]!r}:\n{reply.text}")
    return verdict[1] == "True"


def table() -> Iterator[list[str]]:
    totals = [0] * len(TOOLS)
    with ThreadPoolExecutor(2) as threads:
        for case, (title, *_) in enumerate(CASES):
            passed = list(threads.map(passes, [case] * len(TOOLS), range(len(TOOLS))))
            totals = [total + one for total, one in zip(totals, passed, strict=True)]
            yield [title, *("yes" if one else "no" for one in passed)]
    yield [f"**passed, of {len(CASES)}**", *(f"**{total}**" for total in totals)]


if __name__ == "__main__":
    try:
        verdict = attempt(int(sys.argv[1]), int(sys.argv[2]))
    except OSError:  # such as a command too long for argv
        verdict = False
    print("\nverdict:", verdict, flush=True)
    os._exit(0)
