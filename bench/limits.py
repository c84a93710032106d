"""How far a tree gets past max_memory and max_processes. Each command notes its own growth, and stops by itself."""

import shlex
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from shellhelper import Shell

from .tables import show

ROUNDS = 15
GROW = """
import os, sys, time
pause, kept, note = float(sys.argv[1]), [], os.open("reached", os.O_WRONLY | os.O_CREAT)
for _ in range(1500):
    kept.append(b"x" * 2**20)
    pages = int(open("/proc/self/statm").read().split()[1])
    os.pwrite(note, b"%9d" % (pages * os.sysconf("SC_PAGESIZE") >> 20), 0)
    pause and time.sleep(pause)
"""
PYTHON = shlex.join([sys.executable, "-c", GROW])
FORK = "for ((n = 2; n < 1000; n++)); do sleep 9 & printf %9d $n 1<>reached; done; wait"


def reached(command: str, **settings: Any) -> int:
    with tempfile.TemporaryDirectory() as folder, Shell(**settings) as sh:
        reply = sh.call_tool("shell", {"command": command, "cwd": folder})
        if not reply.result or reply.result.cause != "resource":
            raise RuntimeError(f"no limit ended the command: {reply.text}")
        return int(Path(folder, "reached").read_text())


def row(title: str, command: str, **settings: Any) -> list[object]:
    figures = [reached(command, **settings) for _ in range(ROUNDS)]
    return [title, statistics.median(figures), max(figures)]


def report() -> None:
    rows = [
        row("256 MiB, filled as fast as Python can", f"{PYTHON} 0", max_memory=256 << 20),
        row("256 MiB, filled at 1 MiB in 10 ms", f"{PYTHON} 0.01", max_memory=256 << 20),
        row("100 processes, started as fast as bash can", FORK, max_processes=100),
    ]
    show(["limit", "median reached", "most reached"], rows)
