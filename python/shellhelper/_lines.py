"""Cutting the helper's output into lines."""

from __future__ import annotations


class LineBuffer:
    def __init__(self) -> None:
        self._partial: list[bytes] = []

    def add(self, data: bytes) -> list[bytes]:
        """Takes what one read gave, and returns the lines that it completed. Raises EOFError for an empty read."""
        if not data:
            raise EOFError
        *lines, rest = data.split(b"\n")
        if lines:
            lines[0] = b"".join((*self._partial, lines[0]))
            self._partial.clear()
        self._partial.append(rest)
        return lines
