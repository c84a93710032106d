"""Sending the helper through a launcher. The far side's half is _install.sh.

The script goes on stdin, because ssh would expand an argument once more and docker would not.
"""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from ._binary import find_binary
from ._results import ExecutionError

# The script's answers. Each ends a line, which a login script's greeting may have begun.
_MARK = "shellhelper-install:"
FOUND, WANTED, STORED = (f"{_MARK} {word}".encode() for word in ("found", "wanted", "stored"))

_CPUS = {b"\x3e\x00": "x86_64", b"\xb7\x00": "aarch64"}  # These are the values of e_machine in an ELF header.


def _linux_binary() -> Path:
    own = Path(find_binary())
    with own.open("rb") as file:
        if file.read(4) == b"\x7fELF":
            return own
    if not (carried := own.with_name("shellhelper-linux")).is_file():
        raise ExecutionError(f"install needs the helper's Linux binary at {carried}. A shellhelper wheel has it.")
    return carried


class Installer:
    def __init__(self, words: Sequence[str]) -> None:
        """`words` are the helper's arguments, which hold no space and no pattern."""
        self.binary = _linux_binary()
        content = self.binary.read_bytes()
        self._sum, self._cpu = hashlib.sha256(content).hexdigest(), _CPUS.get(content[18:20], "on another CPU")
        self._words = " ".join(words)

    def script(self) -> bytes:
        name = f"shellhelper-{self._sum[:16]}"
        part = f"{name}.{os.urandom(8).hex()}"  # Many agents may install at once.
        values = {"mark": _MARK, "name": name, "part": part, "sum": self._sum, "cpu": self._cpu, "words": self._words}
        head = "".join(f"shellhelper_{key}={shlex.quote(value)}\n" for key, value in values.items())
        return (head + Path(__file__).with_suffix(".sh").read_text()).encode()
