"""The asyncio client. Each name does what its twin in _sync.py does."""

from __future__ import annotations

import asyncio
import contextlib
import inspect
import os
import sys
from collections.abc import Coroutine, Generator, Iterable, Mapping, Sequence
from typing import Any

from ._approval import Approver, decide_async
from ._call import AWAIT_EXIT, Call
from ._connection import Connection
from ._files import Path, Reading, is_relative, os_errors
from ._helper import Helper
from ._requests import FOR_MODEL, FOR_PROGRAM, Controls, as_bytes, encode, given, job_id, tool_params, undo_words
from ._results import ExecutionError, InvalidArguments, Reply, Result, to_result
from ._sync import OnOutput


async def _make_call(
    connection: Connection,
    method: str,
    params: str,
    on_output: OnOutput | None = None,
    input: bytes = b"",
    approve: Approver | None = None,
    uses_state: bool = False,
) -> Call:
    """Returns or raises only once the call is done."""
    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake() -> None:
        try:
            loop.call_soon_threadsafe(woken.set)
        except RuntimeError:
            pass  # The loop is closed, so nobody waits.

    call = Call(method, params, wake, input, uses_state)
    try:
        connection.send(call)
        await _wait(connection, call, woken, on_output, approve)
    except BaseException as error:  # The task was cancelled, or a signal handler or on_output raised.
        call.cancelled = True  # This comes first, because Python runs no signal handler before the next call.
        connection.send(call)
        if not isinstance(error, GeneratorExit):
            await _wait_through_cancels(call, woken)
        raise
    return call


async def _wait(
    connection: Connection, call: Call, woken: asyncio.Event, on_output: OnOutput | None, approve: Approver | None
) -> None:
    done = False
    while not done:
        await woken.wait()
        woken.clear()
        done = call.done
        if approve is not None and (question := call.undecided):
            await _decide(call, woken, decide_async(approve, question))
            connection.send(call)
        if on_output:
            for stream, data in call.take_output():
                if inspect.isawaitable(shown := on_output(stream, data)):
                    await shown


async def _decide(call: Call, woken: asyncio.Event, decision: Coroutine[Any, Any, bool | str]) -> None:
    """Gives up on the approver if the call is answered first, as when its session is closed."""
    deciding = asyncio.create_task(decision)
    deciding.add_done_callback(lambda _: woken.set())
    try:
        while not (deciding.done() or call.done):
            await woken.wait()
            woken.clear()
        call.decision = deciding.done() and not deciding.cancelled() and deciding.result()
        woken.set()
    finally:
        deciding.cancel()


async def _wait_through_cancels(call: Call, woken: asyncio.Event) -> None:
    """Waits until the call is done, and only then raises a cancel that came meanwhile."""
    # An anyio scope cancels again at each turn of the loop, which would keep a core busy.
    anyio = sys.modules.get("anyio")
    cancel = None
    with anyio.CancelScope(shield=True) if anyio and asyncio.current_task() else contextlib.nullcontext():
        while not call.done:
            try:
                await woken.wait()
            except asyncio.CancelledError as error:
                cancel = error
            woken.clear()
    if cancel:
        raise cancel


class _Caller:
    def __init__(self, helper: Helper, session: str = "") -> None:
        self._helper, self._session = helper, session

    async def run(
        self,
        command: str,
        *,
        args: Sequence[str] | None = None,
        timeout: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
        background: bool | None = None,
        tty: bool | None = None,
        until: str | None = None,
        on_output: OnOutput | None = None,
        input: str | bytes | None = None,
        env: Mapping[str, str | None] | None = None,
        max_output: int | None = None,
        merge_streams: bool | None = None,
        raw: bool = False,
    ) -> Result:
        """As Shell.run. Cancelling the task ends the command. on_output may be a coroutine function."""
        arguments = given(
            command=command, args=args, timeout=timeout, cwd=cwd, background=background, tty=tty, until=until
        )
        controls = Controls(input, raw, env=env, max_output=max_output, merge_streams=merge_streams, for_program=True)
        return await self._tool("shell", arguments, on_output, controls)

    async def start(
        self,
        command: str,
        *,
        args: Sequence[str] | None = None,
        timeout: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
        tty: bool | None = None,
    ) -> AsyncJob:
        """As Shell.start."""
        return self.job(job_id(await self.run(command, args=args, timeout=timeout, cwd=cwd, background=True, tty=tty)))

    def job(self, id: str) -> AsyncJob:
        """As Shell.job."""
        return AsyncJob(self, id)

    async def wait_any(self, *, timeout: float | None = None) -> Result:
        """As Shell.wait_any."""
        return await self._tool("shell_job", given(action="wait", timeout=timeout), None, FOR_PROGRAM)

    async def call_tool(self, name: str, arguments: object, *, on_output: OnOutput | None = None) -> Reply:
        """As Shell.call_tool."""
        try:
            result = await self._tool(name, arguments, on_output, FOR_MODEL)
        except ExecutionError as error:
            return Reply(str(error), error.result, error)
        return Reply(result.text, result)

    async def tools(self, format: str = "openai") -> list[dict[str, Any]]:
        """As Shell.tools."""
        return list((await self._ask("schema", encode({"format": format, "session": self._session})))["tools"])

    async def read_file(self, path: Path, *, limit: int | None = None) -> bytes:
        """As Shell.read_file."""
        reading = Reading(self._session, path, limit)
        with os_errors(path):
            while not reading.done:
                reading.add(await self._ask("read_file", reading.next_params(), uses_state=is_relative(path)))
        return reading.content()

    async def write_file(self, path: Path, content: str | bytes, *, parents: bool = False) -> None:
        """As Shell.write_file."""
        data = as_bytes(content)
        params = encode({"session": self._session, "path": path, "size": len(data), "parents": parents})
        with os_errors(path):
            await self._ask("write_file", params, input=data, uses_state=is_relative(path))

    async def undo(self, id: str | None = None, *, paths: Iterable[Path] | None = None, force: bool = False) -> Result:
        """As Shell.undo."""
        return await self.run("shellhelper", args=undo_words(id, paths, force, (await self._ask("info"))["settings"]))

    async def _tool(self, name: str, arguments: object, on_output: OnOutput | None, controls: Controls) -> Result:
        params = tool_params(name, arguments, self._session, bool(on_output), controls.members)
        return to_result(await self._ask(name, params, on_output, controls.input, name == "shell"))

    async def _ask(
        self,
        method: str,
        params: str = "{}",
        on_output: OnOutput | None = None,
        input: bytes = b"",
        uses_state: bool = False,
    ) -> dict[str, Any]:
        helper, uses_state = self._helper, uses_state and not self._session
        call = await _make_call(helper.connection(), method, params, on_output, input, helper.approve, uses_state)
        return await self._ask(method, params, on_output, input, uses_state) if call.turned_away else call.result()


