"""Working with a helper of another release, as one in a container image may be.

The helper itself refuses what it lacks, so no feature is listed here. We only add the likely cause.
"""

from __future__ import annotations

import re
from typing import Any

from ._results import ExecutionError

OLDEST_PROTOCOL = 1  # Later protocols only add to it.
BAD_SETTING_STATUS = 2

# A mistake is refused in the same words as a newer feature, hence the "if".
OLDER_HELPER = (
    "\nIf this package's manual allows that, the helper on the far side is older than the package. "
    "Replace it with this package's binary, or do without the feature."
)

_NO_SUCH_METHOD, _REFUSED = -32601, -32602
_UNKNOWN_OR_REQUIRED = re.compile(r'unknown field "|has no argument "|" is missing\.')


def may_lack_feature(error: dict[str, Any]) -> bool:
    """Reports whether the helper refused a name that it does not know, or wants one that was left out."""
    if error["code"] == _REFUSED:
        return bool(_UNKNOWN_OR_REQUIRED.search(error["message"]))
    return bool(error["code"] == _NO_SUCH_METHOD)


def text_for_model(error: ExecutionError) -> str:
    """A model cannot replace the helper, so it is not told to."""
    return str(error).removesuffix(OLDER_HELPER)
