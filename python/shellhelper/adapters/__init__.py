"""Executors for other frameworks' own shell tools. Each module needs its framework's extra."""

__all__: list[str] = []
