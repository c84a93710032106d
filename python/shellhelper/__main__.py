"""The shellhelper command of an installed package."""

import os
import sys

from ._binary import find_binary
from ._results import ExecutionError
from ._system import become


def _leave_uvx() -> None:
    """uvx puts our own environment first on PATH, where its Python would hide the user's from every command."""
    first, _, rest = os.environ.get("PATH", "").partition(os.pathsep)
    # `uv run` sets UV too, but it names the environment in VIRTUAL_ENV, and the user has chosen that one.
    if "UV" in os.environ and _is_ours(os.path.dirname(first)) and not _is_ours(os.environ.get("VIRTUAL_ENV")):
        os.environ["PATH"] = rest


def _is_ours(folder: str | None) -> bool:
    return sys.prefix != sys.base_prefix and os.path.realpath(folder or "/") == os.path.realpath(sys.prefix)


def _main() -> None:
    _leave_uvx()
    try:
        become(find_binary(), sys.argv[1:])
    except (ExecutionError, OSError) as error:
        sys.exit(f"shellhelper: {error}")


if __name__ == "__main__":
    _main()
