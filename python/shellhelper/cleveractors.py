"""Per-call timeouts for cleveractors' ToolAgent. See docs/cleveractors.md."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from . import _bridge
from ._async import AsyncShell
from ._launch import current_folder
from ._requests import Controls
from ._results import CommandTimeout, ExecutionError, Result, changed_files, has_masks
from ._sync import Shell

__all__ = ["ShellHelperMixin", "install_schema"]

# This is how ToolAgent runs a command by itself.
_AS_BEFORE = {
    "shell": "/bin/sh",
    "args_mode": "verbatim",
    "unknown_arguments": "ignore",
    "max_output": 16 << 20,
    "jobs": False,
}
_CONTROLS = Controls(raw=True)  # It is a model's call. The exact bytes show whether it has masks.
# Characters kept at each end of a timeout's message. The advice must not drown in megabytes of output.
_TIMEOUT_EDGE = 16_000
_SAFE_MODE_WARNING = (
    "This agent has safe_mode on, and ShellHelperMixin cannot apply its checks, so every shell command is refused. "
    'Put something in their place, with config["shellhelper"] = {"sandbox": "workspace"} or {"approve": a_function}, '
    'or set config["safe_mode"] = False.'
)
_lock = threading.Lock()


def _settings(config: Mapping[str, Any], timeout: object) -> dict[str, Any]:
    own = {"default_timeout": 0 if timeout is None else timeout, "max_timeout": config.get("max_timeout")}
    chosen = config.get("shellhelper") or {}
    if "config" in chosen:
        raise ExecutionError(
            'Cannot use a config file under "shellhelper": the mixin\'s own settings would override it. '
            "Put its settings in the agent's config."
        )
    return {**_AS_BEFORE, **own, **chosen}


def _is_guarded(settings: Mapping[str, Any]) -> bool:
    """Reports whether something takes the place of safe_mode's checks. A sandbox that cannot be had runs nothing."""
    return (settings.get("sandbox") or "off") != "off" or callable(settings.get("approve"))


def install_schema(config: Mapping[str, Any] | None = None) -> None:
    """Puts our definition in place of the built-in shell one, with the limits of this agent config."""
    schemas = importlib.import_module("cleveractors.agents.llm_tools")._BUILTIN_TOOL_SCHEMAS
    config = config or {}
    settings = _settings(config, config.get("timeout", 1))
    if config.get("safe_mode") and not _is_guarded(settings):
        warnings.warn(_SAFE_MODE_WARNING, stacklevel=2)
    with Shell(**settings) as shell:
        schemas["shell"] = {**schemas["shell"], **shell.tools("openai")[0]["function"]}


@contextlib.contextmanager
def _library_errors() -> Iterator[None]:
    try:
        yield
    except ExecutionError as error:
        if isinstance(error, CommandTimeout) and len(text := str(error)) > 2 * _TIMEOUT_EDGE:
            error.args = (f"{text[:_TIMEOUT_EDGE]}\n[More output is left out here.]\n{text[-_TIMEOUT_EDGE:]}",)
        try:
            theirs = importlib.import_module("cleveractors.core.exceptions").ExecutionError
        except ImportError:
            raise error from None
        raise theirs(str(error)) from error


class ShellHelperMixin:
    """Put it before ToolAgent among the bases. It sends _execute_shell_command through the helper."""

    __shell: AsyncShell | None = None
    __made_for: object = None
    __warned = False
    __with_children: frozenset[AsyncShell] = frozenset()

    def _execute_shell_command(self, *given: Any, **named: Any) -> Any:
        """Takes the argument dict, with or without a command before it. Awaitable unless the base's method is not."""
        values = [*given, *named.values()]
        arguments = dict(next((value for value in values if isinstance(value, Mapping)), {}))
        if isinstance(command := named.get("command", values[0]), str):
            arguments["command"] = command
        base = getattr(super(), "_execute_shell_command", None)
        if base is None or inspect.iscoroutinefunction(inspect.unwrap(base, stop=inspect.iscoroutinefunction)):
            return self.__execute(arguments)
        with _library_errors():
            shell = self.__current_shell()
            return self.__output(shell, _bridge.blocking(shell)._tool("shell", arguments, None, _CONTROLS))

    async def __execute(self, arguments: object) -> str:
        with _library_errors():
            shell = self.__current_shell()
            return self.__output(shell, await shell._tool("shell", arguments, None, _CONTROLS))

    def __current_shell(self) -> AsyncShell:
        """A subprocess would see the agent's folder and variables as they are now, so a change gets a new helper."""
        config = getattr(self, "config", None) or {}
        settings = _settings(config, getattr(self, "timeout", config.get("timeout", 1)))
        if getattr(self, "safe_mode", config.get("safe_mode")) and not _is_guarded(settings):
            if not self.__warned:  # It may be the library's default, which install_schema cannot see.
                self.__warned = True
                warnings.warn(_SAFE_MODE_WARNING, stacklevel=1)
            raise ExecutionError(
                "Refused; nothing ran. This agent has safe_mode on, and ShellHelperMixin cannot apply its checks. "
                "No argument changes that, so tell the user."
            )
        wanted = (settings, current_folder(), dict(os.environ))
        with _lock:
            if self.__shell is None or wanted != self.__made_for:
                # The helper before ends when the last call that holds it has returned.
                shell = AsyncShell(**settings)
                if self.__shell:  # A command must not run as if the old helper's state were still there.
                    shell._helper._state = self.__shell._helper._state
                self.__shell, self.__made_for = shell, wanted
            return self.__shell

    def __output(self, shell: AsyncShell, result: Result) -> str:
        if result.processes or result.job:
            with _lock:
                self.__with_children |= {shell}
        if result.exit_code != 0 and result.cause != "running":
            raise ExecutionError(result.text, result=result)
        has_more_to_say = result.truncated or result.job or has_masks(result) or changed_files(result)
        return result.text if has_more_to_say else result.stdout
