"""Cancelling, closing, and the death of either side."""

import asyncio
import gc
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import agent, alive, eventually

from shellhelper import AsyncShell, ExecutionError, Shell


def test_cancelling_a_task_ends_its_command_first(sleeper):
    async def main():
        async with AsyncShell() as sh:
            task = asyncio.create_task(sh.run(sleeper.command))
            await asyncio.to_thread(sleeper.pids)
            task.cancel()
            with pytest.raises(asyncio.CancelledError):
                await task
            assert sleeper.gone()
            assert (await sh.run("echo next")).stdout == "next\n"

    asyncio.run(main())


def test_a_call_cancelled_before_the_helper_is_ready_never_runs(binary):
    late = ["sh", "-c", 'until [ -e go ]; do sleep 0.01; done; exec "$0" "$@"', binary]

    async def main():
        sh = AsyncShell(launcher=late)
        with pytest.raises(asyncio.TimeoutError):
            await asyncio.wait_for(sh.run("touch ran"), 0.01)
        Path("go").touch()
        assert (await sh.run("ls")).stdout == "go\n"
        await sh.close()

    asyncio.run(main())


def test_a_call_whose_loop_was_closed_harms_no_other(sleeper):
    sh, loop = AsyncShell(), asyncio.new_event_loop()
    call = sh.run(sleeper.command)
    loop.call_soon(call.send, None)
    loop.run_until_complete(asyncio.to_thread(sleeper.pids))
    loop.close()
    helper = asyncio.run(sh.info())["pid"]
    call.close()
    eventually(sleeper.gone)
    assert asyncio.run(sh.run("echo next")).stdout == "next\n"
    assert asyncio.run(sh.info())["pid"] == helper
    asyncio.run(sh.close())


def test_ctrl_c_ends_the_command_and_not_the_shell(sleeper):
    program = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
sh = shellhelper.Shell()
try:
    sh.run(sys.argv[1])
except KeyboardInterrupt:
    print(sh.run("echo next").stdout, end="", flush=True)
    input()
"""
    with agent(program, sleeper.command) as process:
        sleeper.pids()
        process.send_signal(signal.SIGINT)
        assert process.stdout.readline() == "next\n"
        assert sleeper.gone()


def test_a_killed_agent_leaves_nothing_though_its_forked_worker_lives(sleeper):
    program = """
sh = shellhelper.Shell()
if os.fork() == 0:
    print(sh.run("echo worker").stdout, end="", flush=True)
    print(sys.stdin.readline(), end="", flush=True)
    sys.exit()
sh.run(sys.argv[1])
"""
    with agent(program, sleeper.command) as process:
        assert process.stdout.readline() == "worker\n"
        sleeper.pids()
        process.kill()
        eventually(sleeper.gone)
        assert process.communicate("still here\n")[0] == "still here\n"


def test_an_agent_that_exits_without_closing_ends_its_jobs_first(sleeper):
    with agent("sh = shellhelper.Shell(); sh.start(sys.argv[1]); input()", sleeper.command) as process:
        sleeper.pids()
        process.communicate("\n")
        assert process.returncode == 0
        assert sleeper.gone()


def test_a_forgotten_shell_ends_its_helper():
    helper = Shell().info()["pid"]
    gc.collect()
    eventually(lambda: not alive(helper))


@pytest.mark.parametrize(("sig", "why"), [(signal.SIGKILL, "killed by signal 9"), (signal.SIGSTOP, "did not answer")])
def test_a_lost_helper_fails_its_calls_and_is_replaced(client, sleeper, sig, why):
    with client(ping_timeout=3) as sh, ThreadPoolExecutor() as pool:
        helper, sub = sh.info()["pid"], sh.session()
        call = pool.submit(sh.call_tool, "shell", {"command": sleeper.command})
        sleeper.pids()
        os.kill(helper, sig)
        assert why in call.result().text
        assert call.result().error.code is None
        eventually(sleeper.gone)
        assert sub.close() is None
        assert sh.run("echo again").stdout == "again\n"
        assert sh.info()["pid"] != helper
        assert "closed or unknown" in sub.call_tool("shell", {"command": "true"}).text
    assert len(sleeper.pids()) == 2  # nothing was replayed


def test_a_stopped_helper_blocks_no_large_request():
    with Shell(ping_timeout=3) as sh:
        os.kill(sh.info()["pid"], signal.SIGSTOP)
        with pytest.raises(ExecutionError, match="did not answer"):
            sh.run("#" + "x" * 1_000_000)


def test_a_silent_command_outlasts_the_pings():
    with Shell(ping_timeout=3) as sh:
        assert sh.run("sleep 4; echo done").stdout == "done\n"


def test_close_ends_calls_under_way_and_refuses_later_ones(sh, sleeper):
    helper = sh.info()["pid"]
    with ThreadPoolExecutor() as pool:
        call = pool.submit(sh.call_tool, "shell", {"command": sleeper.command})
        sleeper.pids()
        sh.close()
        assert sleeper.gone()
        assert not alive(helper)
        assert call.result().result.cause == "cancelled"
    with pytest.raises(ExecutionError, match="closed"):
        sh.run("true")


def test_no_descriptor_is_left(client):
    gc.collect()
    before = set(os.listdir("/proc/self/fd"))
    with client() as sh:
        sh.run("true")
    with pytest.raises(ExecutionError), client(launcher=["/no/such/program"]):
        pass
    assert len(os.listdir("/proc/self/fd")) <= len(before)
