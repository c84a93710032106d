import os
import platform
import sys

from . import cases, changes, limits, masks, speed, verdicts
from .tables import show
from .tools import TOOLS

NAMES = [tool.name for tool in TOOLS]
PARTS = {
    "speed": lambda: show(["work", *NAMES], speed.table()),
    "cases": lambda: show(["case", *NAMES], cases.table()),
    "verdicts": verdicts.report,
    "limits": limits.report,
    "changes": changes.report,
    "masks": masks.report,
}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"There is no part {unknown.pop()!r}. The parts are {', '.join(PARTS)}.")
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
print(", ".join(f"{tool.name} {tool.version()}" for tool in TOOLS if tool.package))
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
