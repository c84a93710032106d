"""A workspace for Pydantic AI. Needs the pydantic-ai extra."""

from __future__ import annotations

import errno
import os
import posixpath
import uuid
from collections.abc import Mapping, Sequence

from pydantic_ai.workspaces import (
    CommandResult,
    FileEntry,
    Workspace,
    WorkspaceCommand,
    WorkspaceError,
    WorkspaceOutputLimitError,
    WorkspaceRef,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)

from .._bridge import awaited
from .._files import Path
from .._requests import Controls
from .._results import CommandTimeout, ExecutionError, InvalidArguments
from ._shared import MAX_OUTPUT, NO_TIMEOUT, Adapter, AnyShell, Env, LastingSession, command_line, return_code

__all__ = ["ShellWorkspace"]

_NOT_STARTED = -32002


class _Commands:
    """A backend with no file methods, for which Workspace derives them from commands."""

    def __init__(self, session: LastingSession) -> None:
        self._session = session
        self.ref: WorkspaceRef | None = None

    async def working_dir(self) -> str:
        if self.ref is None:
            try:
                found = await self._run("pwd -P")
            except WorkspaceError as error:
                if isinstance(error.__cause__, ExecutionError) and error.__cause__.code == _NOT_STARTED:
                    raise WorkspaceUnavailableError(str(error)) from error
                raise
            self.ref = WorkspaceRef(provider="shellhelper", id=found.stdout.removesuffix("\n"))
        return self.ref.id

    async def run(
        self,
        command: WorkspaceCommand,
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if isinstance(command, str) != shell:
            raise TypeError("A string needs shell=True, and a sequence needs shell=False.")
        await self.working_dir()
        return await self._run(command if isinstance(command, str) else command_line(command), env, timeout)

    async def _run(self, command: str, env: Env | None = None, timeout: float | None = None) -> CommandResult:
        controls = Controls(env=env, max_output=MAX_OUTPUT, merge_streams=False, for_program=True)
        reply = await self._session.arun(command, controls, timeout=timeout)
        await self.check_folder()
        result = reply.result
        if isinstance(reply.error, InvalidArguments):
            raise ValueError(reply.text)
        if result and isinstance(reply.error, CommandTimeout):
            notes = " ".join(result.notes)
            raise WorkspaceTimeoutError(notes, stdout=_head(result.stdout), stderr=_head(result.stderr))
        if reply.error or not result:
            raise WorkspaceError(reply.text) from reply.error
        if result.truncated:
            message = f"The output is over {MAX_OUTPUT} bytes. Redirect it to a file, or filter it."
            raise WorkspaceOutputLimitError(
                message, limit=MAX_OUTPUT, stdout=_head(result.stdout), stderr=_head(result.stderr)
            )
        return CommandResult(exit_code=return_code(reply), stdout=result.stdout, stderr=result.stderr)

    async def check_folder(self) -> None:
        """The folder is the environment, so its loss outranks whatever a command made of that."""
        if self.ref is None:
            return
        try:
            await awaited(self._session.shell).read_file(self.ref.id, limit=0)
        except (FileNotFoundError, NotADirectoryError):
            raise WorkspaceUnavailableError(f"The workspace's folder is gone: {self.ref.id}") from None
        except (OSError, ExecutionError):
            pass  # It is a folder, or the helper has failed, which the command's own error says.


class ShellWorkspace(Adapter):
    """For agent.run(workspace=...). To attach to a ref, give its id as `cwd`.

    `levers` describe the tool through which the model runs commands. The default is one with no timeout argument.
    """

    def __init__(
        self,
        shell: AnyShell,
        *,
        cwd: Path | None = None,
        env: Env | None = None,
        levers: Mapping[str, object] = NO_TIMEOUT,
    ) -> None:
        self._session = LastingSession(shell, cwd=cwd, env=env, levers={**levers, "jobs": False})
        self._commands = _Commands(self._session)
        self._derived = Workspace(self._commands)

    @property
    def ref(self) -> WorkspaceRef | None:
        """None until the first use. Its id is the working directory."""
        return self._commands.ref

    async def working_dir(self) -> str:
        return await self._commands.working_dir()

    async def run(
        self,
        command: WorkspaceCommand,
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        return await self._commands.run(command, shell=shell, env=env, timeout=timeout)

    async def read_bytes(self, path: str) -> bytes:
        await self.working_dir()
        return await self._session.acall(lambda session: session.read_file(path))

    async def write_bytes(self, path: str, data: bytes) -> None:
        await self.working_dir()
        await self._commands.check_folder()  # Making the parents must not bring a lost workspace back.
        await self._session.acall(lambda session: session.write_file(path, data, parents=True))

    async def stat(self, path: str) -> FileEntry:
        return await self._derived.stat(path)

    async def list_dir(self, path: str) -> Sequence[FileEntry]:
        return await self._derived.list_dir(path)

    async def make_dir(self, path: str) -> None:
        await self._derived.make_dir(path)

    async def remove(self, path: str) -> None:
        await self._derived.remove(path)

    async def move(self, src: str, dst: str) -> None:
        await self.make_dir(posixpath.dirname(dst))
        await self._transfer(["mv", "-f"], src, dst)

    async def copy(self, src: str, dst: str) -> None:
        """Keeps modes and links. The copy is made beside `dst`, so that nobody sees a part of it there."""
        await self.make_dir(posixpath.dirname(dst))
        draft = posixpath.join(posixpath.dirname(dst), f".shellhelper-{uuid.uuid4().hex}")
        try:
            await self._transfer(["cp", "-RPp"], src, draft)
            await self._transfer(["mv", "-f"], draft, dst)
        except (OSError, WorkspaceError):
            await self.run(["rm", "-rf", "--", draft])
            raise

    async def _transfer(self, program: list[str], src: str, dst: str) -> None:
        """Raises the OSError whose words the program printed."""
        done = await self.run([*program, "--", src, dst], env={"LC_ALL": "C"})
        if done.exit_code != 0:
            said = done.stderr.strip()
            number = next((n for n in errno.errorcode if said.endswith(f": {os.strerror(n)}")), errno.EIO)
            raise OSError(number, said)

    async def realpath(self, path: str) -> str:
        return await self._derived.realpath(path)

    async def exists(self, path: str) -> bool:
        return await self._derived.exists(path)


def _head(output: str) -> str:
    """A cut stream goes on with a marker and its tail, which must not pass for what was written."""
    return output.encode()[: MAX_OUTPUT // 2 - 3].decode(errors="ignore")
