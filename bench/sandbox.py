"""Does the same tasks outside and inside the sandbox, as an ordinary user, and prints the manual's table.

It needs root, to become that user. The arguments name the tasks by their first words, or are "quick".
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from shellhelper import Shell

from .sandbox_tasks import TASKS, Task
from .tables import show

USER = 61234
# Warm runs take turns until each side has had this many, or they have taken this long.
ROUNDS, SECONDS = 15, 30
# How this machine reaches the registries is all that the user gets of root's settings.
PASSED_ON = ("PROXY", "CERT", "_CA_", "SSL_", "INDEX", "REGISTRY", "PIP_", "GOSUMDB")
COPIED = (".npmrc", ".config/pip/pip.conf", ".config/uv/uv.toml", ".cargo/config.toml", ".m2/settings.xml")
JAVA_TRUST = Path("/etc/ssl/certs/java/cacerts")
PATH = os.pathsep.join(
    [
        *filter(None, [os.environ.get("SANDBOX_TOOLS")]),
        *map(str, Path("/usr/lib/postgresql").glob("*/bin")),
        *(entry for entry in os.get_exec_path() if not entry.startswith(str(Path.home()))),
    ]
)


class TaskError(Exception):
    pass


class User:
    """A user that exists only in the helper's own mounts, with an empty home."""

    def __init__(self, folder: Path) -> None:
        self.home, passwd = folder / "home", folder / "passwd"
        (self.home / ".ssh").mkdir(parents=True)
        self.home.chmod(0o700)
        (self.home / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.com\n")
        for name in COPIED:
            if (Path.home() / name).exists():
                (self.home / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(Path.home() / name, self.home / name)
        passwd.write_text(f"{Path('/etc/passwd').read_text()}someone:x:{USER}:{USER}::{self.home}:/bin/sh\n")
        env = {name: value for name, value in os.environ.items() if any(part in name.upper() for part in PASSED_ON)}
        env |= {"HOME": str(self.home), "PATH": PATH, "LANG": "C.UTF-8", "PORT": str(20000 + os.getpid() % 10000)}
        if JAVA_TRUST.exists():  # A JDK from elsewhere knows only its own certificates.
            env["JDK_JAVA_OPTIONS"] = f"-Djavax.net.ssl.trustStore={JAVA_TRUST}"
        self.launcher = [
            *("unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', str(passwd)),
            *("setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"),
            *("env", "-i", *(f"{name}={value}" for name, value in env.items())),
        ]
        self.binary = str(shutil.copy(os.environ["SHELLHELPER_BINARY"], folder))

    def prepare(self, task: Task) -> Path:
        project = Path(tempfile.mkdtemp(dir=self.home))
        for name, text in task.files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_text(text)
        for path in [self.home, *self.home.glob(".*"), *self.home.glob(".*/*"), project, *project.rglob("*")]:
            os.lchown(path, USER, USER)
        self.run(project, task.before or "true", "")
        return project / task.folder

    def run(self, workspace: Path, command: str, prints: str, **settings: Any) -> float:
        """Starts a helper for one command, and returns the command's seconds."""
        launcher = [*self.launcher, "env", "-C", str(workspace), self.binary]
        with Shell(launcher=launcher, **settings) as sh:
            sh.run("true")
            began = time.perf_counter()
            reply = sh.call_tool("shell", {"command": command, "timeout": 600})
            seconds = time.perf_counter() - began
        result = reply.result
        if not result or result.exit_code != 0 or result.stdout.strip() != prints or "The sandbox" in reply.text:
            raise TaskError(f"{command}\nwith {settings}:\n{reply.text}")
        return seconds


def measure(task: Task, outside: User, inside: User) -> list[str]:
    theirs, ours = outside.prepare(task), inside.prepare(task)

    def both() -> tuple[float, float]:
        plain = outside.run(theirs, task.command, task.prints)
        return plain, inside.run(ours, task.command, task.prints, sandbox="workspace")

    cold, warm = both(), [both()]
    while len(warm) < ROUNDS and sum(map(sum, warm)) < SECONDS:
        warm.append(both())
    plain, confined = (statistics.median(side) for side in zip(*warm, strict=True))
    if task.offline:
        outside.run(theirs, task.offline, task.prints, sandbox="workspace", network="loopback")
    times = [f"{seconds:.2f}" for seconds in (*cold, plain, confined)]
    return [task.name, "same", *times, f"{confined / plain:.2f}", "yes" if task.offline else ""]


def main(names: list[str]) -> None:
    tasks = [t for t in TASKS if not names or t.name.startswith(tuple(names)) or (t.quick and "quick" in names)]
    failures = [] if tasks else [f"No task is named {' or '.join(names)}."]

    def rows(outside: User, inside: User) -> Iterator[list[str]]:
        for task in tasks:
            try:
                if not shutil.which(task.program, path=PATH):
                    raise TaskError(f"{task.program} is not installed")
                yield measure(task, outside, inside)
            except TaskError as error:
                failures.append(f"{task.name}: {error}")
                yield [task.name, "failed", *[""] * 6]

    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:  # The sandbox can write to all of /tmp.
        os.chmod(folder, 0o755)
        heads = ["task", "result", "cold, s", "inside", "after a restart, s", "inside", "ratio", "offline"]
        show(heads, rows(User(Path(folder, "outside")), User(Path(folder, "inside"))))
    sys.exit("\n\n".join(failures) or None)


if __name__ == "__main__":
    main(sys.argv[1:])
