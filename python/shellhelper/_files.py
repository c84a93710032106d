"""read_file and write_file, for both clients."""

from __future__ import annotations

import base64
import contextlib
import errno
import os
from collections.abc import Iterator
from typing import Any

from ._requests import Path as Path
from ._requests import encode
from ._results import ExecutionError

_FILE_ERROR = -32003
_MAX_RESTARTS = 3


def is_relative(path: Path) -> bool:
    return not os.path.isabs(str(path))


@contextlib.contextmanager
def os_errors(path: Path) -> Iterator[None]:
    """Raises the OSError that the helper names. It sends no number, since numbers differ between systems."""
    try:
        yield
    except ExecutionError as error:
        if error.code != _FILE_ERROR:
            raise
        number = getattr(errno, error.data["errno"], errno.EIO)
        raise OSError(number, os.strerror(number), os.fspath(path)) from None


class Reading:
    """Gathers a file's pieces. It starts again if the file is replaced between two of them."""

    def __init__(self, session: str, path: Path, limit: int | None) -> None:
        self.done = False
        self._params = {"session": session, "path": path, "limit": limit}
        self._pieces: list[bytes] = []
        self._identity = ""
        self._restarts = 0

    def next_params(self) -> str:
        return encode(self._params | {"offset": sum(map(len, self._pieces))})

    def add(self, piece: dict[str, Any]) -> None:
        if self._pieces and piece["identity"] != self._identity:
            self._pieces, self._restarts = [], self._restarts + 1
            if self._restarts > _MAX_RESTARTS:
                raise ExecutionError("The file keeps being replaced.", _FILE_ERROR, {"errno": "ESTALE"})
            return
        self._pieces.append(base64.b64decode(piece["data"]))
        self._identity, self.done = piece["identity"], piece["last"]

    def content(self) -> bytes:
        return b"".join(self._pieces)
