"""An executor for the OpenAI Agents SDK's ShellTool. Needs the openai-agents extra."""

from __future__ import annotations

from agents import ShellCallOutcome, ShellCommandOutput, ShellCommandRequest, ShellResult

from .._bridge import awaited
from .._files import Path
from .._requests import Controls
from .._results import CommandTimeout
from ._shared import NOT_RUN, Adapter, AnyShell, Env, LastingSession, return_code

__all__ = ["ShellExecutor"]

_LEVERS = {"timeout": "timeout_ms", "unit": "ms", "jobs": False}
_NOTES_ROOM = 1000
_SKIPPED = "[Not run, since an earlier command did not finish.]\n"
_CUT = "[The start is cut to fit max_output_length.]\n"


class ShellExecutor(Adapter):
    """For ShellTool(executor=...). A call's commands run in order, each under `timeout_ms`."""

    def __init__(self, shell: AnyShell, *, cwd: Path | None = None, env: Env | None = None) -> None:
        self._session = LastingSession(shell, cwd=cwd, env=env, levers=_LEVERS)

    async def __call__(self, request: ShellCommandRequest) -> ShellResult:
        action = request.data.action
        timeout = action.timeout_ms / 1000 if action.timeout_ms else None
        # The SDK keeps only this many characters from the start of all the outputs together.
        room = action.max_output_length
        outputs: list[ShellCommandOutput] = []
        for index, command in enumerate(action.commands):
            later = len(action.commands) - index - 1
            share = None if room is None else room // (later + 1)
            controls = Controls(max_output=await self._max_output(share), merge_streams=True)
            reply = await self._session.arun(command, controls, timeout=timeout)
            if room is not None and reply.is_error:
                share = max(room - later * len(_SKIPPED), room // 2)
            timed_out = isinstance(reply.error, CommandTimeout)
            outcome = ShellCallOutcome("timeout") if timed_out else ShellCallOutcome("exit", return_code(reply))
            outputs.append(ShellCommandOutput(_fit(reply.text, share), outcome=outcome))
            if reply.is_error:
                outputs += [ShellCommandOutput(_SKIPPED, outcome=ShellCallOutcome("exit", NOT_RUN))] * later
                break
            if room is not None:
                room -= len(outputs[-1].stdout)
        return ShellResult(outputs)

    async def _max_output(self, share: int | None) -> int | None:
        """Lets the helper make the cut, since it saves what it leaves out. The model cannot raise the cap."""
        if share is None:
            return None
        cap: int = (await awaited(self._session.shell)._ask("info"))["settings"]["max_output"]
        return min(cap, max(share - _NOTES_ROOM, share // 2, 1))


def _fit(text: str, room: int | None) -> str:
    """Keeps the end, where the advice is."""
    if room is None or len(text) <= room:
        return text
    return _CUT + text[len(text) - max(0, room - len(_CUT)) :]
