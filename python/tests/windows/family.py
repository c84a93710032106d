"""A program that is hard to end, and the means to watch it. Each of its processes exits by itself after 5 minutes.

python family.py stay     prints three pids and waits, deaf to Ctrl-C
python family.py leave    prints its child's pid and exits. The child holds its pipes.
"""

import _winapi
import os
import re
import signal
import subprocess
import sys
import time

PYTHON, FAMILY = sys._base_executable, __file__
STAY, LEAVE = (f"& '{PYTHON}' '{FAMILY}' {role}" for role in ("stay", "leave"))
PIDS = r"pids( \d+)+ \."
PATIENCE = 60


def pids_in(text):
    return [int(pid) for pid in re.search(PIDS, text)[0].split()[1:-1]]


def is_alive(pid):
    try:
        return not Watched([pid]).gone()
    except OSError:
        return False


class Watched:
    """Living processes. The handles keep their pids from being reused."""

    def __init__(self, pids):
        self.handles = []
        for pid in pids:
            self.handles.append(_winapi.OpenProcess(_winapi.SYNCHRONIZE | 1, False, pid))

    def gone(self, within=0):
        return all(_winapi.WaitForSingleObject(handle, within * 1000) == 0 for handle in self.handles)

    def kill(self):
        for handle in self.handles:
            _winapi.TerminateProcess(handle, 9)

    def __del__(self):
        for handle in self.handles:
            _winapi.CloseHandle(handle)


def start(role, flags=0, **streams):
    return subprocess.Popen([PYTHON, FAMILY, role], creationflags=flags, **streams)


def detach():
    """Leaves the job if that is allowed, as Git Bash does."""
    flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    try:
        return start("wait", flags | subprocess.CREATE_BREAKAWAY_FROM_JOB, stdout=sys.stdout, stderr=sys.stderr)
    except PermissionError:
        return start("wait", flags, stdout=sys.stdout, stderr=sys.stderr)


def main(role):
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if role == "leave":
        print("pids", detach().pid, ".")
        return
    if role == "stay":
        parent = start("leave", stdout=subprocess.PIPE, text=True)
        [orphan] = pids_in(parent.stdout.readline())
        parent.wait()
        print("pids", os.getpid(), start("wait").pid, orphan, ".")
    time.sleep(300)


if __name__ == "__main__":
    main(sys.argv[1])
