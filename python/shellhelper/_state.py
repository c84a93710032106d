"""A persistent shell's folder and variables end with its helper, and no command may run as if they had not."""

from __future__ import annotations

from dataclasses import dataclass

STATE_LOST = "The next command gets a new shell, in the starting folder and without the variables that were set."
REFUSED_FOR_LOST_STATE = f"The shell was lost, so nothing ran. {STATE_LOST}"


@dataclass
class SavedState:
    """What a client's helpers share about its calls that name no session. A lost session is known by its id."""

    holder: object = None  # It is the protocol of the helper that has the state, until a caller is told of its loss.
