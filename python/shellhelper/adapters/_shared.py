"""What the adapters share: a session that comes back after a helper's crash, and the forms of an answer."""

from __future__ import annotations

import shlex
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TypeVar

from .._async import AsyncSession, AsyncShell
from .._bridge import awaited, blocking
from .._requests import Controls, encode, given
from .._results import ExecutionError, InvalidArguments, Reply, Result, changed_files, has_masks
from .._state import REFUSED_FOR_LOST_STATE, STATE_LOST
from .._sync import Session, Shell

T = TypeVar("T")
AnyShell = Shell | AsyncShell
Env = Mapping[str, str | None]

NO_TIMEOUT: Mapping[str, object] = {"timeout": None, "jobs": False}
# The cap on a stream, for frameworks that parse the output or shorten it themselves.
MAX_OUTPUT = 10 << 20
# The return code of a command that did not run, or of which nothing is known.
NOT_RUN = 125


class _SessionLost(ExecutionError):
    """The helper does not know the session, so nothing ran."""


class LastingSession:
    """A session that is opened at its first use, and again after a helper's crash or a close.

    A call that may have run is never repeated. Like the clients, this takes no lock and is tied to no event loop.
    """

    def __init__(self, shell: AnyShell, **options: object) -> None:
        if not isinstance(shell, AnyShell):
            raise TypeError(f"An adapter opens its own session, so it needs a Shell or an AsyncShell: {shell!r}")
        self.shell, self._helper = shell, shell._helper
        self._params, self._persistent = encode(options), bool(options.get("persistent"))
        # Callers that race may each add one. All use the first, and close ends them all.
        self._ids: list[str] = []

    def call(self, act: Callable[[Session], T]) -> T:
        def attempt() -> T:
            while not (ids := self._ids.copy()):
                self._ids.append(blocking(self.shell)._ask("session.open", self._params)["session"])
            with self._watching(ids):
                return act(Session(self._helper, ids[0]))

        with suppress(_SessionLost):
            return attempt()
        return attempt()

    async def acall(self, act: Callable[[AsyncSession], Awaitable[T]]) -> T:
        async def attempt() -> T:
            while not (ids := self._ids.copy()):
                self._ids.append((await awaited(self.shell)._ask("session.open", self._params))["session"])
            with self._watching(ids):
                return await act(AsyncSession(self._helper, ids[0]))

        with suppress(_SessionLost):
            return await attempt()
        return await attempt()

    def run(self, command: object, controls: Controls, **arguments: object) -> Reply:
        """The controls say whether a model or a program calls. A failure is a reply, as from call_tool."""
        arguments = given(command=command, **arguments)
        try:
            result = self.call(lambda session: session._tool("shell", arguments, None, controls))
        except ExecutionError as error:
            return Reply(str(error), error.result, error)
        return Reply(result.text, result)

    async def arun(self, command: object, controls: Controls, **arguments: object) -> Reply:
        arguments = given(command=command, **arguments)
        try:
            result = await self.acall(lambda session: session._tool("shell", arguments, None, controls))
        except ExecutionError as error:
            return Reply(str(error), error.result, error)
        return Reply(result.text, result)

    def close(self) -> None:
        for id in self._forget(self._ids.copy()):
            Session(self._helper, id).close()

    async def aclose(self) -> None:
        for id in self._forget(self._ids.copy()):
            await AsyncSession(self._helper, id).close()

    def _forget(self, ids: list[str]) -> list[str]:
        for id in ids:
            with suppress(ValueError):  # Another caller has removed it.
                self._ids.remove(id)
        return ids

    @contextmanager
    def _watching(self, ids: list[str]) -> Iterator[None]:
        """Forgets a session that is gone. A command that relied on its state does not run in another."""
        try:
            yield
        except ExecutionError as error:
            if isinstance(error, InvalidArguments) and error.argument == "session":
                self._forget(ids)
                if self._persistent:
                    raise ExecutionError(REFUSED_FOR_LOST_STATE) from None
                raise _SessionLost("The shell was lost, so nothing ran. Send the command again.") from None
            if self._persistent and error.code is None and not (self._helper.running or self._helper._closed):
                self._forget(ids)
                raise ExecutionError(f"{error}\n{STATE_LOST}") from None
            raise


class Adapter:
    """Owns a session, which ends with its shell at the latest."""

    _session: LastingSession

    def close(self) -> None:
        """Ends its commands and what they left running. A later call starts afresh."""
        self._session.close()

    async def aclose(self) -> None:
        """As close, awaited."""
        await self._session.aclose()


def command_line(argv: Sequence[str]) -> str:
    """With exec, the first word is always a program: never a builtin, a keyword or an assignment."""
    if not argv:
        raise ValueError("The command must not be empty.")
    # Only bash takes options here, and an old dash would take "--" for the program.
    return shlex.join(["exec", *(["--"] if argv[0].startswith("-") else []), *argv])


def whole(reply: Reply) -> Result | None:
    """Returns the result if the command came to its own end, and none of its output was cut."""
    return None if reply.is_error or not reply.result or reply.result.truncated else reply.result


def observing() -> Controls:
    """A model's call, for a framework that shortens the output itself. Its reply is for `observed` and `exact`."""
    return Controls(raw=True, max_output=MAX_OUTPUT, merge_streams=True)


def observed(reply: Reply) -> str:
    """Returns the output as it was written, or our text where the model would miss something without it."""
    result = whole(reply)
    plain = result and not (result.processes or result.signal or has_masks(result) or changed_files(result))
    return result.stdout if result and plain else reply.text


def exact(result: Result) -> str:
    """Returns the output with no mask, for a framework to parse or submit."""
    return (result.stdout_raw or b"").decode(errors="replace")


def return_code(reply: Reply) -> int:
    return NOT_RUN if reply.result is None or reply.result.return_code is None else reply.result.return_code
