"""Exceptions, cancels and calls that come at awkward moments."""

import asyncio
import dis
import itertools
import logging
import os
import queue
import re
import sys
import threading
from functools import partial
from pathlib import Path

import anyio
import pytest
from support import agent, descendants

import shellhelper
from shellhelper import AsyncShell, Shell
from shellhelper._bridge import blocking

PACKAGE = os.path.dirname(shellhelper.__file__)
# A lost wake-up must hang the test. The next ping would hide it.
NO_PINGS = {"ping_timeout": 86400}
# The quick form of a sweep takes a sample of its cases.
STRIDES = pytest.mark.parametrize("stride", [23, pytest.param(1, marks=pytest.mark.heavy)], ids="one in {}".format)


class Interrupt(BaseException):
    pass


def interrupt(action, step, only_in=""):
    """Runs action, raises in it before its opcode of that number, and returns that opcode's name, or None."""
    steps, reached, earlier = itertools.count(), [], sys.gettrace()

    def trace(frame, event, _):
        # Python discards what a finalizer raises, and another test's garbage may be collected here.
        if not frame.f_code.co_filename.startswith(only_in) or in_finalizer(frame):
            return None
        frame.f_trace_opcodes = True
        if event == "opcode" and next(steps) == step:
            reached.append(dis.opname[frame.f_code.co_code[frame.f_lasti]])
            raise Interrupt
        return trace

    sys._getframe().f_trace_opcodes = True  # Python 3.12 sends no opcodes unless this comes before settrace.
    sys.settrace(trace)
    try:
        action()
    except Interrupt:
        return reached[0]
    finally:
        sys.settrace(earlier)
    assert not reached, "the exception was swallowed"
    return None


def in_finalizer(frame):
    return frame and (
        frame.f_code.co_name in ("__del__", "_remove")
        or (frame.f_code.co_name == "__call__" and frame.f_code.co_filename.endswith("weakref.py"))
        or in_finalizer(frame.f_back)
    )


@pytest.fixture
def scope(client):
    """The files in which to raise. What asyncio does about an exception in its own code is not ours to mend."""
    return "" if client is Shell else PACKAGE


def from_another_thread(action):
    """A lock that the interrupted thread still holds might let that thread in again, but no other."""
    results = queue.SimpleQueue()
    threading.Thread(target=lambda: results.put(action()), daemon=True).start()
    return results.get(timeout=60)


@STRIDES
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
@pytest.mark.parametrize("padding", [0, 100_000], ids=["one write", "many writes"])
def test_an_exception_at_any_opcode_of_a_call_leaves_the_helper_well(client, scope, padding, stride):
    with client(**NO_PINGS) as sh, sh.session(env={"KEPT": "yes"}, persistent=True) as sub:
        helper, command = sh.info()["pid"], ": #" + "x" * padding
        for step in itertools.count(0, stride):
            if not (opcode := interrupt(lambda: sub.run(command), step, scope)):
                break
            if opcode in ("YIELD_VALUE", "YIELD_FROM"):
                # No signal arrives here. Python closes the inner coroutine, which can cancel but cannot wait.
                sub.run("true")  # This waits for its turn behind that call.
            info = from_another_thread(sh.info)
            assert (info["pid"], info["running"]) == (helper, 0), step
        assert step > 200
        assert sub.run("echo $KEPT").stdout == "yes\n"


@STRIDES
def test_an_exception_at_any_opcode_of_a_start_or_a_close_leaves_no_helper(binary, stride):
    launcher = ["sh", "-c", 'echo $$ >>helpers; exec "$0" "$@"', binary]

    def start_and_close():
        sh.tools()
        Shell.close(sh)

    for step in itertools.count(0, stride):
        sh = blocking(AsyncShell(launcher=launcher, **NO_PINGS))  # Unlike Shell(), this has no helper yet.
        if not interrupt(start_and_close, step):
            break
        reply = from_another_thread(partial(sh.call_tool, "shell", {}))
        assert re.search("is missing|is closed", reply.text), step
        from_another_thread(partial(Shell.close, sh))
    assert step > 200
    # The loop is long enough for other programs to be given the first helpers' ids.
    assert set(descendants(os.getpid())).isdisjoint(map(int, Path("helpers").read_text().split()))


@pytest.mark.parametrize("hits", [100, pytest.param(1000, marks=pytest.mark.heavy)])
def test_a_storm_of_signals_costs_only_the_calls_that_it_hits(client, hits):
    program = """
import asyncio, random, signal

class Interrupt(Exception):
    pass

def handler(_, frame):
    if armed and (blocking or "shellhelper" in frame.f_globals["__name__"]):
        raise Interrupt

async def main():
    global armed
    sh = (shellhelper.Shell if blocking else shellhelper.AsyncShell)()
    async def settle(value):
        return value if blocking else await value
    helper, sub = (await settle(sh.info()))["pid"], await settle(sh.session())
    signal.signal(signal.SIGALRM, handler)
    hits = 0
    while hits < int(sys.argv[2]):
        word = str(random.random())
        # Half the calls get one signal, since a second would free a call that the first has left hanging.
        again = random.choice([0, 10 ** random.uniform(-4.3, -2)])
        signal.setitimer(signal.ITIMER_REAL, 10 ** random.uniform(-5.5, -2.5), again)
        try:
            try:
                armed = True
                result = sub.run(f"echo {word} #" + "x" * random.choice([0, 0, 0, 70_000]))
                result = result if blocking else await result
            finally:
                armed = False
            assert result.stdout == word + "\\n"
        except Interrupt:
            hits += 1
    signal.setitimer(signal.ITIMER_REAL, 0)
    print((await settle(sh.info()))["pid"] == helper, (await settle(sub.run("echo well"))).stdout, end="")

armed, blocking = False, sys.argv[1] == "True"
asyncio.run(main())
"""
    with agent(program, str(client is Shell), str(hits)) as process:
        assert process.communicate(timeout=120)[0] == "True well\n"


