"""The verdicts on the corpus, how soon the model is told, and what sampling costs.

`python -m bench.verdicts --help` shows how to run a part of it, or under another limit.
"""

import argparse
import fcntl
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from shellhelper import Shell

from . import system
from .corpus import FILES, HEALTHY, PACKAGES, STUCK, Case
from .tables import show
from .tools import TOOLS, OursAsync

VERDICTS = ["working", "sleeping", "serving", "watching", "prompt", "blocked", "unknown"]
STUCK_VERDICTS = {case.label for case in STUCK}
SHORT_LIMIT, LONG_LIMIT = 5, 30
# The peers have no terminal to offer, so they get no prompt.
FOR_PEERS = ["Python's http.server", "`tail -f`", "Python takes one lock twice", "curl's server never answers"]


class Judged(NamedTuple):
    case: Case
    verdict: str
    seconds: float
    handed_back: bool
    text: str


class Peer(BaseHTTPRequestHandler):
    """Never answers /silent, and answers anything else at 200 bytes a second."""

    def do_GET(self) -> None:
        with suppress(OSError):
            if self.path == "/silent":
                self.rfile.read(1)
                return
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Length: 1000000\r\n\r\n")
            for _ in range(10_000):
                self.wfile.write(b"x" * 100)
                time.sleep(0.5)


@contextmanager
def workspace() -> Iterator[Path]:
    """Installs and builds what the corpus needs, and sets its variables."""
    packages = Path(sys.prefix, "corpus")
    if not (packages / "node_modules/.bin/vite").exists():
        subprocess.run(["npm", "install", "--silent", "--prefix", packages, *PACKAGES], check=True)
    with tempfile.TemporaryDirectory() as name, ThreadingHTTPServer(("127.0.0.1", 0), Peer) as peer:
        root = Path(name)
        (root / "node_modules").symlink_to(packages / "node_modules")
        (files := root / "files").mkdir()
        for file, text in FILES.items():
            (files / file).write_text(text)
        subprocess.run("javac Main.java && go test -run None >/dev/null", shell=True, cwd=files, check=True)
        threading.Thread(target=peer.serve_forever, daemon=True).start()
        path = f"{Path(sys.executable).parent}:{root}/node_modules/.bin:{os.environ['PATH']}"
        os.environ.update(PATH=path, PEER=f"http://127.0.0.1:{peer.server_port}", no_proxy="127.0.0.1")
        # The peers' packages bring pytest plugins that take seconds to load.
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        with (root / "held").open("w") as held:
            fcntl.flock(held, fcntl.LOCK_EX)
            os.environ["HELD"] = held.name
            yield root
        peer.shutdown()


def judge(root: Path, limit: float, preset: str, case: Case) -> Judged:
    folder = shutil.copytree(root / "files", tempfile.mkdtemp(dir=root), dirs_exist_ok=True)
    with Shell(preset=preset) as sh:
        sh.run("true")
        began = time.monotonic()
        reply = sh.call_tool("shell", {"command": case.command, "timeout": limit, "tty": case.tty, "cwd": folder})
        seconds = time.monotonic() - began
    if not reply.result or not reply.result.verdict:
        return Judged(case, "ended", seconds, False, reply.text)
    return Judged(case, reply.result.verdict, seconds, reply.result.cause == "running", reply.text)


def confusion(root: Path, cases: list[Case], limit: float, preset: str, lanes: int = 4) -> list[Judged]:
    with ThreadPoolExecutor(lanes) as threads:
        results = list(threads.map(partial(judge, root, limit, preset), cases))
    counts = Counter((each.case.label, each.verdict) for each in results)
    columns = [*VERDICTS, "ended"]
    show(
        [f"label, at {limit:g} s {preset}".strip(), *columns],
        ([label, *(counts[label, given] or "" for given in columns)] for label in VERDICTS[:-1]),
    )
    wrong = [each for each in results if each.verdict != each.case.label]
    alarms = sum(each.verdict in STUCK_VERDICTS and each.case in HEALTHY for each in wrong)
    print(f"\nRight: {len(results) - len(wrong)} of {len(results)}. Healthy and called stuck: {alarms}.", end=" ")
    print(f"Load: {os.getloadavg()[0]:.0f}.")
    for each in wrong:
        print(f"- {each.case.title}: {each.verdict}")
    healthy = [each for each in results if each.case in HEALTHY]
    print(f"Healthy and told that waiting will not help: {sum('will not help' in each.text for each in healthy)}.")
    if preset:
        print(f"Healthy and handed back: {sum(each.handed_back for each in healthy)} of {len(healthy)}.")
        kinds: dict[str, list[Judged]] = {}
        for each in results:
            if each.case in STUCK:
                kinds.setdefault(each.case.label + (", sure" if each.case.sure else ""), []).append(each)
        show(["label", "handed back", "median s", "least s", "most s"], starmap(hand_backs, sorted(kinds.items())))
    return results


