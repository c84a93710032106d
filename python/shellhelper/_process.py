"""The helper as a child process that takes and gives lines."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from ._lines import LineBuffer

assert sys.platform != "win32"

_CHUNK = 1 << 16
_LAST_WAIT = 3.0

_fork_lock = threading.RLock()
_running: set[Process] = set()


def _no_forks() -> contextlib.AbstractContextManager[object]:
    """Held while pipes are opened or closed, so that a fork sees all of a process's pipes or none."""
    # As Python exits, it may have stopped a thread that holds the lock.
    return contextlib.nullcontext() if sys.is_finalizing() else _fork_lock


def _disown_all() -> None:
    """A forked worker that held the pipes would keep the helper alive after the agent's death."""
    while _running:
        _running.pop().disown()
    _fork_lock.release()


os.register_at_fork(before=_fork_lock.acquire, after_in_parent=_fork_lock.release, after_in_child=_disown_all)


class _WakePipe:
    """It closes with its last reference, so that a thread with no lock never writes to a reused descriptor."""

    ends: tuple[int, ...] = ()

    def __init__(self) -> None:
        self.ends = self.reader, self.writer = os.pipe()
        for fd in self.ends:
            os.set_blocking(fd, False)

    def __del__(self, close: Callable[[int], None] = os.close) -> None:  # As Python exits, os may be gone.
        for fd in self.ends:
            close(fd)


class Process:
    """Any thread may call wake. The rest is for one thread at a time, and only exchange and finish block."""

    def __init__(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str], on_stderr: Callable[[bytes], None]
    ) -> None:
        with _no_forks(), contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:

            def pipe(reader: contextlib.ExitStack, writer: contextlib.ExitStack) -> tuple[int, int]:
                ends = os.pipe()
                for fd, owner in zip(ends, (reader, writer), strict=True):
                    owner.callback(os.close, fd)
                    os.set_blocking(fd, owner is theirs)
                return ends

            self._input = ours.enter_context(contextlib.ExitStack())
            stdin, self._stdin = pipe(theirs, self._input)
            self._stdout, stdout = pipe(ours, theirs)
            self._stderr, stderr = pipe(ours, theirs)
            wake_pipe = _WakePipe()
            # In a session of its own, the helper does not get the terminal's Ctrl-C.
            self._child = subprocess.Popen(
                argv, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd, env=env, start_new_session=True
            )
            self._wake_pipe: _WakePipe | None = wake_pipe
            self._pipes = ours.pop_all()
            _running.add(self)
        self._on_stderr = on_stderr
        self._lines = LineBuffer()
        self._poll = select.poll()
        for fd in (self._stdout, self._stderr, wake_pipe.reader):
            self._poll.register(fd, select.POLLIN)
        self._unsent: deque[memoryview] = deque()
        self._input_open = True

    def wake(self) -> None:
        """Makes exchange return."""
        if pipe := self._wake_pipe:
            try:
                os.write(pipe.writer, b".")
            except BlockingIOError:
                pass  # A full pipe wakes it too.

    def send(self, line: bytes) -> None:
        if self._input_open:
            self._unsent.append(memoryview(line))
            if len(self._unsent) == 1:
                self._write()

    @property
    def sending(self) -> bool:
        return bool(self._unsent)

    def end_input(self) -> None:
        if self._input_open:
            self._input_open = False
            self._unsent.clear()
            self._write()
            with _no_forks():
                self._input.close()

    def exchange(self, patience: float) -> list[bytes] | None:
        """Waits for traffic and returns the lines that it completed, or None if the process gave no sign of life.

        Raises EOFError at the end of its output.
        """
        lines = None
        for fd, _ in self._poll.poll(patience * 1000):
            if fd == self._stdout:
                lines = self._lines.add(os.read(fd, _CHUNK))
            elif fd == self._stderr:
                self._read_stderr()
            elif fd == self._stdin:  # The helper has made room in a full pipe.
                self._write()
                lines = lines or []
            else:
                os.read(fd, _CHUNK)
        return lines

    def _read_stderr(self) -> None:
        if data := os.read(self._stderr, _CHUNK):
            self._on_stderr(data)
        else:
            self._poll.unregister(self._stderr)

    def _write(self) -> None:
        try:
            while self._unsent:
                self._unsent[0] = self._unsent[0][os.write(self._stdin, self._unsent[0]) :]
                if not self._unsent[0]:
                    self._unsent.popleft()
        except BlockingIOError:
            self._poll.register(self._stdin, select.POLLOUT)
            return
        except BrokenPipeError:
            self.end_input()
        with contextlib.suppress(KeyError):
            self._poll.unregister(self._stdin)

    def finish(self, *, kill: bool) -> int:
        """Returns the exit status, once the process is gone."""
        self.end_input()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(0 if kill else _LAST_WAIT)
        if self._child.poll() is None:  # It is not reaped, so its group is still its own.
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)  # A launcher may have the helper as a child.
        status = self._child.wait()
        # The keepers of a killed helper hold its stderr until they have ended their commands.
        deadline = time.monotonic() + (_LAST_WAIT if status < 0 else 0)
        stderr = select.poll()
        stderr.register(self._stderr, select.POLLIN)
        while stderr.poll(max(0, deadline - time.monotonic()) * 1000) and (data := os.read(self._stderr, _CHUNK)):
            self._on_stderr(data)
            if time.monotonic() > deadline:
                break
        with _no_forks():
            _running.discard(self)
            self._wake_pipe = None
            self._pipes.close()
        return status

    def disown(self) -> None:
        self._wake_pipe = None
        self._child.returncode = 0  # It is not this process's child to wait for.
        self._pipes.close()
