"""However a command ends, its whole tree does."""

import _thread
import asyncio
import json
import msvcrt
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from family import FAMILY, LEAVE, PATIENCE, PIDS, PYTHON, STAY, Watched, is_alive, pids_in

from shellhelper import AsyncShell, CommandTimeout, ExecutionError, Shell
from shellhelper._binary import find_binary


class Family:
    """An on_output that watches the processes once they are named, and then acts."""

    def __init__(self, then=lambda: None):
        self.text, self.watched, self.then = "", None, then

    def __call__(self, _, data):
        self.text += data
        if not self.watched and re.search(PIDS, self.text):
            self.watched = Watched(pids_in(self.text))
            self.then()


def test_a_timeout_leaves_nothing_and_says_what_it_took(sh):
    for timeout in (8, 24, 72):  # On a busy machine, the family may not have started in time.
        family = Family()
        with pytest.raises(CommandTimeout) as caught:
            sh.run(STAY, timeout=timeout, on_output=family)
        if family.watched:
            break
    result = caught.value.result
    assert family.watched.gone()
    assert (result.cause, result.exit_code, result.return_code, result.survivors) == ("timeout", None, 124, [])
    assert result.duration >= timeout + 2
    assert result.verdict in ("unknown", "working")
    assert {p["name"] for p in result.processes} == {"pwsh.exe", "python.exe"}
    assert "Ctrl-C was not enough" in result.text
    assert f'"timeout": {timeout * 10}' in result.text


def test_a_timeout_while_the_shell_starts_says_that_nothing_ran(sh):
    with pytest.raises(CommandTimeout, match="still starting, so none of the command ran"):
        sh.run("echo ran", timeout=0.001)


def test_ctrl_c_comes_first_and_reaches_only_its_own_command():
    Path("polite.py").write_text(
        "import time\ntry:\n print('ready')\n for _ in range(3000): time.sleep(0.1)\n"
        "except KeyboardInterrupt:\n print('cleaned up')"
    )
    with Shell(kill_grace=PATIENCE) as sh:
        first, second = (sh.job(sh.run("python polite.py", until="ready").job) for _ in range(2))
        stopped = first.stop()
        assert "cleaned up" in stopped.stdout
        assert "not enough" not in stopped.text
        assert (second.read().cause, second.stop().stdout) == ("running", "cleaned up\r\n")


def test_the_agents_own_ctrl_c_leaves_nothing(sh):
    family = Family(threading.Timer(1, _thread.interrupt_main).start)  # By then the caller waits again.
    with pytest.raises(KeyboardInterrupt):
        sh.run(STAY, timeout=1000, on_output=family)
    assert family.watched.gone()


def test_a_cancelled_task_leaves_nothing():
    async def main():
        async with AsyncShell() as sh:
            family = Family(lambda: task.cancel())
            task = asyncio.create_task(sh.run(STAY, on_output=family))
            with pytest.raises(asyncio.CancelledError):
                await task
            assert family.watched.gone()
            results = await asyncio.gather(*(sh.run(f"echo {n}") for n in range(3)))
            assert [result.stdout for result in results] == ["0\r\n", "1\r\n", "2\r\n"]

    asyncio.run(main())


def test_the_helpers_death_leaves_no_process_and_the_next_helper_removes_its_files():
    with Shell(max_output=100) as sh, Shell(max_output=100) as bystander:
        saved, others = (Path(shell.run("'x' * 5000").stdout_file) for shell in (sh, bystander))
        family = Family(Watched([sh.info()["pid"]]).kill)
        with pytest.raises(ExecutionError, match=r"exited with status 9\. The command may have partly run"):
            sh.run(STAY, on_output=family)
        assert family.watched.gone(PATIENCE)
        assert not list(saved.parent.glob("script-*"))
        sh.run("while (Test-Path -LiteralPath $env:OLD) { sleep 0.1 }", env={"OLD": str(saved.parent)})
        assert others.exists()


