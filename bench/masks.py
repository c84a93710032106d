"""What masks and a program's whole output cost in a flood. internal/secret measures what masks catch."""

import os
import statistics
import sysconfig
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from shellhelper import Shell

from . import system
from .speed import FLOOD, seconds
from .tables import show

ROUNDS = 15
SOURCE_SIZE = 16 << 20


def rows(floods: dict[str, str]) -> Iterator[list[str]]:
    for name, flood in floods.items():
        times: list[float] = []
        for _ in range(ROUNDS):
            for shell in Shell(redact=[]), Shell():
                with shell:
                    shell.run("true")
                    times.append(seconds(partial(shell.call_tool, "shell", {"command": flood})))
        with Shell() as shell:
            shell.run(flood)
            helpers = system.named("shellhelper", system.descendants(os.getpid()))
            peak = max(system.mebibytes(pid, "status", "VmHWM") for pid in helpers)
        yield [name, f"{statistics.median(times[::2]):.2f}", f"{statistics.median(times[1::2]):.2f}", f"{peak:.0f}"]


def report() -> None:
    os.environ.update({f"MADE_UP_{i}_TOKEN": os.urandom(16).hex() for i in range(3)})
    modules = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    source = b"".join(module.read_bytes() for module in modules)
    with tempfile.NamedTemporaryFile() as file:
        file.write((source * (SOURCE_SIZE // len(source) + 1))[:SOURCE_SIZE])
        file.flush()
        floods = {"zeros": FLOOD, "Python's source": "cat" + f" {file.name}" * ((1 << 30) // SOURCE_SIZE)}
        show(["1 GiB of", "with no masks, s", "with masks, s", "the helper's peak through `run`, MiB"], rows(floods))
