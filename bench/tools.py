"""One face for each way to run a command, used as its documentation says."""

from __future__ import annotations

import asyncio
import importlib.metadata
import logging
import os
import subprocess
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace
from typing import Any, NamedTuple

import shellhelper


class Answer(NamedTuple):
    text: str  # what a model would be shown
    status: int | None = None


def decode(data: bytes | None) -> str:
    return (data or b"").decode(errors="replace")


class Tool(ExitStack):
    name = package = ""
    any_shell = True

    def __init__(self, shell: str) -> None:
        super().__init__()
        self.shell = shell

    @classmethod
    def version(cls) -> str:
        return importlib.metadata.version(cls.package)

    def run(self, command: str, timeout: float = 60) -> Answer:
        raise NotImplementedError

    def lane(self, number: int) -> Tool:
        """What makes the calls of one of several threads."""
        return self

    def side_by_side(self, command: str, lanes: int, each: int) -> None:
        def work(tool: Tool) -> None:
            check(tool.run(command) for _ in range(each))

        with ThreadPoolExecutor(lanes) as threads:
            list(threads.map(work, map(self.lane, range(lanes))))


def check(answers: Iterable[Answer]) -> None:
    """A call that failed must not count as a fast one."""
    for answer in answers:
        if answer.status != 0:
            raise RuntimeError(f"a call failed: {answer!r:.300}")


class AsyncTool(Tool):
    def __init__(self, shell: str) -> None:
        super().__init__(shell)
        self.loop = asyncio.new_event_loop()
        self.callback(self.loop.close)

    async def call(self, command: str, timeout: float) -> Answer:
        raise NotImplementedError

    def run(self, command: str, timeout: float = 60) -> Answer:
        return self.loop.run_until_complete(self.call(command, timeout))

    def side_by_side(self, command: str, lanes: int, each: int) -> None:
        async def work() -> None:
            check([await self.call(command, 60) for _ in range(each)])

        self.loop.run_until_complete(asyncio.gather(*(self.loop.create_task(work()) for _ in range(lanes))))


def answer(reply: shellhelper.Reply) -> Answer:
    return Answer(reply.text, reply.result.exit_code if reply.result else None)


class Ours(Tool):
    name, package = "Shell", "shellhelper"

    def __init__(self, shell: str, **settings: Any) -> None:
        super().__init__(shell)
        self.client = self.enter_context(shellhelper.Shell(shell=shell, **settings))

    def run(self, command: str, timeout: float = 60) -> Answer:
        return answer(self.client.call_tool("shell", {"command": command, "timeout": timeout}))


class OursAsync(AsyncTool):
    name = "AsyncShell"

    def __init__(self, shell: str, **settings: Any) -> None:
        super().__init__(shell)
        self.client = shellhelper.AsyncShell(shell=shell, **settings)
        self.callback(lambda: self.loop.run_until_complete(self.client.close()))

    async def call(self, command: str, timeout: float) -> Answer:
        return answer(await self.client.call_tool("shell", {"command": command, "timeout": timeout}))


class Asyncio(AsyncTool):
    name = "asyncio"

    async def call(self, command: str, timeout: float) -> Answer:
        pipe = subprocess.PIPE
        process = await asyncio.create_subprocess_shell(command, executable=self.shell, stdout=pipe, stderr=pipe)
        try:
            out, err = await asyncio.wait_for(process.communicate(), timeout)
        except asyncio.TimeoutError:
            if process.returncode is None:
                process.kill()
            await process.wait()
            return Answer("Timed out.")
        return Answer(decode(out) + decode(err), process.returncode)


class SubprocessRun(Tool):
    name = "subprocess.run"

    def run(self, command: str, timeout: float = 60) -> Answer:
        try:
            done = subprocess.run(command, shell=True, executable=self.shell, capture_output=True, timeout=timeout)
        except subprocess.TimeoutExpired as error:
            return Answer(decode(error.stdout) + decode(error.stderr) + "Timed out.")
        return Answer(decode(done.stdout) + decode(done.stderr), done.returncode)


class LangChain(Tool):
    """ShellToolMiddleware, driven through the hooks and the tool that an agent would call."""

    name, package = "LangChain", "langchain"

    def __init__(self, shell: str) -> None:
        from langchain.agents import middleware

        super().__init__(shell)
        logging.getLogger("langchain").setLevel(logging.ERROR)  # it warns of each timeout
        self.policy = middleware.HostExecutionPolicy()
        hooks: Any = middleware.ShellToolMiddleware(
            os.getcwd(), execution_policy=self.policy, shell_command=shell, env=os.environ
        )
        self.tool = hooks.tools[0].func
        self.runtime = SimpleNamespace(state=hooks.before_agent({}, None), tool_call_id="1")
        self.callback(hooks.after_agent, self.runtime.state, None)
        self.lanes: list[Tool] = [self]

    def run(self, command: str, timeout: float = 60) -> Answer:
        self.policy.command_timeout = timeout
        message = self.tool(runtime=self.runtime, command=command)
        return Answer(message.content, message.artifact["exit_code"])

    def lane(self, number: int) -> Tool:
        """Its one shell takes one call at a time."""
        while number >= len(self.lanes):
            self.lanes.append(self.enter_context(LangChain(self.shell)))
        return self.lanes[number]


class MiniSweAgent(Tool):
    """LocalEnvironment, with the variables and the cut of long output that its default config has."""

    name = package = "mini-swe-agent"
    any_shell = False

    def __init__(self, shell: str) -> None:
        os.environ["MSWEA_SILENT_STARTUP"] = "1"
        from minisweagent.environments.local import LocalEnvironment

        super().__init__(shell)
        quiet = {"PAGER": "cat", "MANPAGER": "cat", "LESS": "-R", "PIP_PROGRESS_BAR": "off", "TQDM_DISABLE": "1"}
        self.environment = LocalEnvironment(env=quiet)

    def run(self, command: str, timeout: float = 60) -> Answer:
        done = self.environment.execute({"command": command}, timeout=timeout)  # type: ignore[arg-type]
        text = done["output"]
        if len(text) >= 10000:
            text = f"{text[:5000]}\nelided_chars: {len(text) - 10000}\n{text[-5000:]}"
        return Answer(text + done["exception_info"], done["returncode"])


class SweRex(Tool):
    """LocalRuntime.execute. It blocks its event loop, so each lane has its own."""

    name, package = "SWE-ReX", "swe-rex"

    def __init__(self, shell: str) -> None:
        from swerex.runtime.local import LocalRuntime

        super().__init__(shell)
        self.runtime, self.loop = LocalRuntime(), asyncio.new_event_loop()
        self.callback(self.loop.close)

    def run(self, command: str, timeout: float = 60) -> Answer:
        from swerex.exceptions import CommandTimeoutError
        from swerex.runtime.abstract import Command

        request = Command(command=[self.shell, "-c", command], timeout=timeout)
        try:
            done = self.loop.run_until_complete(self.runtime.execute(request))
        except CommandTimeoutError as error:
            return Answer(str(error))
        return Answer(done.stdout + done.stderr, done.exit_code)

    def lane(self, number: int) -> Tool:
        return self.enter_context(SweRex(self.shell))


TOOLS: list[type[Tool]] = [Ours, OursAsync, Asyncio, SubprocessRun, LangChain, MiniSweAgent, SweRex]
