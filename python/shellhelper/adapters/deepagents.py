"""A backend for Deep Agents. Needs the deepagents extra."""

from __future__ import annotations

import errno
import uuid

from deepagents.backends.protocol import (
    ExecuteResponse,
    FileDownloadResponse,
    FileUploadResponse,
    GrepResult,
    LsResult,
)
from deepagents.backends.sandbox import BaseSandbox

from .._files import Path
from .._results import ExecutionError, InvalidArguments, Reply
from ._shared import MAX_OUTPUT, Adapter, AnyShell, Env, LastingSession, merged_output, return_code, whole

__all__ = ["ShellBackend"]

_LEVERS = {"timeout": "timeout", "unit": "s", "jobs": False}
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
        return self._respond(self._session.run(command, timeout=timeout, max_output=MAX_OUTPUT, merge_streams=True))

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        reply = await self._session.arun(command, timeout=timeout, max_output=MAX_OUTPUT, merge_streams=True)
        return self._respond(reply)

    def _respond(self, reply: Reply) -> ExecuteResponse:
        return ExecuteResponse(merged_output(reply), return_code(reply), bool(reply.result and reply.result.truncated))

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self._session.call(lambda session: session.write_file(_absolute(path), content, parents=True))
        except (OSError, ExecutionError) as error:
            return FileUploadResponse(path, _file_error(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path, self._session.call(lambda session: session.read_file(_absolute(path))))
        except (OSError, ExecutionError) as error:
            return FileDownloadResponse(path, error=_file_error(error))


class _WholeOrRaise(_Sandbox):
    def _respond(self, reply: Reply) -> ExecuteResponse:
        if not whole(reply):
            why = "It was too long or took too long. Narrow the path." if reply.result else reply.text
            raise ExecutionError(f"The list is not complete. {why}")
        return super()._respond(reply)


class ShellBackend(_Sandbox):
    """For create_deep_agent(backend=...). Its file tools need python3 where the commands run."""

    def __init__(self, shell: AnyShell, *, cwd: Path | None = None, env: Env | None = None) -> None:
        super().__init__(LastingSession(shell, cwd=cwd, env=env, levers=_LEVERS))
        # BaseSandbox's ls and grep would take a part of a list for all of it.
        self._lists = _WholeOrRaise(self._session)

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
