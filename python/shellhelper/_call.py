"""One request, shared by its caller and the connection's thread. Each field has one writer, so none needs a lock."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from ._results import ExecutionError, to_error

_MAX_BACKLOG = 1 << 20

# In place of a method: nothing is sent, and the call is done when the helper is gone.
AWAIT_EXIT = ""


class Call:
    """The connection's thread calls wake whenever there is output or an answer."""

    def __init__(
        self, method: str, params: str, wake: Callable[[], None], input: bytes = b"", uses_state: bool = False
    ) -> None:
        self.method, self.params = method, params
        self.uses_state = uses_state  # It names no session, and depends on the shell's folder or variables.
        self.input = input  # The helper asks for it piece by piece.
        self.cancelled = False  # The caller sets this, and the connection's thread sets the next five.
        self.id = 0
        self.sent = self.cancel_sent = self.done = False
        self.turned_away = False  # The helper was stopping and ran nothing, so another may take the request.
        self.question: dict[str, Any] | None = None  # The connection's thread sets this, and the caller the next.
        self.decision: bool | str | None = None
        self.decision_sent = False
        self._wake = wake
        self._answer: dict[str, Any] | str = ""
        self._output: deque[tuple[str, str]] = deque()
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

    def ask(self, question: dict[str, Any]) -> None:
        """Takes the helper's request for approval. A call gets at most one."""
        self.question = question
        self._wake()

    @property
    def undecided(self) -> dict[str, Any] | None:
        """The params of a request for approval that waits for the caller."""
        return self.question["params"] if self.question and self.decision is None and not self.done else None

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
