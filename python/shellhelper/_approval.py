"""Putting the helper's questions to the host's approver."""

from __future__ import annotations

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields
from typing import Any

_log = logging.getLogger("shellhelper")


@dataclass(frozen=True, kw_only=True)
class Approval:
    """What an approver is asked about: a command, or with `input` a write to that command's job."""

    tool: str
    command: str
    input: str | None
    cwd: str
    timeout: float | None
    escalate: str | None


Approver = Callable[[Approval], object]


def _approval(question: dict[str, Any]) -> Approval:
    return Approval(**{field.name: question[field.name] for field in fields(Approval)})


def _checked(answer: object) -> bool | str:
    return answer if isinstance(answer, str) else answer is True


async def _awaited(answer: Awaitable[object]) -> object:
    return await answer


def decide(approve: Approver, question: dict[str, Any]) -> bool | str:
    try:
        answer = approve(_approval(question))
        if inspect.isawaitable(answer):
            with ThreadPoolExecutor(1) as thread:  # This thread may already have an event loop.
                answer = thread.submit(asyncio.run, _awaited(answer)).result()
    except Exception:
        _log.exception("The approver raised, so the call is refused.")
        return False
    return _checked(answer)


async def decide_async(approve: Approver, question: dict[str, Any]) -> bool | str:
    """A plain function gets a thread of its own, since a person may take minutes and other calls must go on."""
    answer: object
    try:
        if inspect.iscoroutinefunction(approve):
            answer = approve(_approval(question))
        else:
            thread = ThreadPoolExecutor(1)
            answering = thread.submit(approve, _approval(question))
            thread.shutdown(wait=False)
            answer = await asyncio.wrap_future(answering)
        if inspect.isawaitable(answer):
            answer = await answer
    except Exception:
        _log.exception("The approver raised, so the call is refused.")
        return False
    return _checked(answer)
