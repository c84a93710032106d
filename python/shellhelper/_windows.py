"""The twins of _process.py and _unix.py. Windows cannot poll a pipe, so each pipe has a thread."""

from __future__ import annotations

import contextlib
import io
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence

from ._lines import LineBuffer

assert sys.platform == "win32"

BINARY = "shellhelper.exe"

_CHUNK = 1 << 16
_LAST_WAIT = 3.0
_SIGNAL_POLL = 0.1


def await_wakeup(wakeups: queue.SimpleQueue[None]) -> None:
    """May return early. Ctrl-C does not interrupt a wait here, so the wait is short."""
    with contextlib.suppress(queue.Empty):
        wakeups.get(timeout=_SIGNAL_POLL)


def become(binary: str, args: list[str]) -> None:
    """Windows has no exec. The helper shares our console, so it gets Ctrl-C by itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.exit(subprocess.call([binary, *args]))


def stand_in(folder: str, scratch: str) -> str:
    """There is none here, so the start fails."""
    raise FileNotFoundError(f"its folder, {folder}, is gone")


def _start_thread(target: Callable[..., None], *args: object) -> None:
    threading.Thread(target=target, args=args, name="shellhelper-pipe", daemon=True).start()


class Process:
    """Any thread may call wake. The rest is for one thread at a time, and only exchange and finish block."""

    def __init__(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str], on_stderr: Callable[[bytes], None]
    ) -> None:
        self._on_stderr = on_stderr
        self._events: queue.SimpleQueue[tuple[str, bytes]] = queue.SimpleQueue()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._unsent = 0
        self._lines = LineBuffer()
        # With a console of its own, which has no window, the helper does not get the terminal's Ctrl-C.
        pipe, flags = subprocess.PIPE, subprocess.CREATE_NO_WINDOW
        child = subprocess.Popen(argv, 0, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, creationflags=flags)
        self._child, self._stderr_open = child, True
        with contextlib.ExitStack() as on_failure:  # Python starts no thread while it exits.
            on_failure.enter_context(child)
            on_failure.callback(child.kill)
            _start_thread(self._write, child.stdin)
            _start_thread(self._read, child.stdout, "out")
            _start_thread(self._read, child.stderr, "err")
            on_failure.pop_all()

    def _read(self, pipe: io.FileIO, kind: str) -> None:
        with pipe, contextlib.suppress(OSError):
            while data := pipe.read(_CHUNK):
                self._events.put((kind, data))
        self._events.put((kind, b""))

    def _write(self, pipe: io.FileIO) -> None:
        with pipe, contextlib.suppress(OSError):  # The reader of stdout notices a helper that is gone.
            for piece in iter(self._outbox.get, None):
                pipe.write(piece)
                self._events.put(("sent", piece))

    def wake(self) -> None:
        """Makes exchange return."""
        self._events.put(("wake", b""))

    def send(self, line: bytes) -> None:
        for start in range(0, len(line), _CHUNK):
            self._outbox.put(line[start : start + _CHUNK])
        self._unsent += len(line)

    @property
    def sending(self) -> bool:
        return self._unsent > 0

    def end_input(self) -> None:
        self._outbox.put(None)

    def exchange(self, patience: float) -> list[bytes] | None:
        """Waits for traffic and returns the lines that it completed, or None if the process gave no sign of life.

        Raises EOFError at the end of its output.
        """
        try:
            kind, data = self._events.get(timeout=patience)
        except queue.Empty:
            return None
        if kind == "out":
            return self._lines.add(data)
        if kind == "sent":
            self._unsent -= len(data)
            return [] if len(data) == _CHUNK else None  # A short piece fits in the pipe of a helper that hangs.
        if kind == "err" and data:
            self._on_stderr(data)
        elif kind == "err":
            self._stderr_open = False
        return None

    def finish(self, *, kill: bool) -> int:
        """Returns the exit status, once the process is gone. Its jobs end with it."""
        self.end_input()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(0 if kill else _LAST_WAIT)
        self._child.kill()
        status, deadline = self._child.wait(), time.monotonic() + _LAST_WAIT
        while self._stderr_open and (left := deadline - time.monotonic()) > 0:
            with contextlib.suppress(EOFError):
                self.exchange(left)
        return status
