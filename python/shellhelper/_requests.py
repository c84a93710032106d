"""The params of requests, for both clients. Whatever goes in, valid JSON comes out, and the helper judges it."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping

from ._results import ExecutionError, InvalidArguments, Result

_encode_arguments = json.JSONEncoder(default=os.fspath).encode


def given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def encode(params: Mapping[str, object]) -> str:
    """Leaves out None. A path, NaN and anything else that JSON lacks go as text."""
    text = json.dumps(given(**params), default=lambda value: dict(value) if isinstance(value, Mapping) else str(value))
    return json.dumps(json.loads(text, parse_constant=str))


def tool_params(tool: str, arguments: object, session: str, stream: bool) -> str:
    """The arguments go as JSON text inside a string, where nothing in them can spoil the line."""
    if tool not in ("shell", "shell_job"):  # the helper's other methods are not the model's
        raise InvalidArguments(f"There is no tool {tool!r:.80}, so nothing ran. Use the shell tool.")
    if isinstance(arguments, bytes):
        arguments = arguments.decode(errors="surrogateescape")
    if not isinstance(arguments, str):
        try:
            arguments = _encode_arguments(dict(arguments) if isinstance(arguments, Mapping) else arguments)
        except (TypeError, ValueError, RecursionError):
            arguments = "?"
    return f'{{"session":"{session}","stream":{"true" if stream else "false"},"arguments":{json.dumps(arguments)}}}'


def job_id(result: Result) -> str:
    """Raises if the background command failed straight away."""
    if result.job is None:
        raise ExecutionError(result.text, result=result)
    return result.job
