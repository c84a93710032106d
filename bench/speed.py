"""The speed table. Tools take turns within each round, and a figure is the median of the rounds."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from typing import Any

from . import system
from .tools import TOOLS, Asyncio, Ours, OursAsync, Tool, check

SH, BASH = "/bin/sh", "/bin/bash"
FLOOD = f"head -c {1 << 30} /dev/zero; echo"
PAUSE = 0.02


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    work()
    return clock() - began


def in_turns(measure: Callable[[Tool], float], rounds: int, tools: list[Tool]) -> list[float]:
    taken = [[measure(tool) for tool in tools] for _ in range(1 + rounds)][1:]
    return [statistics.median(figures) for figures in zip(*taken, strict=True)]


def medians(measure: Callable[[Tool], float], rounds: int, shell: str = SH) -> list[float | None]:
    kinds = [kind for kind in TOOLS if kind.any_shell or shell == SH]
    with ExitStack() as stack:
        figures = in_turns(measure, rounds, [stack.enter_context(kind(shell)) for kind in kinds])
    return [figures[kinds.index(kind)] if kind in kinds else None for kind in TOOLS]


def cell(figure: float | None, base: float | None = None) -> str:
    if figure is None:
        return "n/a"
    ratio = f" ({figure / base:.2f}x)" if base else ""
    return f"{figure:.{0 if figure >= 100 else 1 if figure >= 10 else 2}f}{ratio}"


def row(title: str, figures: list[float | None], base: float | None = None) -> list[str]:
    return [title, *(cell(figure, base) for figure in figures)]


def against_asyncio(title: str, figures: list[float | None]) -> list[str]:
    return row(title, figures, figures[TOOLS.index(Asyncio)])


def lone(tool: Tool) -> float:
    return 1000 * statistics.median(seconds(lambda: check([tool.run("echo hi")])) for _ in range(10))


def paced(tool: Tool, command: str = "echo hi") -> float:
    """Leaves a pause before each call, as a model does."""

    def after_a_pause() -> float:
        time.sleep(PAUSE)
        return seconds(lambda: check([tool.run(command)]))

    return 1000 * statistics.median(after_a_pause() for _ in range(5))


def paced_with(title: str, command: str, **settings: Any) -> list[str]:
    """Times paced calls with settings that only our clients have, beside asyncio's."""
    with Ours(BASH, **settings) as ours, OursAsync(BASH, **settings) as ours_async, Asyncio(BASH) as bare:
        times = in_turns(lambda tool: paced(tool, command), 20, [ours, ours_async, bare])
    figures = dict(zip((Ours, OursAsync, Asyncio), times, strict=True))
    return against_asyncio(title, [figures.get(kind) for kind in TOOLS])


def against_plain(title: str, **settings: Any) -> list[str]:
    """Times a lone call with settings that only our clients have, beside one without them."""
    cells = dict.fromkeys(TOOLS, cell(None))
    for kind in (Ours, OursAsync):
        with kind(BASH) as plain, kind(BASH, **settings) as changed:
            base, figure = in_turns(lone, 40, [plain, changed])
        cells[kind] = cell(figure, base)
    return [title, *cells.values()]


def crowd(tool: Tool) -> float:
    return 32 * 20 / seconds(lambda: tool.side_by_side("echo hi", 32, 20))


def own_cpu(tool: Tool) -> float:
    return 1000 * seconds(lambda: tool.side_by_side("echo hi", 1, 50), time.process_time) / 50


def lateness(tool: Tool) -> float:
    return 1000 * (seconds(lambda: tool.run("sleep 1 & sleep 1; wait", 0.1)) - 0.1)


def first_result(tool: Tool) -> float:
    with ExitStack() as stack:
        return 1000 * seconds(lambda: check([stack.enter_context(type(tool)(SH)).run("echo hi")]))


def floods() -> Iterator[list[str]]:
    through_cat, times, peaks = [], [], []
    for _ in range(3):
        through_cat.append(seconds(lambda: subprocess.run(f"({FLOOD}) | cat >/dev/null", shell=True, check=True)))
        for kind in TOOLS:
            with kind(SH) as tool:
                check([tool.run("true")])
                peak = system.Peak()
                times.append(seconds(partial(lambda tool: check([tool.run(FLOOD)]), tool)))
                peaks.append(peak.mebibytes())
    cat, each = statistics.median(through_cat), len(TOOLS)
    title = f"1 GiB of output, s (against {cat:.2f} s into `cat`)"
    yield row(title, [statistics.median(times[i::each]) for i in range(each)], cat)
    yield row("peak memory in that run, MiB", [max(peaks[i::each]) for i in range(each)])


def memory_per_command(kind: type[Tool], count: int) -> float:
    def in_all() -> float:
        return sum(
            system.mebibytes(pid, "smaps_rollup", "Pss") for pid in [os.getpid(), *system.descendants(os.getpid())]
        )

    with kind(SH) as tool, ThreadPoolExecutor(1) as thread:
        check([tool.run("true")])
        before = in_all()
        calls = thread.submit(tool.side_by_side, f"sleep {2 + count / 25}", count, 1)
        while len(system.named("sleep", system.descendants(os.getpid()))) < count:
            if calls.done():
                raise RuntimeError(f"{kind.name} never had {count} commands running") from calls.exception()
            time.sleep(0.2)
        return (in_all() - before) / count


def table() -> Iterator[list[str]]:
    yield against_asyncio("a lone `echo hi`, ms", medians(lone, 40))
    yield against_asyncio("the same under bash, ms", medians(lone, 40, BASH))
    yield against_plain("the same under the preset, ms (against a plain call)", preset="coding")
    yield against_plain("the same in the sandbox, ms (against a plain call)", sandbox="workspace")
    yield against_asyncio("`echo hi` under bash with 20 ms between calls, ms", medians(paced, 20, BASH))
    yield paced_with("those calls under the preset, ms", "echo hi", preset="coding")
    yield paced_with("the same with `cd . &&` in front, ms", "cd . && echo hi", preset="coding")
    yield against_asyncio("32 at once, calls a second", medians(crowd, 7))
    yield against_asyncio("the agent's own CPU per call, ms", medians(own_cpu, 9))
    yield row("the reply after the deadline, ms", medians(lateness, 15))
    yield row("a new client to its first result, ms", medians(first_result, 21))
    for count in (25, 250):
        yield row(f"PSS per running command at {count}, MiB", [memory_per_command(kind, count) for kind in TOOLS])
    yield from floods()
