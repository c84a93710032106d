"""The shellhelper command of an installed package."""

import os
import sys

from ._binary import find_binary
from ._results import ExecutionError


def _main() -> None:
    try:
        os.execv(find_binary(), ["shellhelper", *sys.argv[1:]])
    except (ExecutionError, OSError) as error:
        sys.exit(f"shellhelper: {error}")


if __name__ == "__main__":
    _main()
