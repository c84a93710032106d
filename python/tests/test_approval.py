import asyncio
import json
import threading
from pathlib import Path

import pytest

from shellhelper import Approval, AsyncShell, ExecutionError, Shell


async def later(answer):
    await asyncio.sleep(0)
    return answer


@pytest.fixture(params=["plain", "async", "awaitable"])
def approver(request):
    """Makes an approver of each kind from a plain function."""

    def make(decide):
        async def coroutine(question):
            return await later(decide(question))

        return {"plain": decide, "async": coroutine, "awaitable": lambda q: coroutine(q)}[request.param]

    return make


def test_the_approver_sees_each_command_and_each_write(client, approver):
    asked = []
    with client(approve=approver(lambda question: asked.append(question) is None)) as sh:
        assert sh.run("echo", args=["a b"], timeout=7).stdout == "a b\n"
        job = sh.start("cat")
        job.write("typed\n", until="typed")
    common = {"cwd": str(Path.cwd()), "escalate": None}
    assert asked[0] == Approval(tool="shell", command="echo 'a b'", input=None, timeout=7, **common)
    assert [(q.tool, q.command, q.input) for q in asked[1:]] == [
        ("shell", "cat", None),
        ("shell_job", "cat", "typed\n"),
    ]


@pytest.mark.parametrize("answer", [False, None, 1, ["yes"], "", "not on a Friday", ZeroDivisionError()])
def test_all_but_true_refuses(client, approver, answer):
    def decide(_):
        if isinstance(answer, Exception):
            raise answer
        return answer

    with client(approve=approver(decide)) as sh, pytest.raises(ExecutionError, match="Not approved") as refusal:
        sh.run("touch ran")
    assert ("Friday" in str(refusal.value)) == (answer == "not on a Friday")
    assert not Path("ran").exists()


def test_an_approver_that_counts_as_false_is_still_asked(client):
    class AllowList(set):
        def __call__(self, question):
            return question.command in self

    with client(approve=AllowList()) as sh, pytest.raises(ExecutionError, match="Not approved"):
        sh.run("touch ran")
    assert not Path("ran").exists()


def test_a_config_that_asks_for_approval_refuses_all_without_an_approver(client):
    Path("c.toml").write_text("approve = true")
    with client(config="c.toml") as sh, pytest.raises(ExecutionError, match="Not approved"):
        sh.run("true")


@pytest.mark.parametrize("value", [True, False, "yes"])
def test_an_approver_must_be_a_function(client, value):
    with pytest.raises(TypeError, match="must be a function"):
        client(approve=value)


def test_a_slow_approver_delays_no_other_thread():
    asked, other_done = threading.Event(), threading.Event()

    def decide(question):
        if question.command == "echo slow":
            asked.set()
            return other_done.wait(60)
        return True

    def other():
        asked.wait(60)
        sh.run("true")
        other_done.set()

    with Shell(approve=decide) as sh:
        thread = threading.Thread(target=other)
        thread.start()
        assert sh.run("echo slow").stdout == "slow\n"
        thread.join()


@pytest.mark.parametrize("ending", ["cancel", "close"])
def test_the_wait_for_an_async_approver_can_be_ended(ending):
    async def main():
        asked, dropped = asyncio.Event(), asyncio.Event()

        async def decide(question):
            if question.command == "true":
                return True
            asked.set()
            try:
                await asyncio.Event().wait()
            finally:
                dropped.set()

        async with AsyncShell(approve=decide) as sh:
            session = await sh.session()
            call = asyncio.create_task(session.run("touch ran"))
            await asked.wait()
            assert (await sh.run("true")).exit_code == 0
            if ending == "cancel":
                call.cancel()
            else:
                await session.close()
            [outcome] = await asyncio.gather(call, return_exceptions=True)
            assert isinstance(outcome, asyncio.CancelledError if ending == "cancel" else ExecutionError)
            await dropped.wait()

    asyncio.run(main())
    assert not Path("ran").exists()


def test_the_definitions_stay_small_with_everything_on():
    with Shell(preset="coding", sandbox="read-only", approve=lambda _: True) as sh:
        tools = sh.tools("anthropic")
    assert "escalate" in tools[0]["input_schema"]["properties"]
    assert len(json.dumps(tools, separators=(",", ":"))) <= 2200
