"""What Linux's /proc says of this process and its descendants."""

import os
import re
from pathlib import Path


def read(pid: int, file: str) -> str:
    try:
        return Path(f"/proc/{pid}/{file}").read_text()
    except OSError:
        return ""


def descendants(pid: int) -> list[int]:
    lists = (read(pid, f"task/{task.name}/children") for task in Path(f"/proc/{pid}/task").glob("*"))
    children = [int(word) for text in lists for word in text.split()]
    return children + [below for child in children for below in descendants(child)]


def named(name: str, pids: list[int]) -> list[int]:
    """Leaves out zombies."""
    return [pid for pid in pids if re.match(rf"\d+ \({name}\) [^Z]", read(pid, "stat"))]


def cpu_seconds(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*")
    return sum(int(read(pid, f"task/{thread.name}/schedstat").split()[0]) for thread in threads) / 1e9


def mebibytes(pid: int, file: str, field: str) -> float:
    found = re.search(rf"^{field}:\s*(\d+)", read(pid, file), re.M)
    return int(found[1]) / 1024 if found else 0


class Peak:
    """The peak memory of a helper or a keeper, or this process's growth from now on if that is more."""

    def __init__(self) -> None:
        Path("/proc/self/clear_refs").write_text("5")
        self.before = mebibytes(os.getpid(), "status", "VmHWM")

    def mebibytes(self) -> float:
        ours = [mebibytes(pid, "status", "VmHWM") for pid in named("shell(helper|keeper)", descendants(os.getpid()))]
        return max([mebibytes(os.getpid(), "status", "VmHWM") - self.before, *ours])
