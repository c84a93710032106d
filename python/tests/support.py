"""Watching real processes, and one face for both clients."""

import asyncio
import inspect
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from shellhelper import AsyncJob, AsyncSession

ROOT = Path(__file__).parents[2]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return value


def stat(pid):
    """The fields of /proc/PID/stat after the name: state, parent and so on. Empty if it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def alive(pid):
    return stat(pid)[:1] not in ([], ["Z"])


def processes():
    return [int(path.name) for path in Path("/proc").iterdir() if path.name.isdigit()]


def descendants(pid):
    parents = {p: int(fields[1]) for p in processes() if (fields := stat(p))}
    found = [pid]
    for parent in found:
        found += [p for p in parents if parents[p] == parent]
    return found[1:]


class Sleeper:
    """A command whose child leaves its session and its parent. Both end by themselves after 100 s."""

    def __init__(self, folder):
        self.file = folder / "pids"
        self.command = (
            f"(setsid sh -c 'echo $$ >>{self.file}; exec sleep 100' >/dev/null 2>&1 &); "
            f"echo $$ >>{self.file}; echo started; sleep 100"
        )

    def pids(self):
        eventually(lambda: self.file.exists() and self.file.read_text().count("\n") >= 2)
        return [int(word) for word in self.file.read_text().split()]

    def gone(self):
        return not any(map(alive, self.pids()))


class Blocking:
    """Drives an async object with plain calls, each on an event loop of its own."""

    def __init__(self, inner):
        self._inner = inner

    def __getattr__(self, name):
        value = getattr(self._inner, name)
        return (lambda *args, **kwargs: self._settle(value(*args, **kwargs))) if callable(value) else value

    def _settle(self, value):
        async def wait(awaitable):
            return await awaitable

        if inspect.isawaitable(value):
            value = asyncio.run(wait(value))
        return Blocking(value) if isinstance(value, AsyncJob | AsyncSession) else value

    def __enter__(self):
        self.__getattr__("__aenter__")()
        return self

    def __exit__(self, *details):
        self.__getattr__("__aexit__")(*details)


@contextmanager
def agent(program, *args):
    argv = [sys.executable, "-c", "import os, sys, shellhelper\n" + program, *args]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def code_blocks(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.M | re.S)
