"""Commands give the same output and status through the helper as under a plain `SHELL -c`.

SHELLHELPER_TEST_SHELLS names the shells, and each is the first of its name on PATH.
"""

import itertools
import os
import re
import shutil
import signal
import subprocess
from collections import Counter
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from support import ROOT, eventually, stat

from shellhelper import ExecutionError, Shell

SHELLS = ("bash", "old-bash", "dash", "zsh")
KINDS = ("plain", "persistent")
# A shell starts ahead of its call only where it then runs nothing, and its clock can be set back.
SPARE_SHELLS = {"bash": 14, "dash": 4}  # the descriptor on which the command comes
NO_SPARE = {"BASH_ENV", "SHELLOPTS", "SECONDS", "LD_PRELOAD"}
CONTROLS = {0x2400 + byte: byte for byte in range(1, 32)} | {ord("␡"): 127, ord("↵"): 10}
# This difference shows in nearly every message, so it is taken out of the output and marks no command.
EVERYWHERE = "messages"


@dataclass
class Case:
    command: str
    env: dict = field(default_factory=dict)
    differs: dict = field(default_factory=dict)  # the name of a difference, by kind of session and shell


def read_cases():
    cases = []
    for line in Path(__file__).with_name("differential.txt").read_text("utf-8").split("\n"):
        if setting := re.fullmatch(r" +env: (.+?)=(.*)", line):
            cases[-1].env[setting[1]] = setting[2]
        elif mark := re.fullmatch(r" +differs: (\S+) in (.+)", line):
            for *kinds, shell in map(str.split, mark[2].split(",")):
                assert shell in SHELLS, line
                assert set(kinds) <= set(KINDS), line
                cases[-1].differs |= {(kind, shell): mark[1] for kind in kinds or KINDS}
        elif line and not line.startswith("## "):
            assert not line.startswith(" "), line
            cases.append(Case(line.translate(CONTROLS)))
    return cases


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def run_directly(shell, case, folder, env):
    done = subprocess.run(
        # Under nohup the tests inherit ignored signals, which the helper does not pass on.
        ["env", "--default-signal", shell, "-c", "--", case.command.encode()],
        cwd=emptied(folder),
        env=env | case.env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
        timeout=60,
    )
    status = done.returncode if done.returncode >= 0 else signal.Signals(-done.returncode).name
    return done.stdout.decode(), done.stderr.decode(), status


def open_spare(keeper, shell):
    """Opens the file in which a keeper's waiting shell will get its command, if there is one yet."""
    for children in Path(f"/proc/{keeper}/task").glob("*/children"):
        with suppress(OSError):
            if (pid := children.read_text().strip()) and stat(pid)[:1] == ["S"]:
                return Path(f"/proc/{pid}/fd/{SPARE_SHELLS[shell]}").open("rb")
    return None


def run_in_session(helper, kind, case, folder, spare_of):
    """Returns the result, and whether a spare shell gave it."""
    with ExitStack() as stack:
        session = stack.enter_context(
            helper.session(cwd=emptied(folder), env=case.env, persistent=kind == "persistent")
        )
        try:
            if spare_of:  # An inherited function may stand in for a builtin.
                keeper = int(session.run("/bin/echo $PPID").stdout)
                given = stack.enter_context(eventually(lambda: open_spare(keeper, spare_of)))
            result = session.run(case.command, timeout=60)
        except ExecutionError as error:
            return ("", str(error), error.code), False
        return (result.stdout, result.stderr, result.signal or result.exit_code), bool(spare_of and given.read())


def without_origin(result):
    """Evens out the `eval` or `-c` with which a shell's message says where the text came from."""
    stdout, stderr, status = result
    stderr = re.sub(r"(?m)^(bash: |dash: \d+: )(eval|-c): ", r"\1", stderr)
    stderr = re.sub(r" +\d+ Terminated", " Terminated", stderr)  # Old bash names the pid.
    return stdout, stderr.replace("(eval):", "zsh:"), status


@pytest.mark.parametrize("shell", os.environ.get("SHELLHELPER_TEST_SHELLS", "bash dash").split())
def test_commands_differ_only_as_listed(shell, tmp_path):
    (tmp_path / "startup").write_text('eval "$STARTUP"\n')
    folder, wrong, messages_differ = emptied(tmp_path / "work"), [], False
    spares = Counter()
    with Shell(shell=shell, keep_state="all", env_deny=["*"], env_allow=["PATH", "HOME"]) as helper:
        given = helper.run("cat /proc/$$/environ; :", cwd=folder).stdout
        env = dict(entry.split("=", 1) for entry in given.split("\0")[:-1])
        old = shell == "bash" and int(helper.run("echo $BASH_VERSINFO").stdout) < 5
        for case in read_cases():
            expected = run_directly(shell, case, folder, env)
            has_spare = shell in SPARE_SHELLS and NO_SPARE.isdisjoint(case.env)
            for kind, spare_of in itertools.product(KINDS, [None, shell] if has_spare else [None]):
                actual, on_spare = run_in_session(helper, kind, case, folder, spare_of)
                spares[spare_of, on_spare] += 1
                name = f"{kind}{', spare' if on_spare else ''} {case.command!r} {case.env}"
                same, listed = without_origin(actual) == without_origin(expected), case.differs.get((kind, shell))
                messages_differ |= same and actual != expected
                listed = listed or (old and case.differs.get((kind, "old-bash")))
                if same and listed and not old:
                    wrong.append(f"{name} no longer shows the difference {listed}")
                elif not same and not listed:
                    wrong.append(f"{name}\n  gives {actual}\n  not   {expected}")
    assert not wrong, "\n".join(wrong)
    # A command that may load a secret needs a shell that reports its variables, which a plain spare does not.
    assert shell not in SPARE_SHELLS or spares[shell, True] > 9 * spares[shell, False], spares
    assert messages_differ, f"no command shows the difference {EVERYWHERE}"


def test_the_page_lists_the_differences_that_commands_show():
    cases = read_cases()
    shown = {name for case in cases for name in case.differs.values()} | {EVERYWHERE}
    rows = re.findall(r"(?m)^\| \*\*(\S+)\*\* \|", (ROOT / "docs/differences.md").read_text("utf-8"))
    assert sorted(rows) == sorted(shown)
    assert len(cases) >= 200
