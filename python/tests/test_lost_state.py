"""No command runs as if a persistent shell's folder and variables had outlived its helper."""

import asyncio
import os
import signal
from pathlib import Path

import pytest
from support import agent, eventually, stat

from shellhelper import AsyncShell, ExecutionError, Shell

LOST = "The shell was lost, so nothing ran. The next command gets a new shell, in the starting folder"


@pytest.fixture(autouse=True)
def project(workspace):
    Path("build").mkdir()
    Path("main.c").touch()


def kill(pid, sig=signal.SIGKILL):
    """Returns once the client has seen the helper's end, and reaped it."""
    os.kill(pid, sig)
    eventually(lambda: not stat(pid))


@pytest.mark.parametrize("sig", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("settings", [{"preset": "coding"}, {"persistent": True}])
def test_the_first_call_after_the_loss_is_refused(client, settings, sig, tmp_path):
    with client(**settings) as sh:
        sh.run("cd build")
        kill(sh.info()["pid"], sig)
        assert sh.call_tool("shell", {"command": "rm -f ./*.*"}).text.startswith(LOST)
        assert Path("main.c").exists()
        assert sh.run("pwd").stdout == f"{tmp_path}\n"


def test_calls_that_do_not_use_the_state_leave_the_refusal_to_one_that_does(client, tmp_path):
    with client(persistent=True) as sh:
        sh.run("cd build")
        kill(sh.info()["pid"])
        assert sh.tools()
        assert sh.session().run("echo apart").stdout == "apart\n"
        assert sh.read_file(tmp_path / "main.c") == b""
        assert not sh.call_tool("shell_job", {"action": "list"}).is_error
        kill(sh.info()["pid"])
        with pytest.raises(ExecutionError, match=LOST):
            sh.write_file("main.c", "meant for build")
        assert sh.read_file("main.c") == b""


def test_calls_that_were_made_together_are_all_refused():
    async def main():
        async with AsyncShell(persistent=True) as sh:
            await sh.run("cd build")
            kill((await sh.info())["pid"])
            return await asyncio.gather(*(sh.call_tool("shell", {"command": "rm -f ./*.*"}) for _ in range(3)))

    assert [reply.text[: len(LOST)] for reply in asyncio.run(main())] == [LOST] * 3


def test_a_call_that_dies_with_its_helper_tells_of_the_loss_itself(client, tmp_path):
    with client(persistent=True) as sh:
        sh.run("cd build")
        reply = sh.call_tool("shell", {"command": f"kill -KILL {sh.info()['pid']}; sleep 100"})
        assert "may have partly run" in reply.text
        assert "The next command gets a new shell" in reply.text
        assert sh.run("pwd").stdout == f"{tmp_path}\n"


@pytest.mark.parametrize(("persistent", "arguments"), [(False, {"command": "cd build"}), (True, {"cmd": "cd build"})])
def test_with_no_state_to_lose_nothing_is_refused(persistent, arguments):
    with Shell(persistent=persistent) as sh:
        sh.call_tool("shell", arguments)
        kill(sh.info()["pid"])
        assert sh.run("echo hi").stdout == "hi\n"


def test_a_forked_worker_is_told_that_it_lacks_the_state():
    program = """
sh = shellhelper.Shell(persistent=True)
sh.run("cd build")
if os.fork() == 0:
    print(sh.call_tool("shell", {"command": "rm -f ./*.*"}).text, flush=True)
    sys.exit()
os.wait()
print(sh.run("basename $PWD").stdout, end="")
"""
    with agent(program) as process:
        worker, parent = process.stdout.read().splitlines()
    assert worker.startswith(LOST)
    assert parent == "build"


@pytest.mark.parametrize("persistent", [False, True])
def test_a_call_that_comes_while_the_helper_stops_goes_to_a_new_one(client, persistent):
    with client(persistent=persistent, kill_grace=60) as sh:
        sh.run("cd build")
        old = sh.info()["pid"]
        # This job holds the helper in its shutdown until the test lets it go.
        job = sh.start("trap 'touch ending' TERM; echo ready; for i in $(seq 2000); do [ -e go ] || sleep 0.05; done")
        folder = Path("build" if persistent else ".")
        job.read()
        os.kill(old, signal.SIGTERM)
        try:
            eventually((folder / "ending").exists)
            reply = sh.call_tool("shell", {"command": "echo ran"})
            assert reply.text.startswith(LOST if persistent else "ran")
            assert sh.info()["pid"] != old
        finally:
            (folder / "go").touch()
