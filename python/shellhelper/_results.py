"""What a call returns or raises."""

from __future__ import annotations

import base64
from dataclasses import dataclass, field, fields
from typing import Any


@dataclass(kw_only=True)
class Result:
    """How a command ended, or how it stands. docs/spec/protocol.md describes each field."""

    text: str
    stdout: str
    stderr: str
    exit_code: int | None
    signal: str | None
    cause: str
    duration: float
    timeout: float | None
    timeout_source: str
    timeout_clamped: bool
    truncated: bool
    stdout_bytes: int
    stderr_bytes: int
    suggested_timeout: float | None = None
    dropped_bytes: int = 0
    stdout_file: str | None = None
    stderr_file: str | None = None
    processes: list[dict[str, Any]] = field(default_factory=list)
    survivors: list[dict[str, Any]] = field(default_factory=list)
    job: str | None = None
    jobs: list[dict[str, Any]] = field(default_factory=list)
    dropped_notifications: int = 0
    transcript: str | None = None
    last_action: str | None = None
    verdict: str | None = None
    matched: bool | None = None
    notes: list[str] = field(default_factory=list)
    return_code: int | None = None
    stdout_raw: bytes | None = None
    stderr_raw: bytes | None = None
    changes: dict[str, Any] | None = None


class ExecutionError(Exception):
    """A call failed. Its message is the text for the model.

    `code` and `data` are the helper's, and `code` is None when the helper itself failed.
    `result` is what the command had done, or None if nothing is known to have run.
    """

    def __init__(
        self, message: str, code: int | None = None, data: dict[str, Any] | None = None, result: Result | None = None
    ) -> None:
        super().__init__(message)
        self.code = code
        self.data = data or {}
        self.result = result


class InvalidArguments(ExecutionError):
    """The call was refused, and nothing ran."""

    @property
    def argument(self) -> str | None:
        """The first argument at fault."""
        return self.data.get("argument")


class CommandTimeout(ExecutionError):
    """The command was ended at its timeout, its idle limit or its session's budget."""

    result: Result


@dataclass(frozen=True)
class Reply:
    """The answer to a model's tool call. Give `text` to the model. A non-zero exit is not an error."""

    text: str
    result: Result | None = None
    error: ExecutionError | None = None

    @property
    def is_error(self) -> bool:
        return self.error is not None


_FIELDS = frozenset(f.name for f in fields(Result))
_REFUSED = (-32600, -32602)


def to_result(data: dict[str, Any]) -> Result:
    result = Result(**{name: data[name] for name in data.keys() & _FIELDS})
    if "stdout_raw" in data:
        result.stdout_raw, result.stderr_raw = (base64.b64decode(data[name]) for name in ("stdout_raw", "stderr_raw"))
    return result


def has_masks(result: Result) -> bool:
    """Reports whether the whole stdout of a call with `raw` differs from what was written, bad bytes apart."""
    written = (result.stdout_raw or b"").decode(errors="replace")
    return result.stdout.replace("\ufffd", "") != written.replace("\ufffd", "")


def changed_files(result: Result) -> bool:
    return bool(result.changes and result.changes["id"])


def to_error(error: dict[str, Any]) -> ExecutionError:
    data = error.get("data") or {}
    kind = ExecutionError
    if error["code"] in _REFUSED:
        kind = InvalidArguments
    elif data.get("cause") in ("timeout", "idle", "budget"):
        kind = CommandTimeout
    return kind(error["message"], error["code"], data, to_result(data) if "cause" in data else None)
