"""An environment for mini-swe-agent. Needs the mini-swe-agent extra."""

from __future__ import annotations

from typing import Any

from minisweagent.environments.local import LocalEnvironment, LocalEnvironmentConfig

from .._sync import Shell
from ._shared import MAX_OUTPUT, NO_TIMEOUT, LastingSession, merged_output, return_code, whole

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
        reply = self._session.run(
            action.get("command", ""), cwd=cwd or None, timeout=timeout, max_output=MAX_OUTPUT, merge_streams=True
        )
        output = {"output": merged_output(reply), "returncode": return_code(reply), "exception_info": ""}
        if result := whole(reply):
            self._check_finished(output | {"output": result.stdout})
        elif reply.result and reply.result.truncated:
            output["exception_info"] = f"The output is over {MAX_OUTPUT} bytes, so it was cut and cannot be submitted."
        return output

    def get_template_vars(self, **kwargs: Any) -> dict[str, Any]:
        """The prompt describes the machine on which the commands run, which a launcher makes another."""
        if not self._uname:
            result = whole(self._session.run("; ".join(f"uname {flag}" for flag in _UNAME.values())))
            if result and result.exit_code == 0:
                self._uname = dict(zip(_UNAME, result.stdout.splitlines(), strict=False))
        return super().get_template_vars(**self._uname | kwargs)

    def cleanup(self) -> None:
        """Ends the helper, and all that the commands left running."""
        self._shell.close()
