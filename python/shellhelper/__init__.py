"""Run the shell commands that a model asks for, each under a deadline, and leave no process behind."""

from ._approval import Approval
from ._async import AsyncJob, AsyncSession, AsyncShell
from ._binary import VERSION as __version__
from ._results import CommandTimeout, ExecutionError, InvalidArguments, Reply, Result
from ._sync import Job, Session, Shell

__all__ = [
    "Approval",
    "AsyncJob",
    "AsyncSession",
    "AsyncShell",
    "CommandTimeout",
    "ExecutionError",
    "InvalidArguments",
    "Job",
    "Reply",
    "Result",
    "Session",
    "Shell",
    "__version__",
]
