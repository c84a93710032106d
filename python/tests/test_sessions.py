"""Sessions and jobs, through both clients."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import alive, eventually

from shellhelper import AsyncShell, CommandTimeout, ExecutionError, InvalidArguments


def test_a_session_has_its_own_limits_folder_and_variables(sh):
    with sh.session(default_timeout=600, cwd=Path("/usr"), env={"WHO": "sub", "HOME": None}) as sub:
        result = sub.run('echo "$PWD $WHO ${HOME-unset}"')
        assert (result.stdout, result.timeout, result.timeout_source) == ("/usr sub unset\n", 600, "session")
        assert "Default: 600" in json.dumps(sub.tools())
        assert sh.run('echo "$WHO"').stdout == "\n"
    assert (sub.summary["session"], sub.summary["cause"], sub.summary["calls"]) == (sub.id, "closed", 1)
    assert sub.close() == sub.summary
    assert "closed" in sub.call_tool("shell", {"command": "true"}).text


@pytest.mark.parametrize("params", [{"budget": float("nan")}, {"budget": -1}, {"env": {"A": 1}}, {"env": {"A=": "b"}}])
def test_a_bad_session_is_refused_by_name(sh, params):
    with pytest.raises(InvalidArguments, match=r"budget|env|variable"):
        sh.session(**params)


def test_a_spent_budget_hands_over_a_transcript(sh):
    with sh.session(budget=2) as sub:
        with pytest.raises(CommandTimeout) as caught:
            sub.run("sleep 100")
        result = caught.value.result
        assert (result.cause, result.last_action) == ("budget", "sleep 100")
        with pytest.raises(ExecutionError, match="budget") as caught:
            sub.run("true")
        assert caught.value.data["transcript"] == result.transcript
    sh.close()
    assert "sleep 100" in Path(result.transcript).read_text()


def test_closing_a_session_ends_the_call_under_way(sh, sleeper):
    sub = sh.session()
    with ThreadPoolExecutor() as pool:
        call = pool.submit(sub.call_tool, "shell", {"command": sleeper.command})
        sleeper.pids()
        assert sub.close()["cause"] == "cancelled"
        assert sleeper.gone()
        assert call.result().error.code == -32800


def test_a_persistent_session_carries_folder_and_variables(sh):
    with sh.session(persistent=True) as sub:
        sub.run("cd /usr && export A=1")
        assert sub.run("echo $PWD $A").stdout == "/usr 1\n"


def test_async_with_closes_the_session_and_awaits_a_listener():
    seen = []

    async def listen(_, data):
        await asyncio.sleep(0)
        seen.append(data)

    async def main():
        async with AsyncShell() as sh, sh.session() as sub:
            await sub.run("echo hi", on_output=listen)
        return sub.summary

    assert asyncio.run(main())["cause"] == "closed"
    assert seen == ["hi\n"]


def test_a_job_is_driven_through_its_handle(sh):
    job = sh.start('echo name?; read name; echo "hello $name"; read _; exit 4')
    assert job.wait(until=r"name\?").stdout == "name?\n"
    assert job.write("you\n", until="hello you\n").stdout == "hello you\n"
    assert (job.read().stdout, job.wait(timeout=0.01).cause) == ("", "running")
    job.write("\n")
    assert job.wait().exit_code == 4


def test_stop_ends_the_whole_job(sh, sleeper):
    job = sh.start(sleeper.command)
    sleeper.pids()
    assert job.stop().cause == "cancelled"
    assert sleeper.gone()


def test_a_child_left_running_is_a_job_of_its_session_alone(sh):
    with sh.session() as sub:
        job = sub.run("sleep 100 &").job
        assert sub.job(job).read().cause == "running"
        with pytest.raises(InvalidArguments, match="no job"):
            sh.job(job).stop()


def test_start_raises_when_the_command_fails_straight_away(sh):
    errors = []
    while not errors:  # on a busy machine, the failure may come after the call has returned a job
        try:
            assert sh.start("exit 7").wait().exit_code == 7
        except ExecutionError as error:
            errors.append(error)
    assert errors[0].result.exit_code == 7


@pytest.mark.parametrize("failure", ["exit 1", "kill -KILL $$"])
def test_a_start_that_fails_and_leaves_children_raises_and_names_the_job(sh, failure):
    def start():  # On a busy machine the shell may outlast the watch, and then it has not failed straight away.
        try:
            sh.start(f"sleep 100 & echo $!; {failure}")
        except ExecutionError as error:
            return error.result

    result = eventually(start)
    assert alive(int(result.stdout))
    sh.job(result.job).stop()
    assert not alive(int(result.stdout))


def test_run_answers_when_the_output_matches(sh):
    result = sh.run("echo ready; sleep 100", until="^ready$")
    assert (result.matched, result.cause, result.stdout) == (True, "running", "ready\n")


def test_wait_any_names_the_job_that_ended(sh):
    slow, quick = sh.start("sleep 100"), sh.start("until [ -e go ]; do sleep 0.01; done; echo done")
    waiting = sh.wait_any(timeout=0.01)
    assert (waiting.job, [job["job"] for job in waiting.jobs]) == (None, [slow.id, quick.id])
    sh.run("touch go")
    ended = sh.wait_any()
    assert (ended.job, ended.stdout) == (quick.id, "done\n")