def hand_backs(kind: str, results: list[Judged]) -> list[str]:
    seconds = [each.seconds for each in results]
    count = f"{sum(each.handed_back for each in results)} of {len(results)}"
    return [kind, count, *(f"{pick(seconds):.1f}" for pick in (statistics.median, min, max))]


def time_tool(kind: int) -> None:
    """Prints the seconds that one tool takes to answer each of FOR_PEERS."""

    def seconds(title: str) -> str:
        [command] = [case.command for case in STUCK if case.title == title]
        with TOOLS[kind]("/bin/bash") as tool:
            began = time.monotonic()
            tool.run(command, LONG_LIMIT)
            return f"{time.monotonic() - began:.1f}"

    with ThreadPoolExecutor(len(FOR_PEERS)) as threads:
        print(*threads.map(seconds, FOR_PEERS), flush=True)
    os._exit(0)


def beside_peers(root: Path) -> None:
    """Each tool runs under a helper of ours, which ends whatever it leaks."""

    def column(kind: int) -> list[str]:
        program = ["env", f"PYTHONPATH={os.pathsep.join(sys.path)}", sys.executable, "-m", "bench.verdicts"]
        with Shell() as sh:
            command = shlex.join([*program, "--tool", str(kind)])
            return sh.run(command, cwd=str(root / "files"), timeout=4 * LONG_LIMIT).stdout.split()

    def under_preset(title: str) -> str:
        [case] = [case for case in STUCK if case.title == title]
        return f"{judge(root, LONG_LIMIT, 'coding', case).seconds:.1f}"

    kinds = [number for number, tool in enumerate(TOOLS) if tool is not OursAsync]
    with ThreadPoolExecutor(len(kinds) + len(FOR_PEERS)) as threads:
        ours, columns = threads.map(under_preset, FOR_PEERS), threads.map(column, kinds)
        heads = [f"seconds until told, at {LONG_LIMIT} s", "Shell, coding", *(TOOLS[kind].name for kind in kinds)]
        show(heads, zip(FOR_PEERS, ours, *columns, strict=True))


def sampling_share(member: str, tty: bool) -> str:
    """Returns the helper's share of a core while a silent tree of 50 runs."""
    before = set(system.descendants(os.getpid()))
    with Shell() as sh:
        sh.run("true")
        [helper] = system.named("shellhelper", list(set(system.descendants(os.getpid())) - before))
        with ThreadPoolExecutor(1) as thread:
            command = f"mkfifo pipe; exec 5<>pipe; for i in $(seq 49); do {member} & done; wait"
            with tempfile.TemporaryDirectory() as folder:
                call = thread.submit(
                    sh.call_tool, "shell", {"command": command, "timeout": 22, "tty": tty, "cwd": folder}
                )
                cpu, began = system.cpu_seconds(helper), time.monotonic()
                time.sleep(21)
                share = (system.cpu_seconds(helper) - cpu) / (time.monotonic() - began)
                if call.done():
                    raise RuntimeError(f"the tree ended early: {call.result().text}")
                call.result()
    return f"{100 * share:.2f}"


def sampling_cost() -> None:
    # A member that has run since the last sample is read in full, however little it did.
    members = {"49 asleep": "sleep 60", "49 that wake every 0.2 s": "while :; do read -t 0.2 -u 5; done"}
    rows = ([title, sampling_share(member, False), sampling_share(member, True)] for title, member in members.items())
    show(["% of a core for a shell and", "no input", "a terminal"], rows)


def report() -> None:
    with workspace() as root:
        confusion(root, HEALTHY + STUCK, SHORT_LIMIT, "")
        confusion(root, HEALTHY + STUCK, LONG_LIMIT, "coding")
        beside_peers(root)
    sampling_cost()


def main() -> None:
    parser = argparse.ArgumentParser(description="Judge some of the corpus, and print what the model would read.")
    parser.add_argument("words", nargs="*", help="run the cases whose label or title has one of these")
    parser.add_argument("--limit", type=float, default=SHORT_LIMIT)
    parser.add_argument("--preset", default="")
    parser.add_argument("--lanes", type=int, default=4, help="how many run at once")
    parser.add_argument("--tool", type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.tool is not None:
        time_tool(given.tool)
    cases = [case for case in HEALTHY + STUCK if any(word in case.label + case.title for word in given.words or [""])]
    with workspace() as root:
        for each in confusion(root, cases, given.limit, given.preset, given.lanes):
            print(f"\n## {each.case.title}: {each.verdict} after {each.seconds:.1f} s\n{each.text[-1000:]}")


if __name__ == "__main__":
    main()
