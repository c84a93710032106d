"""JSON-RPC with one helper process, from its start to its end."""

from __future__ import annotations

import atexit
import itertools
import json
import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from ._binary import VERSION
from ._process import Process
from ._results import ExecutionError, to_error

_log = logging.getLogger("shellhelper")
_STDERR_KEPT = 4000
_MAX_BACKLOG = 1 << 20
_PINGS = 5  # in each ping_timeout


class Call:
    """A request under way. The connection's thread calls wake whenever there is news."""

    def __init__(self, wake: Callable[[], None]) -> None:
        self.id = 0
        self.done = False
        self._wake = wake
        self._answer: dict[str, Any] | str = ""
        self._output: deque[tuple[str, str]] = deque()
        # Each count has one writer, so they need no lock.
        self._queued = self._taken = self._dropped = 0

    def add_output(self, stream: str, data: str) -> None:
        if self._queued - self._taken > _MAX_BACKLOG:
            self._dropped += 1
            return
        self._queued += len(data)
        self._output.append((stream, data))
        self._wake()

    def take_output(self) -> Iterator[tuple[str, str]]:
        while self._output:
            stream, data = self._output.popleft()
            self._taken += len(data)
            yield stream, data

    def finish(self, answer: dict[str, Any] | str) -> None:
        """Takes the helper's response, or the reason why there will be none."""
        self._answer, self.done = answer, True
        self._wake()

    def result(self) -> dict[str, Any]:
        if isinstance(self._answer, str):
            raise ExecutionError(self._answer)
        error = self._answer.get("error")
        data: dict[str, Any] = error.get("data", {}) if error else self._answer["result"]
        if self._dropped:
            data["dropped_notifications"] = data.get("dropped_notifications", 0) + self._dropped
        if error:
            raise to_error(error)
        return data


class _Broken(Exception):
    """The helper is of no more use. The message completes "The shell helper ..."."""


class Connection:
    """Safe across threads. A thread of its own reads the replies and pings the helper."""

    def __init__(self, argv: Sequence[str], cwd: str | None, env: Mapping[str, str], ping_timeout: float) -> None:
        self._ping_timeout = ping_timeout
        self._grace = 0.0
        self._stderr = b""
        self._ids = itertools.count(1)
        self._lock = threading.Lock()  # guards the next three
        self._calls: dict[int, Call] = {}
        self._held: dict[int, bytes] | None = {}  # requests that wait for the version check; None after it
        self._failure = ""
        self._closing = False
        self._process = Process(argv, cwd, env, self._note_stderr)
        self._ping()
        self._thread = threading.Thread(target=self._serve, name="shellhelper", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    @property
    def usable(self) -> bool:
        return not (self._closing or self._process.inherited)

    def send(self, call: Call, method: str, params: str) -> None:
        call.id = next(self._ids)
        # The id comes first, where the helper finds it even in a line that is too long.
        line = f'{{"jsonrpc":"2.0","id":{call.id},"method":"{method}","params":{params}}}\n'.encode()
        with self._lock:
            if self._failure:
                call.finish(self._failure)
                return
            self._calls[call.id] = call
            if self._held is None:
                self._process.send(line)
            else:
                self._held[call.id] = line

    def cancel(self, call: Call) -> None:
        """The call is done once its processes are gone."""
        with self._lock:
            if self._held is None and call.id in self._calls:
                self._process.send(b'{"jsonrpc":"2.0","method":"cancel","params":{"id":%d}}\n' % call.id)
                return
            self._calls.pop(call.id, None)
            (self._held or {}).pop(call.id, None)
        call.finish("Cancelled.")

    def shut(self) -> None:
        """Tells the helper to end everything, and does not wait."""
        if self.usable:
            self._closing = True
            self._process.end_input()

    def close(self) -> None:
        self.shut()
        self._thread.join()

    def _ping(self) -> None:
        self._process.send(b'{"jsonrpc":"2.0","id":%d,"method":"info"}\n' % next(self._ids))

    def _note_stderr(self, data: bytes) -> None:
        self._stderr = (self._stderr + data)[-_STDERR_KEPT:]
        if self._held is None:
            _log.warning("%s", data.decode(errors="replace").rstrip())

    def _serve(self) -> None:
        why = ""
        try:
            self._converse()
        except EOFError:
            pass
        except _Broken as error:
            why = str(error)
        except Exception as error:  # whatever it is, the calls must not be left waiting
            why = f"sent a line that cannot be used ({error!r:.300})"
        if self._closing:
            why, kill = "was closed", bool(why)
        else:
            self._closing, kill = True, bool(why)
        status = self._process.finish(kill=kill)
        why = why or (f"was killed by signal {-status}" if status < 0 else f"exited with status {status}")
        if self._held is None:
            why += ". The command may have partly run and was not repeated, so check its effects before you retry"
        else:
            why += " before it was ready, so nothing ran"
        with self._lock:
            self._failure = f"The shell helper {why}.\n{self._stderr.decode(errors='replace')}".strip()
            calls, self._calls = self._calls, {}
        for call in calls.values():
            call.finish(self._failure)
        atexit.unregister(self.close)

    def _converse(self) -> None:
        step, missed = self._ping_timeout / _PINGS, 0
        due = time.monotonic() + step
        while not (self._closing and self._held is not None):
            lines = self._process.exchange(max(0, due - time.monotonic()))
            for line in lines or ():
                if self._held is None:
                    self._dispatch(json.loads(line))
                else:
                    self._greet(line)
            # Steps are counted, not time, so that a suspended agent does not blame its helper.
            if self._held is None and (lines is not None or not (self._calls or self._closing)):
                missed, due = 0, time.monotonic() + step
            elif time.monotonic() >= due:
                missed, due = missed + 1, time.monotonic() + step
                if missed >= _PINGS + (self._grace / step if self._closing else 0):
                    raise _Broken(f"did not answer for {self._ping_timeout:g} s and was ended")
                if self._held is None:
                    self._ping()
        raise _Broken("was closed")

    def _greet(self, line: bytes) -> None:
        try:
            info = json.loads(line[max(0, line.find(b'{"id":')) :])["result"]
        except (ValueError, TypeError, KeyError):  # a login script's greeting, which may lack its last newline
            self._note_stderr(line + b"\n")
            return
        if info["version"] != VERSION:
            raise _Broken(f"is version {info['version']} and this package needs {VERSION}. It was ended")
        self._grace = info["settings"]["kill_grace"]
        with self._lock:
            for request in (self._held or {}).values():
                self._process.send(request)
            self._held = None

    def _dispatch(self, message: dict[str, Any]) -> None:
        if "method" in message:
            output = message["params"]
            self._calls[output["id"]].add_output(output["stream"], output["data"])
            return
        with self._lock:
            call = self._calls.pop(int(message["id"]), None)
        if call:  # a ping has none
            call.finish(message)
