"""Chooses the code that differs between Unix and Windows."""

import sys

if sys.platform == "win32":
    from ._windows import BINARY, Process, await_wakeup, become, stand_in
else:
    from ._process import Process
    from ._unix import BINARY, await_wakeup, become, stand_in

__all__ = ["BINARY", "Process", "await_wakeup", "become", "stand_in"]
