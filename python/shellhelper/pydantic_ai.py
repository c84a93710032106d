"""Tools for Pydantic AI. Needs the pydantic-ai extra."""

from __future__ import annotations

import contextlib
import json
from typing import Any, cast

from pydantic_ai import Tool

from . import _bridge

__all__ = ["shell_tools"]


def shell_tools(shell: _bridge.Client) -> list[Tool[Any]]:
    """Returns the tools for Agent(tools=...), given a Shell, an AsyncShell or a session of either."""

    def tool(definition: dict[str, Any]) -> Tool[Any]:
        # A failure is returned as text, because ModelRetry ends the run after a few.
        async def invoke(**arguments: object) -> str:
            unparsed = arguments.get("")
            sent = unparsed if isinstance(unparsed, _Unparsed) else arguments
            return (await _bridge.awaited(shell).call_tool(definition["name"], sent)).text

        made = Tool[Any].from_schema(invoke, definition["name"], definition["description"], definition["inputSchema"])
        made.function_schema.validator = cast(Any, _LetThrough())
        return made

    return [tool(definition) for definition in _bridge.blocking(shell).tools("mcp")]


class _Unparsed(str):
    """Arguments that are no JSON object, on their way to the helper, which says what is wrong."""


class _LetThrough:
    """Stands in for Pydantic's validator, which would answer broken JSON itself and count it as a retry."""

    def validate_json(self, text: str, **_: object) -> dict[str, object]:
        with contextlib.suppress(ValueError, RecursionError):
            if isinstance(arguments := json.loads(text), dict):
                return arguments
        return {"": _Unparsed(text)}

    def validate_python(self, arguments: dict[str, object], **_: object) -> dict[str, object]:
        return arguments
