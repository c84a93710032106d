"""What tracking changes costs, in made-up workspaces of two sizes."""

import os
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

from shellhelper import Shell

from . import system
from .speed import seconds
from .tables import show

# Files, and the bytes of each on average.
SIZES = {15_000: 15_000, 150_000: 1_500}
ROUNDS = 40


def fill(root: Path, count: int, size: int) -> None:
    source = random.Random(count)
    for n in range(count):
        folder = root / f"package{n // 1000}" / f"part{n // 10 % 100}"
        if n % 10 == 0:
            folder.mkdir(parents=True)
        (folder / f"module{n}.py").write_bytes(source.randbytes(source.randint(1, 2 * size)))


def await_rest(pid: int) -> None:
    before = -1.0
    while (now := system.cpu_seconds(pid)) - before > 0.005:
        before = now
        time.sleep(0.5)


def stored(cache: Path) -> int:
    return sum(path.stat().st_size for path in cache.glob("shellhelper/undo/v1/*/data/*"))


def run(sh: Shell, command: str) -> None:
    if (result := sh.run(command, timeout=600)).exit_code != 0:
        raise RuntimeError(result.text)


def ten_calls(sh: Shell, command: str) -> float:
    return 1000 * statistics.median(seconds(partial(run, sh, command)) for _ in range(10))


def against(plain: Shell, tracked: Shell, command: str, rounds: int) -> str:
    taken = [(ten_calls(plain, command), ten_calls(tracked, command)) for _ in range(rounds)]
    base, figure = map(statistics.median, zip(*taken, strict=True))
    return f"{figure:.2f} ({figure / base:.2f}x)"


def measure(root: Path, cache: Path) -> Iterator[tuple[str, str]]:
    with Shell(cwd=root) as plain, Shell(cwd=root, track_changes=True) as sh:
        pid = sh.info()["pid"]
        yield "the first call, s", f"{seconds(partial(sh.run, 'echo hi')):.2f}"
        await_rest(pid)
        yield "the helper's CPU time until all is saved, s", f"{system.cpu_seconds(pid):.1f}"
        yield "the store, MiB", f"{stored(cache) / 2**20:.0f}"
        yield "a call that changes nothing, ms (against an untracked one)", against(plain, sh, "echo hi", ROUNDS)
        yield "a call that changes one file, ms (against an untracked one)", against(plain, sh, "echo $$ >pid", 5)
        peak = system.mebibytes(pid, "status", "VmHWM")
    copied = stored(cache)
    with Shell(cwd=root, track_changes=True) as sh:
        pid = sh.info()["pid"]
        await_rest(pid)
        yield "a second start: CPU time, s", f"{system.cpu_seconds(pid):.1f}"
        yield "a second start: bytes copied", str(stored(cache) - copied)
        yield "the helper's peak memory, MiB", f"{max(peak, system.mebibytes(pid, 'status', 'VmHWM')):.0f}"
        files = sum(len(names) for *_, names in os.walk(root))
        run(sh, "rm -r ./*")
        await_rest(pid)
        undo = partial(run, sh, "shellhelper undo")
        yield "`shellhelper undo` after `rm -r ./*`, s", f"{seconds(undo):.1f}"
        await_rest(pid)
        if files != sum(len(names) for *_, names in os.walk(root)):
            raise RuntimeError("The undo did not bring back every file.")
        yield "the helper's peak memory in those two, MiB", f"{system.mebibytes(pid, 'status', 'VmHWM'):.0f}"
    walking = mock.patch.dict(os.environ, SHELLHELPER_TEST_PORTABLE="1")
    with walking, Shell(cwd=root, track_changes=True) as sh:
        await_rest(sh.info()["pid"])
        yield "a call that changes nothing, by walks as on macOS, ms", f"{ten_calls(sh, 'echo hi'):.0f}"


def column(count: int, size: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as top, mock.patch.dict(os.environ, XDG_CACHE_HOME=f"{top}/cache"):
        fill(Path(top, "work"), count, size)
        return dict(measure(Path(top, "work"), Path(top, "cache")))


def report() -> None:
    columns = [column(count, size) for count, size in SIZES.items()]
    rows = ([title, *(figures[title] for figures in columns)] for title in columns[0])
    show(["tracking changes", *(f"{count:,} files" for count in SIZES)], rows)
