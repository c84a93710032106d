"""Prints Markdown tables, a row at a time."""

from collections.abc import Iterable
from itertools import chain


def show(heads: list[str], rows: Iterable[Iterable[object]]) -> None:
    print()
    for row in chain([heads, ["---"] * len(heads)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
