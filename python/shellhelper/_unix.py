"""What the client does in its own way on Unix, apart from _process.py."""

from __future__ import annotations

import os
import queue

BINARY = "shellhelper"


def await_wakeup(wakeups: queue.SimpleQueue[None]) -> None:
    wakeups.get()


def become(binary: str, args: list[str]) -> None:
    os.execv(binary, ["shellhelper", *args])


def stand_in(folder: str, scratch: str) -> str:
    """Returns a $PWD that makes a helper take a missing folder for its own, without making that folder again.

    No process can start in a missing folder. But the helper accepts any $PWD that leads to where it is, and then
    shortens each ".." as cd does. For the kernel, SCRATCH/link/../../../FOLDER leads to a folder inside scratch,
    because the link points that far down. Shortened, it is /FOLDER.
    """
    link = os.path.join(scratch, "link")
    depth = link.count("/")
    bottom = f"{scratch}/root" + "/down" * depth
    os.makedirs(bottom)
    os.makedirs(f"{scratch}/root{folder}", exist_ok=True)
    os.symlink(bottom, link)
    return link + "/.." * depth + folder
