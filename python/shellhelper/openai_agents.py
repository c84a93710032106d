"""Tools for the OpenAI Agents SDK. Needs the openai-agents extra."""

from __future__ import annotations

from typing import Any

from agents import FunctionTool, Tool

from . import _bridge

__all__ = ["shell_tools"]


def shell_tools(shell: _bridge.Client) -> list[Tool]:
    """Returns the tools for Agent(tools=...), given a Shell, an AsyncShell or a session of either."""

    def tool(definition: dict[str, Any]) -> FunctionTool:
        async def invoke(_context: object, arguments: str) -> str:
            return (await _bridge.awaited(shell).call_tool(definition["name"], arguments)).text

        return FunctionTool(
            definition["name"], definition["description"], definition["inputSchema"], invoke, strict_json_schema=False
        )

    return [tool(definition) for definition in _bridge.blocking(shell).tools("mcp")]
