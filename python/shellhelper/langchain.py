"""Tools for LangChain and LangGraph. Needs the langchain extra."""

from __future__ import annotations

from langchain_core.tools import BaseTool, ToolException

from . import _bridge
from ._results import Reply

__all__ = ["shell_tools"]


def shell_tools(shell: _bridge.Client) -> list[BaseTool]:
    """Returns the tools for create_agent or ToolNode, given a Shell, an AsyncShell or a session of either."""

    # StructuredTool would swallow a key named config, which the model must be told is unknown.
    class ShellTool(BaseTool):
        def _run(self, /, **arguments: object) -> str:
            return _text(_bridge.blocking(shell).call_tool(self.name, arguments))

        async def _arun(self, /, **arguments: object) -> str:
            return _text(await _bridge.awaited(shell).call_tool(self.name, arguments))

    # LangChain validates nothing against a schema that is given as a dict.
    return [
        ShellTool(name=d["name"], description=d["description"], args_schema=d["inputSchema"], handle_tool_error=True)
        for d in _bridge.blocking(shell).tools("mcp")
    ]


def _text(reply: Reply) -> str:
    if reply.is_error:
        raise ToolException(reply.text)  # becomes a message with the status "error"
    return reply.text