AGENTS = {
    "client": f"""
import shellhelper
shellhelper.Shell().run({STAY!r}, on_output=lambda _, data: print(data, end="", flush=True))
""",
    # Without --stop-on-eof the helper would wait for the call, unless it sees that its reader is gone too.
    "plain host": f"""
import json, subprocess
from shellhelper._binary import find_binary
helper = subprocess.Popen([find_binary(), "serve"], stdin=-1, stdout=-1, text=True, bufsize=1)
params = dict(arguments=dict(command={STAY!r}, until={PIDS!r}))
print(json.dumps(dict(jsonrpc="2.0", id=1, method="shell", params=params)), file=helper.stdin)
reply = json.loads(helper.stdout.readline())["result"]
params = dict(arguments=dict(action="wait", job=reply["job"], timeout=1000))
print(json.dumps(dict(jsonrpc="2.0", id=2, method="shell_job", params=params)), file=helper.stdin)
print(reply["stdout"], flush=True)
helper.wait()
""",
}


@pytest.mark.parametrize("agent", AGENTS)
def test_the_agents_death_leaves_nothing(agent):
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([PYTHON, "-c", AGENTS[agent]], stdout=subprocess.PIPE, text=True, env=env) as process:
        family = Watched(pids_in(process.stdout.readline()))
        process.kill()
    assert family.gone(PATIENCE)


def test_a_call_ends_with_its_shell_and_children_become_a_job(sh):
    result = sh.run(f"{LEAVE}; [Console]::Out.Write('x' * 20000 + 'last'); exit 7")
    child = Watched(pids_in(result.stdout))
    assert (result.exit_code, result.stdout[-20004:]) == (7, "x" * 20000 + "last")
    assert [(p["pid"], p["name"]) for p in result.processes] == [(*pids_in(result.stdout), "python.exe")]
    assert not child.gone()
    child.kill()
    assert sh.job(result.job).wait().cause == "exited"


def test_a_console_host_is_no_leftover_and_nothing_holds_the_folder(sh, folder):
    (folder / "inner").mkdir()
    result = sh.run("cmd /c rem", cwd="inner")
    assert (result.job, result.processes, result.notes) == (None, [], [])
    (folder / "inner").rmdir()


def test_the_advice_for_leaving_a_program_running_works():
    with Shell(jobs=False) as sh:
        result = sh.run(f"Start-Process '{PYTHON}' '\"{FAMILY}\" stay' -NoNewWindow -RedirectStandardOutput out.log")
        assert "Still running" in result.text
        text = sh.run(r"while (-not (Select-String -Quiet '\.' out.log)) { sleep 0.1 }; Get-Content out.log").stdout
        family = Watched(pids_in(text))
        assert not family.gone()
    assert family.gone()


def test_closing_a_session_ends_what_it_left(sh):
    with sh.session() as session:
        child = Watched(pids_in(session.run(LEAVE).stdout))
    assert child.gone()


def test_the_limit_on_processes():
    with Shell(max_processes=2) as sh, pytest.raises(ExecutionError) as caught:
        sh.run(STAY)
    assert (caught.value.result.cause, caught.value.result.survivors) == ("resource", [])


def test_a_command_inherits_no_handle_of_the_helpers():
    reader, writer = os.pipe()
    os.set_inheritable(writer, True)
    pipe = subprocess.PIPE
    with subprocess.Popen(
        [find_binary(), "serve", "--stop-on-eof"], stdin=pipe, stdout=pipe, close_fds=False
    ) as helper:
        handle = msvcrt.get_osfhandle(writer)
        os.close(writer)
        leak = f"[IO.FileStream]::new([Microsoft.Win32.SafeHandles.SafeFileHandle]::new({handle}, $false), 'Write', 1)"
        params = {"arguments": {"command": f"{leak}.WriteByte(65); echo tried"}}
        helper.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "shell", "params": params}).encode() + b"\n"
        )
        helper.stdin.flush()
        assert "tried" in json.loads(helper.stdout.readline())["result"]["stdout"]
    with open(reader, "rb") as leaked:
        assert leaked.read() == b""


def test_doctor_proves_clean_up():
    shown = subprocess.check_output([sys.executable, "-m", "shellhelper", "doctor"], text=True)
    assert "Containment: job\n" in shown
    assert not is_alive(int(re.search(r"Clean-up: ok.*pid (\d+)", shown)[1]))
