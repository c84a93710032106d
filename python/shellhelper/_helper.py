"""A client's helper: how it is launched, and a new one whenever the last has died."""

from __future__ import annotations

import base64
import os
import weakref
from collections.abc import Mapping, Sequence

from ._binary import find_binary
from ._connection import Connection
from ._process import fork_lock
from ._requests import encode
from ._results import ExecutionError


def current_folder() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


class Helper:
    def __init__(self, launcher: Sequence[str] | None, ping_timeout: float, settings: Mapping[str, object]) -> None:
        if launcher is not None and (isinstance(launcher, str) or not launcher):
            raise ValueError(f'launcher must be a list of words, such as ["ssh", "box", "shellhelper"]: {launcher!r}')
        if not 0 < ping_timeout <= 86400:
            raise ValueError(f"ping_timeout must be above 0 and at most 86400 seconds: {ping_timeout!r}")
        packed = base64.urlsafe_b64encode(encode(settings).encode()).decode()
        self._argv = [*(launcher or [find_binary()]), "serve", "--stop-on-eof", "--settings-base64", packed]
        self._ping_timeout = ping_timeout
        # A later helper starts as the first did.
        self._env, self._cwd = dict(os.environ), current_folder()
        self._connection: Connection | None = None
        self._closed = False

    def connection(self) -> Connection:
        if self._connection and self._connection.usable:
            return self._connection
        with fork_lock:
            if self._closed:
                raise ExecutionError("This shell is closed, so nothing ran.")
            if not (self._connection and self._connection.usable):
                cwd = self._cwd if os.access(self._cwd, os.X_OK) else None
                self._connection = Connection(self._argv, cwd, self._env, self._ping_timeout)
                weakref.finalize(self, self._connection.shut)
            return self._connection

    @property
    def running(self) -> bool:
        return bool(self._connection and self._connection.usable)

    def shut(self) -> None:
        with fork_lock:
            self._closed = True
        if self._connection:
            self._connection.shut()

    def close(self) -> None:
        self.shut()
        if self._connection:
            self._connection.close()
