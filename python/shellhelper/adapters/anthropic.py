"""Anthropic's own bash tool, for the SDK's tool runners. Needs the anthropic extra."""

from __future__ import annotations

from typing import Any

from anthropic.lib.tools import BetaAsyncBuiltinFunctionTool, BetaBuiltinFunctionTool, ToolError
from anthropic.types.beta import BetaToolBash20250124Param

from .._files import Path
from .._requests import FOR_MODEL
from .._results import Reply
from ._shared import NO_TIMEOUT, Adapter, AnyShell, Env, LastingSession

__all__ = ["AsyncBashTool", "BashTool"]

_RESTARTED = "[The shell was restarted, so its folder and variables are reset.]\n"


class _Bash(Adapter):
    def __init__(self, shell: AnyShell, *, cwd: Path | None = None, env: Env | None = None) -> None:
        self._session = LastingSession(shell, cwd=cwd, env=env, persistent=True, levers=NO_TIMEOUT)

    def to_dict(self) -> BetaToolBash20250124Param:
        return {"type": "bash_20250124", "name": "bash"}


class BashTool(_Bash, BetaBuiltinFunctionTool):
    """For Anthropic().beta.messages.tool_runner. The folder and variables carry over until a restart."""

    def call(self, input: object) -> str:
        restart, command = _parse(input)
        if restart:
            self.close()
        return _answer(restart, None if restart and not command else self._session.run(command, FOR_MODEL))


class AsyncBashTool(_Bash, BetaAsyncBuiltinFunctionTool):
    """As BashTool, for AsyncAnthropic."""

    async def call(self, input: object) -> str:
        restart, command = _parse(input)
        if restart:
            await self.aclose()
        return _answer(restart, None if restart and not command else await self._session.arun(command, FOR_MODEL))


def _parse(input: object) -> tuple[bool, Any]:
    """The helper judges the command."""
    if isinstance(input, dict) and input.keys() <= {"command", "restart"}:
        restart = input.get("restart")
        if restart is None or isinstance(restart, bool):
            return bool(restart), input.get("command")
    raise ToolError('Refused; nothing ran. This tool takes only "command", or "restart": true.')


def _answer(restarted: bool, reply: Reply | None) -> str:
    text = (_RESTARTED if restarted else "") + (reply.text if reply else "")
    if reply and reply.is_error:
        raise ToolError(text)
    return text
