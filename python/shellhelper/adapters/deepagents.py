"""A backend for Deep Agents. Needs the deepagents extra."""

from __future__ import annotations

import errno
import uuid

from deepagents.backends.protocol import (
    EditResult,
    ExecuteResponse,
    FileDownloadResponse,
    FileUploadResponse,
    GlobResult,
    GrepResult,
    LsResult,
    ReadResult,
    WriteResult,
)
from deepagents.backends.sandbox import BaseSandbox

from .._files import Path
from .._requests import Controls
from .._results import ExecutionError, InvalidArguments, Reply
from ._shared import MAX_OUTPUT, Adapter, AnyShell, Env, LastingSession, exact, observed, observing, return_code, whole

__all__ = ["ShellBackend"]

_LEVERS = {"timeout": "timeout", "unit": "s", "jobs": False}
_NO_TMP = "an edit this large passes through /tmp, which is not writable here. Make it in smaller edits."
_FILE_ERRORS: dict[int | None, str] = {
    errno.ENOENT: "file_not_found",
    errno.EACCES: "permission_denied",
    errno.EPERM: "permission_denied",
    errno.EISDIR: "is_directory",
    errno.ENOTDIR: "invalid_path",
}


class _Sandbox(Adapter, BaseSandbox):
    def __init__(self, session: LastingSession) -> None:
        self._session, self._id = session, f"shellhelper-{uuid.uuid4().hex[:12]}"

    @property
    def id(self) -> str:
        return self._id

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        return self._respond(self._session.run(command, self._controls(), timeout=timeout))

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        return self._respond(await self._session.arun(command, self._controls(), timeout=timeout))

    def _controls(self) -> Controls:
        return observing()

    def _respond(self, reply: Reply) -> ExecuteResponse:
        return ExecuteResponse(observed(reply), return_code(reply), bool(reply.result and reply.result.truncated))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self._session.call(lambda session: session.write_file(_absolute(path), content, parents=True))
        except (OSError, ExecutionError) as error:
            # The model would take a bare "permission_denied" to be about the file that it is editing.
            is_draft = isinstance(error, PermissionError) and path.startswith("/tmp/.deepagents_edit_")
            return FileUploadResponse(path, _NO_TMP if is_draft else _file_error(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path, self._session.call(lambda session: session.read_file(_absolute(path))))
        except (OSError, ExecutionError) as error:
            return FileDownloadResponse(path, error=_file_error(error))


class _Parsed(_Sandbox):
    """Runs the commands of the file tools, whose output the framework parses."""

    def _controls(self) -> Controls:
        return Controls(raw=True, max_output=MAX_OUTPUT, merge_streams=True, for_program=True)

    def _respond(self, reply: Reply) -> ExecuteResponse:
        result = whole(reply)
        return ExecuteResponse(exact(result), return_code(reply)) if result else super()._respond(reply)


class _WholeOrRaise(_Parsed):
    def _respond(self, reply: Reply) -> ExecuteResponse:
        if not whole(reply):
            why = "It was too long or took too long. Narrow the path." if reply.result else reply.text
            raise ExecutionError(f"The list is not complete. {why}")
        return super()._respond(reply)


class ShellBackend(_Sandbox):
    """For create_deep_agent(backend=...). Its file tools need python3 where the commands run."""

    def __init__(self, shell: AnyShell, *, cwd: Path | None = None, env: Env | None = None) -> None:
        super().__init__(LastingSession(shell, cwd=cwd, env=env, levers=_LEVERS))
        self._files = _Parsed(self._session)
        # BaseSandbox's ls and grep would take a part of a list for all of it.
        self._lists = _WholeOrRaise(self._session)

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        return self._files.read(file_path, offset, limit)

    async def aread(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        return await self._files.aread(file_path, offset, limit)

    def edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> EditResult:
        return self._files.edit(file_path, old_string, new_string, replace_all)

    async def aedit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> EditResult:
        return await self._files.aedit(file_path, old_string, new_string, replace_all)

    def write(self, file_path: str, content: str) -> WriteResult:
        return self._files.write(file_path, content)

    async def awrite(self, file_path: str, content: str) -> WriteResult:
        return await self._files.awrite(file_path, content)

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        return self._files.glob(pattern, path)

    async def aglob(self, pattern: str, path: str | None = None) -> GlobResult:
        return await self._files.aglob(pattern, path)

    def ls(self, path: str) -> LsResult:
        try:
            return self._lists.ls(path)
        except ExecutionError as error:
            return LsResult(error=str(error))

    async def als(self, path: str) -> LsResult:
        try:
            return await self._lists.als(path)
        except ExecutionError as error:
            return LsResult(error=str(error))

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> GrepResult:
        self._lists.grep_exclude_dirs = self.grep_exclude_dirs
        try:
            return self._lists.grep(pattern, path, glob, max_count=max_count)
        except ExecutionError as error:
            return GrepResult(error=str(error))

    async def agrep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> GrepResult:
        self._lists.grep_exclude_dirs = self.grep_exclude_dirs
        try:
            return await self._lists.agrep(pattern, path, glob, max_count=max_count)
        except ExecutionError as error:
            return GrepResult(error=str(error))


def _absolute(path: str) -> str:
    if not path.startswith("/"):
        raise InvalidArguments("Deep Agents takes only absolute paths.")
    return path


def _file_error(error: OSError | ExecutionError) -> str:
    if isinstance(error, OSError):
        return _FILE_ERRORS.get(error.errno, str(error))
    return "invalid_path" if isinstance(error, InvalidArguments) else str(error)
