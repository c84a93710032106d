"""The blocking client."""

from __future__ import annotations

import os
import queue
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from ._approval import Approver, decide
from ._call import Call
from ._connection import Connection
from ._files import Path, Reading, is_relative, os_errors
from ._helper import Helper
from ._requests import FOR_MODEL, FOR_PROGRAM, Controls, as_bytes, encode, given, job_id, tool_params, undo_words
from ._results import ExecutionError, InvalidArguments, Reply, Result, to_result
from ._system import await_wakeup

OnOutput = Callable[[str, str], object]


def _wait(
    connection: Connection, call: Call, wakeups: queue.SimpleQueue[None], on_output: OnOutput | None, approve: Approver
) -> None:
    """Keep this loop out of its caller's try block. In Python 3.12 and 3.13, a signal at a loop's end escapes that."""
    done = False
    while not done:
        await_wakeup(wakeups)
        done = call.done
        if question := call.undecided:
            call.decision = decide(approve, question)
            connection.send(call)
        if on_output:
            for stream, data in call.take_output():
                on_output(stream, data)


class _Caller:
    """What a Shell and a Session both do."""

    def __init__(self, helper: Helper, session: str = "") -> None:
        self._helper, self._session = helper, session

    def run(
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
        """Runs a command for a program, so its output is whole.

        A non-zero exit is a result; a refusal or a timeout raises an ExecutionError.
        on_output is called in this thread with the stream's name and each piece of its text.
        """
        arguments = given(
            command=command, args=args, timeout=timeout, cwd=cwd, background=background, tty=tty, until=until
        )
        controls = Controls(input, raw, env=env, max_output=max_output, merge_streams=merge_streams, for_program=True)
        return self._tool("shell", arguments, on_output, controls)

    def start(
        self,
        command: str,
        *,
        args: Sequence[str] | None = None,
        timeout: float | None = None,
        cwd: str | os.PathLike[str] | None = None,
        tty: bool | None = None,
    ) -> Job:
        """Starts a background job. Raises ExecutionError if the command fails straight away."""
        return self.job(job_id(self.run(command, args=args, timeout=timeout, cwd=cwd, background=True, tty=tty)))

    def job(self, id: str) -> Job:
        """Returns a handle on the job that a result named."""
        return Job(self, id)

    def wait_any(self, *, timeout: float | None = None) -> Result:
        """Waits for any job to end, and returns its result. If none does, the result has `jobs` and no `job`."""
        return self._tool("shell_job", given(action="wait", timeout=timeout), None, FOR_PROGRAM)

    def call_tool(self, name: str, arguments: object, *, on_output: OnOutput | None = None) -> Reply:
        """Answers a model's tool call, given as a dict or as JSON text. A failure is a reply, never an exception."""
        try:
            result = self._tool(name, arguments, on_output, FOR_MODEL)
        except ExecutionError as error:
            return Reply(str(error), error.result, error)
        return Reply(result.text, result)

    def tools(self, format: str = "openai") -> list[dict[str, Any]]:
        """Returns the tool definitions for a provider's request."""
        return list(self._ask("schema", encode({"format": format, "session": self._session}))["tools"])

    def read_file(self, path: Path, *, limit: int | None = None) -> bytes:
        """Returns a file's bytes, as a command would read them. Raises OSError, with EFBIG for one over `limit`."""
        reading = Reading(self._session, path, limit)
        with os_errors(path):
            while not reading.done:
                reading.add(self._ask("read_file", reading.next_params(), uses_state=is_relative(path)))
        return reading.content()

    def write_file(self, path: Path, content: str | bytes, *, parents: bool = False) -> None:
        """Replaces a file, or leaves it as it was and raises OSError. `parents` makes missing folders."""
        data = as_bytes(content)
        params = encode({"session": self._session, "path": path, "size": len(data), "parents": parents})
        with os_errors(path):
            self._ask("write_file", params, input=data, uses_state=is_relative(path))

    def undo(self, id: str | None = None, *, paths: Iterable[Path] | None = None, force: bool = False) -> Result:
        """Runs `shellhelper undo`, which takes back a change or some of its paths. It exits with 1 if it left any."""
        return self.run("shellhelper", args=undo_words(id, paths, force, self._ask("info")["settings"]))

    def _tool(self, name: str, arguments: object, on_output: OnOutput | None, controls: Controls) -> Result:
        params = tool_params(name, arguments, self._session, bool(on_output), controls.members)
        return to_result(self._ask(name, params, on_output, controls.input, name == "shell"))

    def _ask(
        self,
        method: str,
        params: str = "{}",
        on_output: OnOutput | None = None,
        input: bytes = b"",
        uses_state: bool = False,
    ) -> dict[str, Any]:
        wakeups: queue.SimpleQueue[None] = queue.SimpleQueue()
        call = Call(method, params, partial(wakeups.put, None), input, uses_state and not self._session)
        connection = self._helper.connection()
        try:
            connection.send(call)
            _wait(connection, call, wakeups, on_output, self._helper.approve)
        except BaseException:  # A signal handler or on_output raised.
            call.cancelled = True  # This comes first, because Python runs no signal handler before the next call.
            connection.send(call)
            while not call.done:
                await_wakeup(wakeups)
            raise
        return self._ask(method, params, on_output, input, uses_state) if call.turned_away else call.result()


class Shell(_Caller):
    """A helper process and the calls to it. Safe across threads.

    Other keywords are the settings of docs/settings.md, and `config`. A bad one raises ExecutionError.
    `launcher` is the command that starts the helper somewhere else. With `install`, it only leads there, and
    the helper is sent through it. A helper that gives no answer for `ping_timeout` seconds is ended. `approve` is
    asked before each command and each write to a job.
    """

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
        try:
            self.info()
        except BaseException:
            self.close()
            raise

    def info(self) -> dict[str, Any]:
        """Returns the helper's versions, pid, containment level and settings."""
        return self._ask("info")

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
    ) -> Session:
        """Opens a session, whose limits, folder, variables and jobs no other sees."""
        limits = given(default_timeout=default_timeout, idle_timeout=idle_timeout, budget=budget)
        opened = self._ask(
            "session.open", encode(limits | given(cwd=cwd, env=env, persistent=persistent, levers=levers))
        )
        return Session(self._helper, opened["session"])

    def close(self) -> None:
        """Ends every call, job and session, and returns when their processes are gone."""
        for connection in self._helper.begin_close():
            connection.close()

    def __enter__(self) -> Shell:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Session(_Caller):
    """Made by Shell.session. It does not outlive its helper."""

    def __init__(self, helper: Helper, id: str) -> None:
        super().__init__(helper, id)
        self.id = id
        self.summary: dict[str, Any] | None = None

    def close(self) -> dict[str, Any] | None:
        """Ends its calls and jobs. Returns `summary`, which stays None if its helper had already gone."""
        if self._helper.running:
            try:
                self.summary = self._ask("session.close", encode({"session": self.id}))
            except InvalidArguments:
                pass  # closed before, or unknown to a new helper
        return self.summary

    def __enter__(self) -> Session:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Job:
    """A command in the background. Each method returns the output that no earlier reply gave."""

    def __init__(self, caller: _Caller, id: str) -> None:
        self._caller = caller
        self.id = id

    def read(self) -> Result:
        """Returns at once."""
        return self._act("read")

    def wait(
        self, *, until: str | None = None, timeout: float | None = None, on_output: OnOutput | None = None
    ) -> Result:
        """Waits for the job's end, or for output that matches `until`. At `timeout` the job goes on."""
        return self._act("wait", on_output, until=until, timeout=timeout)

    def write(self, input: str, *, until: str | None = None, timeout: float | None = None) -> Result:
        """Writes to the job's input, and waits for an answer."""
        return self._act("write", input=input, until=until, timeout=timeout)

    def stop(self) -> Result:
        """Ends all of the job's processes."""
        return self._act("stop")

    def _act(self, action: str, on_output: OnOutput | None = None, **arguments: object) -> Result:
        return self._caller._tool("shell_job", given(action=action, job=self.id, **arguments), on_output, FOR_PROGRAM)
