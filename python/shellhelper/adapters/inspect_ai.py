"""The Inspect sandbox named "shellhelper". Needs the inspect-ai extra."""

from __future__ import annotations

import errno
import posixpath
import tempfile
import uuid
from collections.abc import Awaitable, Callable
from typing import Any, Literal, overload

from inspect_ai.util import (
    ExecResult,
    OutputLimitExceededError,
    SandboxEnvironment,
    SandboxEnvironmentConfigType,
    SandboxEnvironmentLimits,
    SandboxTimeoutError,
    SandboxUnavailableError,
    SandboxUserUnsupportedError,
    sandboxenv,
)

from .._async import AsyncSession, AsyncShell
from .._files import Path
from .._requests import Controls
from .._results import CommandTimeout, ExecutionError
from ._shared import NO_TIMEOUT, Adapter, Env, LastingSession, T, command_line, return_code

__all__ = ["ShellSandbox"]

_NOT_EXECUTABLE = 126
# Tools such as bash_session() talk to a server in this folder. Samples that shared one would run in each other's place.
_TOOLS_FOLDER = "INSPECT_SANDBOX_TOOLS_DIR"


@sandboxenv(name="shellhelper")
class ShellSandbox(Adapter, SandboxEnvironment):
    """Gives each sample a helper and a scratch folder. The sandbox's config is the path of a file of settings.

    To run somewhere else, register a subclass whose sample_init passes a shell with a launcher.
    The end of the sample closes that shell.
    """

    def __init__(self, shell: AsyncShell, *, cwd: Path | None = None, env: Env | None = None) -> None:
        super().__init__()
        env = {_TOOLS_FOLDER: f"/tmp/inspect-tools-{uuid.uuid4().hex[:12]}", **(env or {})}
        self._shell, self._session = shell, LastingSession(shell, cwd=cwd, env=env, levers=NO_TIMEOUT)
        self._scratch: tempfile.TemporaryDirectory[str] | None = None

    @classmethod
    async def sample_init(
        cls, task_name: str, config: SandboxEnvironmentConfigType | None, metadata: dict[str, str]
    ) -> dict[str, SandboxEnvironment]:
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        # In Inspect the task sets each timeout, and a command that is given none has no limit.
        settings: dict[str, Any] = {"config": config} if config else {"default_timeout": 0, "max_timeout": 86400}
        shell = AsyncShell(cwd=scratch.name, **settings)
        try:
            await shell.__aenter__()
        except BaseException:
            scratch.cleanup()
            raise
        sandbox = cls(shell, cwd=scratch.name, env={_TOOLS_FOLDER: f"{scratch.name}/sandbox-tools"})
        sandbox._scratch = scratch
        return {"default": sandbox}

    @classmethod
    async def sample_cleanup(
        cls,
        task_name: str,
        config: SandboxEnvironmentConfigType | None,
        environments: dict[str, SandboxEnvironment],
        interrupted: bool,
    ) -> None:
        for environment in environments.values():
            sandbox = environment.as_type(ShellSandbox)
            try:
                await sandbox._shell.close()
            finally:
                if sandbox._scratch:
                    sandbox._scratch.cleanup()

    async def exec(
        self,
        cmd: list[str],
        input: str | bytes | None = None,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        user: str | None = None,
        timeout: int | None = None,
        timeout_retry: bool = True,
        concurrency: bool = True,
    ) -> ExecResult[str]:
        await self._check_user(user)
        limit = SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE
        controls = Controls(input, env=env, max_output=limit, merge_streams=False, for_program=True)
        reply = await self._session.arun(command_line(cmd), controls, cwd=cwd, timeout=timeout)
        result, code = reply.result, return_code(reply)
        if isinstance(reply.error, CommandTimeout):
            raise SandboxTimeoutError("The command timed out.", reply.text, reason="command")
        if reply.error or not result:
            raise SandboxUnavailableError(reply.text) from reply.error
        if result.truncated:
            raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_EXEC_OUTPUT_SIZE_STR, reply.text)
        if code == _NOT_EXECUTABLE and f"{posixpath.basename(cmd[0])}: Permission denied" in result.stderr:
            raise PermissionError(errno.EACCES, "Permission denied", cmd[0])
        return ExecResult(code == 0, code, result.stdout, result.stderr)

    async def write_file(self, file: str, contents: str | bytes, *, user: str | None = None) -> None:
        await self._check_user(user)
        await self._call(lambda session: session.write_file(file, contents, parents=True))

    @overload
    async def read_file(self, file: str, text: Literal[True] = True, *, user: str | None = None) -> str: ...

    @overload
    async def read_file(self, file: str, text: Literal[False], *, user: str | None = None) -> bytes: ...

    async def read_file(self, file: str, text: bool = True, *, user: str | None = None) -> str | bytes:
        await self._check_user(user)
        limit = SandboxEnvironmentLimits.MAX_READ_FILE_SIZE
        try:
            content = await self._call(lambda session: session.read_file(file, limit=limit))
        except OSError as error:
            if error.errno == errno.EFBIG:
                raise OutputLimitExceededError(SandboxEnvironmentLimits.MAX_READ_FILE_SIZE_STR, None) from None
            raise
        return content.decode() if text else content

    async def _call(self, act: Callable[[AsyncSession], Awaitable[T]]) -> T:
        """Inspect tells the model of this error and goes on, where any other would end the sample."""
        try:
            return await self._session.acall(act)
        except ExecutionError as error:
            raise SandboxUnavailableError(str(error)) from error

    async def _check_user(self, user: str | None) -> None:
        if user is None:
            return
        who = await self._call(lambda session: session.run("id -u; id -un", merge_streams=False))
        if user not in who.stdout.split():
            raise SandboxUserUnsupportedError(f"This sandbox runs only as its helper's user, which is not {user!r}.")
