"""The params of requests, for both clients. Whatever goes in, valid JSON comes out, and the helper judges it."""

from __future__ import annotations

import json
import os
import shlex
from collections.abc import Iterable, Mapping

from ._results import ExecutionError, InvalidArguments, Result

Path = str | os.PathLike[str]


def _stand_in(value: object) -> object:
    """A path or bytes go as text. Another type that JSON lacks goes as an object, which the helper refuses."""
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    return dict(value) if isinstance(value, Mapping) else {"python": type(value).__name__}


_encode = json.JSONEncoder(default=_stand_in).encode


def given(**values: object) -> dict[str, object]:
    return {name: value for name, value in values.items() if value is not None}


def encode(params: Mapping[str, object]) -> str:
    """Leaves out None. NaN and the infinities go as text."""
    return json.dumps(json.loads(_encode(given(**params)), parse_constant=str))


def tool_params(tool: str, arguments: object, session: str, stream: bool, controls: str = "") -> str:
    """The arguments go as JSON text inside a string, where nothing in them can spoil the line."""
    if tool not in ("shell", "shell_job"):  # the helper's other methods are not the model's
        raise InvalidArguments(f"There is no tool {tool!r:.80}, so nothing ran. Use the shell tool.")
    if isinstance(arguments, bytes):
        arguments = arguments.decode(errors="surrogateescape")
    if not isinstance(arguments, str):
        try:
            arguments = _encode(arguments)
        except (TypeError, ValueError, RecursionError):
            arguments = "?"
    streamed = "true" if stream else "false"
    return f'{{"session":"{session}","stream":{streamed},{controls}"arguments":{json.dumps(arguments)}}}'


def as_bytes(content: str | bytes) -> bytes:
    if isinstance(content, str):
        return content.encode(errors="surrogateescape")
    return content if isinstance(content, bytes) else bytes(memoryview(content))


class Controls:
    """What a host sets beside a model's arguments. members is JSON to put before another member."""

    def __init__(self, input: str | bytes | None = None, raw: bool = False, **others: object) -> None:
        self.input = b"" if input is None else as_bytes(input)
        chosen = given(input_size=None if input is None else len(self.input), raw=raw or None, **others)
        self.members = encode(chosen)[1:-1] + "," if chosen else ""


FOR_MODEL, FOR_PROGRAM = Controls(), Controls(for_program=True)


def undo_words(id: str | None, paths: Iterable[Path] | None, force: bool, settings: Mapping[str, object]) -> list[str]:
    """Returns the args of `shellhelper`, each of which stays one word under those settings."""
    chosen = [paths] if isinstance(paths, str | os.PathLike) else list(paths or ())
    if paths is not None and (id is None or not chosen):  # Either would take back more than was asked for.
        raise ValueError("paths must name at least one path, and needs the id of a change.")
    words = ["undo", *["--force"] * bool(force), *([] if id is None else ["--", id, *map(os.fsdecode, chosen)])]
    return [shlex.quote(word) for word in words] if settings["args_mode"] == "verbatim" else words


def job_id(result: Result) -> str:
    """Raises if the background command failed straight away, even if its children go on as a job."""
    if result.job is None or result.exit_code or result.signal:
        raise ExecutionError(result.text, result=result)
    return result.job
