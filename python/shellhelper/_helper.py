"""A client's helper, and a new one whenever the last has died. Like Connection's callers, it takes no lock."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Mapping, Sequence

from ._approval import Approver
from ._connection import Connection
from ._launch import Launch
from ._results import ExecutionError
from ._state import SavedState


class Helper:
    def __init__(
        self,
        launcher: Sequence[str] | None,
        install: bool,
        ping_timeout: float,
        approve: Approver | None,
        settings: Mapping[str, object],
    ) -> None:
        if approve is not None and not callable(approve):
            raise TypeError(f"approve must be a function: {approve!r}")
        # A config file may ask for approval where nobody can give it.
        self.approve: Approver = (lambda _: False) if approve is None else approve
        if not 0 < ping_timeout <= 86400:
            raise ValueError(f"ping_timeout must be above 0 and at most 86400 seconds: {ping_timeout!r}")
        self._launch = Launch(launcher, install, settings if approve is None else {**settings, "approve": True})
        self._ping_timeout, self._state = ping_timeout, SavedState()
        # Threads that race may each add one. All use the first that is usable, and the others start no process.
        self._connections: list[Connection] = []
        self._closed = False

    def connection(self) -> Connection:
        while True:
            usable = self._usable()
            if self._closed:
                raise ExecutionError("This shell is closed, so nothing ran.")
            if usable:
                return usable[0]
            for old in self._connections.copy():
                if old.gone:
                    with contextlib.suppress(ValueError):  # Another thread has removed it.
                        self._connections.remove(old)
            new = Connection(self._launch, self._ping_timeout, self._state)
            weakref.finalize(self, new.begin_close)
            self._connections.append(new)

    def _usable(self) -> list[Connection]:
        return [connection for connection in self._connections.copy() if connection.usable]

    @property
    def running(self) -> bool:
        return bool(self._usable())

    def begin_close(self) -> list[Connection]:
        """Tells the helper to end everything, and returns the connections to wait for."""
        self._closed = True
        connections = [connection for connection in self._connections.copy() if not connection.gone]
        for connection in connections:
            connection.begin_close()
        return connections
