"""Moves 100 MiB to and from a helper. Any arguments are a launcher, through which the helper is installed."""

import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from shellhelper import Shell

DATA = os.urandom(1 << 20) * 100
ROUNDS = 5


def write(sh: Shell, path: str) -> bool:
    sh.write_file(path, DATA)
    return True  # The read checks it.


WAYS: dict[str, Callable[[Shell, str], bool]] = {
    "`write_file`": write,
    "`read_file`": lambda sh, path: sh.read_file(path) == DATA,
    "`input`": lambda sh, _: int(sh.run("wc -c", input=DATA).stdout) == len(DATA),
}


def connect() -> Shell:
    return Shell(launcher=sys.argv[1:] or None, install=len(sys.argv) > 1)


def measure(way: Callable[[Shell, str], bool], path: str) -> tuple[float, float, list[float]]:
    """Returns the seconds, the helper's peak memory in MiB, and the milliseconds of each call made meanwhile."""
    with connect() as sh, ThreadPoolExecutor(1) as thread:
        began, others = time.perf_counter(), []
        moving = thread.submit(lambda: (way(sh, path), time.perf_counter() - began))
        while not moving.done():
            asked = time.perf_counter()
            sh.run("echo hi")
            others.append(1000 * (time.perf_counter() - asked))
            time.sleep(0.02)
        intact, seconds = moving.result()
        if not intact:
            sys.exit("The data did not arrive whole.")
        status = sh.read_file(f"/proc/{sh.info()['pid']}/status").decode()
        return seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024, others


def main() -> None:
    print("| way | median, s | slowest, s | helper's peak, MiB | another call: median, ms | slowest, ms |")
    print("|---" * 6 + "|")
    with connect() as sh:
        path = sh.run("mktemp").stdout.strip()
        try:
            for name, way in WAYS.items():
                times, peaks, calls = zip(*(measure(way, path) for _ in range(ROUNDS)), strict=True)
                others = [each for round in calls for each in round]
                print(
                    f"| {name} | {statistics.median(times):.1f} | {max(times):.1f} | {max(peaks):.0f} "
                    f"| {statistics.median(others):.0f} | {max(others):.0f} |"
                )
        finally:
            sh.run("rm", args=[path])
    print(f"The load average is {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores.")


main()
