"""The package's version, and where its helper's binary is."""

import os

from ._results import ExecutionError
from ._system import BINARY

VERSION = "0.3.0"


def find_binary() -> str:
    """Never searches PATH, where a model's command could have put another program."""
    named = os.environ.get("SHELLHELPER_BINARY")
    path = os.path.abspath(named or os.path.join(os.path.dirname(__file__), "_bin", BINARY))
    if not os.path.isfile(path):
        raise ExecutionError(
            f"The shellhelper binary is not at {path}. "
            "Install the package with pip, or set SHELLHELPER_BINARY to a binary's path."
        )
    return path
