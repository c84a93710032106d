import os
import platform
import sys

from . import cases, speed, verdicts
from .tools import TOOLS

TABLES = {"speed": speed.table, "cases": cases.table}

if unknown := set(sys.argv[1:]) - {*TABLES, "verdicts"}:
    sys.exit(f"There is no table {unknown.pop()!r}. The tables are speed, cases and verdicts.")
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(", ".join(f"{tool.name} {tool.version()}" for tool in TOOLS if tool.package))
for name in sys.argv[1:] or [*TABLES, "verdicts"]:
    if name == "verdicts":
        verdicts.report()
        continue
    print(f"\n| {name} |", " | ".join(tool.name for tool in TOOLS), "|")
    print("|---" * (len(TOOLS) + 1) + "|")
    for row in TABLES[name]():
        print("|", " | ".join(row), "|", flush=True)
