"""How a helper is started. Each later helper of a client starts as its first did."""

from __future__ import annotations

import base64
import contextlib
import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence

from ._binary import find_binary
from ._install import Installer
from ._requests import encode
from ._system import stand_in


def current_folder() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def _can_enter(folder: str) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.X_OK)


class Launch:
    def __init__(self, launcher: Sequence[str] | None, install: bool, settings: Mapping[str, object]) -> None:
        if launcher is not None and (isinstance(launcher, str) or not launcher):
            raise ValueError(f'launcher must be a list of words, such as ["ssh", "box", "shellhelper"]: {launcher!r}')
        if install and launcher is None:
            raise ValueError('install needs a launcher, such as ["docker", "exec", "-i", "box"]')
        packed = base64.urlsafe_b64encode(encode(settings).encode()).decode()
        words = ["serve", "--stop-on-eof", "--settings-base64", packed]
        self.installer = Installer(words) if install else None
        self._program = launcher or [find_binary()]
        self.argv = [*self._program, *(["sh"] if install else words)]
        self._env, self._folder = dict(os.environ), current_folder()
        self._path_worked = _can_enter(self._folder)

    def ask_version(self, patience: float) -> str | None:
        """For a helper that has refused its settings, which one of another release may not know."""
        if self.installer:
            return None
        with contextlib.suppress(OSError, subprocess.TimeoutExpired, ValueError), self.place() as (cwd, env):
            argv = [*self._program, "version"]
            said = subprocess.run(argv, input=b"", capture_output=True, timeout=patience, cwd=cwd, env=env).stdout
            name, version = said.decode(errors="replace").split()[-2:]
            if name.endswith("shellhelper"):  # A login script's greeting may lack its last newline.
                return version
        return None

    @contextlib.contextmanager
    def place(self) -> Iterator[tuple[str | None, Mapping[str, str]]]:
        """Gives the cwd and the variables for a new helper. Leave the block once the helper is ready."""
        if _can_enter(self._folder):
            yield self._folder, self._env
        elif not self._path_worked and current_folder() == self._folder:
            yield None, self._env  # No path ever led to this folder, but the agent is still in it.
        else:
            with tempfile.TemporaryDirectory(prefix="shellhelper-start-", ignore_cleanup_errors=True) as scratch:
                pwd = stand_in(self._folder or f"{scratch}/deleted", os.path.abspath(scratch))
                yield pwd, self._env | {"PWD": pwd}