def test_a_signal_handler_may_make_a_call_at_any_opcode_of_another():
    replies, earlier = [], sys.gettrace()

    def trace(frame, event, _):
        frame.f_trace_opcodes = True
        replies.append(sh.info()["pid"])
        return trace

    with Shell(**NO_PINGS) as sh:
        sys.settrace(trace)
        try:
            result = sh.run("echo outer")
        finally:
            sys.settrace(earlier)
        assert (result.stdout, set(replies)) == ("outer\n", {sh.info()["pid"]})


AT_EXIT = """
import asyncio, atexit

def clean_up(sh, shellhelper=shellhelper, run=asyncio.run, write=os.write):
    async def awaited():
        async with sh, sh.session() as sub:
            return await sub.call_tool("shell", {"command": "echo cleaned"})

    if isinstance(sh, shellhelper.AsyncShell):
        reply = run(awaited())
    else:
        with sh, sh.session() as sub:
            reply = sub.call_tool("shell", {"command": "echo cleaned"})
    write(1, reply.text.encode())

class Workspace:
    def __del__(self, clean_up=clean_up):
        clean_up(self.sh)

workspace = Workspace()
if sys.argv[2] == "atexit":
    atexit.register(lambda: clean_up(other))
make = shellhelper.Shell if sys.argv[1] == "True" else shellhelper.AsyncShell
workspace.sh, other = make(), make()
for sh in workspace.sh, other:
    if make is shellhelper.AsyncShell:
        asyncio.run(sh.info())
"""


@pytest.mark.parametrize(("when", "calls"), [("__del__", 1), ("atexit", 2)])
def test_a_call_as_python_exits_runs(client, when, calls):
    with agent(AT_EXIT, str(client is Shell), when) as process:
        assert process.communicate(timeout=60)[0] == "cleaned\n" * calls
        assert process.returncode == 0


def test_a_call_on_the_helpers_own_thread_is_refused_and_does_not_hang():
    replies = queue.SimpleQueue()

    def on_log(_):  # A finalizer can run on that thread too, but no test can choose when.
        replies.put(sh.call_tool("shell", {"command": "touch ran"}))

    logger = logging.getLogger("shellhelper")
    logger.addFilter(on_log)
    try:
        with Shell(audit_log="/dev/full", audit_failure="continue") as sh:
            assert sh.run("echo hi").stdout == "hi\n"
            assert "own thread" in replies.get(timeout=60).text
    finally:
        logger.removeFilter(on_log)
    assert not Path("ran").exists()


def test_a_call_that_can_get_no_thread_is_refused_and_never_runs(client):
    with client() as sh:
        sh.call_tool("shell", {"command": f"kill -KILL {sh.info()['pid']}; sleep 100"})
        earlier = threading.stack_size(1 << 60)
        try:
            assert "nothing ran" in sh.call_tool("shell", {"command": "touch ran"}).text
        finally:
            threading.stack_size(earlier)
        assert sh.run("ls").stdout == ""


@pytest.mark.parametrize("what", ["call", "session", "shell"])
def test_an_anyio_scope_is_left_only_once_the_tree_is_gone(sleeper, what):
    stubborn = "trap '' TERM; " + sleeper.command

    async def cancel_with_a_job(owner, scope):
        async with owner as caller:
            await caller.start(stubborn)
            await asyncio.to_thread(sleeper.pids)
            scope.cancel()
            await anyio.sleep_forever()

    async def main():
        async with AsyncShell(kill_grace=0.5) as sh:
            with anyio.CancelScope() as scope:
                if what == "call":
                    await sh.run(stubborn, on_output=lambda *_: sleeper.pids() and scope.cancel())
                await cancel_with_a_job(sh.session() if what == "session" else sh, scope)
            assert scope.cancelled_caught
            assert sleeper.gone()

    anyio.run(main)


def test_a_task_that_is_cancelled_again_and_again_still_waits(sleeper):
    async def main():
        async with AsyncShell(kill_grace=0.5) as sh:
            task = asyncio.create_task(sh.run("trap '' TERM; " + sleeper.command))
            await asyncio.to_thread(sleeper.pids)
            while task.cancel():
                await asyncio.sleep(0.01)
            assert task.cancelled()
            assert sleeper.gone()

    asyncio.run(main())