class AsyncShell(_Caller):
    """As Shell, awaited. The helper starts at `async with`, or at the first call. It is tied to no event loop."""

    def __init__(
        self,
        *,
        launcher: Sequence[str] | None = None,
        install: bool = False,
        ping_timeout: float = 15,
        approve: Approver | None = None,
        **settings: object,
    ) -> None:
        super().__init__(Helper(launcher, install, ping_timeout, approve, settings))

    async def info(self) -> dict[str, Any]:
        """As Shell.info."""
        return await self._ask("info")

    def session(
        self,
        *,
        default_timeout: float | None = None,
        idle_timeout: float | None = None,
        budget: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
        env: Mapping[str, str | None] | None = None,
        persistent: bool = False,
        levers: Mapping[str, object] | None = None,
    ) -> _Opening:
        """As Shell.session. Await it, or use it in `async with`."""
        limits = given(default_timeout=default_timeout, idle_timeout=idle_timeout, budget=budget)
        return _Opening(self, encode(limits | given(cwd=cwd, env=env, persistent=persistent, levers=levers)))

    async def close(self) -> None:
        """As Shell.close."""
        for connection in self._helper.begin_close():
            await _make_call(connection, AWAIT_EXIT, "")

    async def __aenter__(self) -> AsyncShell:
        try:
            await self.info()
        except BaseException:
            await self.close()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class AsyncSession(_Caller):
    """As Session, awaited."""

    def __init__(self, helper: Helper, id: str) -> None:
        super().__init__(helper, id)
        self.id = id
        self.summary: dict[str, Any] | None = None

    async def close(self) -> dict[str, Any] | None:
        """As Session.close."""
        if self._helper.running:
            try:
                self.summary = await self._ask("session.close", encode({"session": self.id}))
            except InvalidArguments:
                pass  # closed before, or unknown to a new helper
        return self.summary

    async def __aenter__(self) -> AsyncSession:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Opening:
    def __init__(self, shell: AsyncShell, params: str) -> None:
        self._shell, self._params = shell, params

    async def __aenter__(self) -> AsyncSession:
        opened = await self._shell._ask("session.open", self._params)
        self._session = AsyncSession(self._shell._helper, opened["session"])
        return self._session

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()

    def __await__(self) -> Generator[Any, None, AsyncSession]:
        return self.__aenter__().__await__()


class AsyncJob:
    """As Job, awaited."""

    def __init__(self, caller: _Caller, id: str) -> None:
        self._caller = caller
        self.id = id

    async def read(self) -> Result:
        return await self._act("read")

    async def wait(
        self, *, until: str | None = None, timeout: float | None = None, on_output: OnOutput | None = None
    ) -> Result:
        return await self._act("wait", on_output, until=until, timeout=timeout)

    async def write(self, input: str, *, until: str | None = None, timeout: float | None = None) -> Result:
        return await self._act("write", input=input, until=until, timeout=timeout)

    async def stop(self) -> Result:
        return await self._act("stop")

    async def _act(self, action: str, on_output: OnOutput | None = None, **arguments: object) -> Result:
        return await self._caller._tool(
            "shell_job", given(action=action, job=self.id, **arguments), on_output, FOR_PROGRAM
        )
