"""An environment for mini-swe-agent. Needs the mini-swe-agent extra."""

from __future__ import annotations

import subprocess
from typing import Any

from minisweagent.environments.local import LocalEnvironment, LocalEnvironmentConfig

from .._requests import FOR_PROGRAM
from .._results import ExecutionError
from .._sync import Shell
from ._shared import MAX_OUTPUT, NO_TIMEOUT, LastingSession, exact, observed, observing, return_code, whole

__all__ = ["ShellEnvironment"]

_UNAME = {"system": "-s", "node": "-n", "release": "-r", "version": "-v", "machine": "-m"}


class _Config(LocalEnvironmentConfig):
    shell: dict[str, Any] = {}  # noqa: RUF012 (Pydantic copies it.)


class ShellEnvironment(LocalEnvironment):
    """Takes LocalEnvironment's `cwd`, `env` and `timeout`, and in `shell` the keywords of the Shell that it makes."""

    def __init__(self, **config: Any) -> None:
        super().__init__(config_class=_Config, **config)
        self._shell = Shell(**self.config.shell)
        self._session = LastingSession(
            self._shell,
            cwd=self.config.cwd or None,
            env=self.config.env,
            default_timeout=self.config.timeout,
            levers=NO_TIMEOUT,
        )
        self._uname: dict[str, str] = {}

    def execute(self, action: dict[str, Any], cwd: str = "", *, timeout: int | None = None) -> dict[str, Any]:
        command = action.get("command", "")
        reply = self._session.run(command, observing(), cwd=cwd or None, timeout=timeout)
        output = {"output": observed(reply), "returncode": return_code(reply), "exception_info": ""}
        if result := whole(reply):
            self._check_finished(output | {"output": exact(result)})
        elif reply.error:
            output |= _exception(command, reply.error)
        else:
            output["exception_info"] = f"The output is over {MAX_OUTPUT} bytes, so it was cut and cannot be submitted."
        return output

    def get_template_vars(self, **kwargs: Any) -> dict[str, Any]:
        """The prompt describes the machine on which the commands run, which a launcher makes another."""
        if not self._uname:
            result = whole(self._session.run("; ".join(f"uname {flag}" for flag in _UNAME.values()), FOR_PROGRAM))
            if result and result.exit_code == 0:
                self._uname = dict(zip(_UNAME, result.stdout.splitlines(), strict=False))
        return super().get_template_vars(**self._uname | kwargs)

    def cleanup(self) -> None:
        """Ends the helper, and all that the commands left running."""
        self._shell.close()


def _exception(command: str, error: ExecutionError) -> dict[str, Any]:
    """Fills these fields as LocalEnvironment does. What the command printed is in the output already."""
    said = " ".join(error.result.notes) if error.result else str(error)
    extra = {"exception_type": type(error).__name__, "exception": said}
    if error.result and error.result.cause == "timeout":
        expired = subprocess.TimeoutExpired(command, error.result.timeout or 0)
        extra = {"exception_type": type(expired).__name__, "exception": str(expired)}
    return {"exception_info": f"An error occurred while executing the command: {extra['exception']}", "extra": extra}
