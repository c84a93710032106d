"""The shellhelper command of an installed package."""

import sys

from ._binary import find_binary
from ._results import ExecutionError
from ._system import become


def _main() -> None:
    try:
        become(find_binary(), sys.argv[1:])
    except (ExecutionError, OSError) as error:
        sys.exit(f"shellhelper: {error}")


if __name__ == "__main__":
    _main()
