"""The helper as a child process that takes and gives lines."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from ._results import ExecutionError

_CHUNK = 1 << 16
_LAST_WAIT = 3.0

# Held while pipes are opened or closed, so that a fork sees all of a process's pipes or none.
fork_lock = threading.RLock()
_running: set[Process] = set()


def _disown_all() -> None:
    """A forked worker that held the pipes would keep the helper alive after the agent's death."""
    while _running:
        _running.pop().disown()
    fork_lock.release()


os.register_at_fork(before=fork_lock.acquire, after_in_parent=fork_lock.release, after_in_child=_disown_all)


class Process:
    """Any thread may call send and end_input, which never block. One thread calls exchange, then finish."""

    def __init__(
        self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str], on_stderr: Callable[[bytes], None]
    ) -> None:
        with fork_lock, contextlib.ExitStack() as ours, contextlib.ExitStack() as theirs:

            def pipe(reader: contextlib.ExitStack, writer: contextlib.ExitStack) -> tuple[int, int]:
                ends = os.pipe()
                for fd, owner in zip(ends, (reader, writer), strict=True):
                    owner.callback(os.close, fd)
                    os.set_blocking(fd, owner is theirs)
                return ends

            self._input = ours.enter_context(contextlib.ExitStack())
            try:
                stdin, self._stdin = pipe(theirs, self._input)
                self._stdout, stdout = pipe(ours, theirs)
                self._stderr, stderr = pipe(ours, theirs)
                self._woken, self._wake = pipe(ours, ours)
                # In a session of its own, the helper does not get the terminal's Ctrl-C.
                self._child = subprocess.Popen(
                    argv, stdin=stdin, stdout=stdout, stderr=stderr, cwd=cwd, env=env, start_new_session=True
                )
            except OSError as error:
                raise ExecutionError(f"Cannot start the shell helper with {argv[0]!r}: {error}") from error
            self._pipes = ours.pop_all()
            _running.add(self)
        self.inherited = False  # by a forked worker, which must leave it alone
        self._on_stderr = on_stderr
        self._partial: list[bytes] = []
        self._poll = select.poll()
        for fd in (self._stdout, self._stderr, self._woken):
            self._poll.register(fd, select.POLLIN)
        self._lock = threading.RLock()  # guards the rest; a finalizer may enter it again
        self._unsent: deque[memoryview] = deque()
        self._accepting = True

    def send(self, line: bytes) -> None:
        with self._lock:
            if not self._accepting:
                return
            # Only a write that cannot be partial is made here, where Ctrl-C could come between its parts.
            if not self._unsent and len(line) <= select.PIPE_BUF:
                try:
                    os.write(self._stdin, line)
                    return
                except OSError:
                    pass
            self._unsent.append(memoryview(line))
            self._rouse()

    def end_input(self) -> None:
        with self._lock:
            if self._accepting:
                self._accepting = False
                self._rouse()

    def _rouse(self) -> None:
        with contextlib.suppress(BlockingIOError):
            os.write(self._wake, b".")

    def exchange(self, patience: float) -> list[bytes] | None:
        """Waits for traffic and returns the lines that it completed, or None if the process gave no sign of life.

        Raises EOFError at the end of its output.
        """
        lines = None
        for fd, _ in self._poll.poll(patience * 1000):
            if fd == self._stdout:
                lines = self._read_lines()
            elif fd == self._stderr:
                self._read_stderr()
            else:
                with contextlib.suppress(BlockingIOError):
                    os.read(self._woken, _CHUNK)
                self._write()
                if fd == self._stdin:  # it has made room in a full pipe
                    lines = lines or []
        return lines

    def _read_lines(self) -> list[bytes]:
        data = os.read(self._stdout, _CHUNK)
        if not data:
            raise EOFError
        *lines, rest = data.split(b"\n")
        if lines:
            lines[0] = b"".join((*self._partial, lines[0]))
            self._partial.clear()
        self._partial.append(rest)
        return lines

    def _read_stderr(self) -> None:
        if data := os.read(self._stderr, _CHUNK):
            self._on_stderr(data)
        else:
            self._poll.unregister(self._stderr)

    def _write(self) -> None:
        with self._lock:
            try:
                while self._unsent and self._accepting:
                    self._unsent[0] = self._unsent[0][os.write(self._stdin, self._unsent[0]) :]
                    if not self._unsent[0]:
                        self._unsent.popleft()
            except BlockingIOError:
                self._poll.register(self._stdin, select.POLLOUT)
                return
            except BrokenPipeError:
                self._accepting = False
            with contextlib.suppress(KeyError):
                self._poll.unregister(self._stdin)
        if not self._accepting:
            with fork_lock:
                self._input.close()

    def finish(self, *, kill: bool) -> int:
        """Returns the exit status, once the process is gone."""
        self.end_input()
        self._write()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(0 if kill else _LAST_WAIT)
        if self._child.poll() is None:  # not reaped, so its group is still its own
            with contextlib.suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)  # a launcher may have the helper as a child
        status = self._child.wait()
        # The keepers of a killed helper hold its stderr until they have ended their commands.
        deadline = time.monotonic() + (_LAST_WAIT if status < 0 else 0)
        last_words = select.poll()
        last_words.register(self._stderr, select.POLLIN)
        while last_words.poll(max(0, deadline - time.monotonic()) * 1000) and (data := os.read(self._stderr, _CHUNK)):
            self._on_stderr(data)
            if time.monotonic() > deadline:
                break
        with fork_lock:
            _running.discard(self)
            self._pipes.close()
        return status

    def disown(self) -> None:
        self.inherited = True
        self._child.returncode = 0  # it is not this process's child to wait for
        self._pipes.close()
