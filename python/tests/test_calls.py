"""run, call_tool and tools, through both clients."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from types import MappingProxyType

import pytest
from support import eventually

from shellhelper import CommandTimeout, ExecutionError, InvalidArguments, Shell


def test_a_failing_command_is_a_result(sh):
    result = sh.run("echo out; echo err >&2; exit 3")
    assert (result.stdout, result.stderr, result.exit_code, result.cause) == ("out\n", "err\n", 3, "exited")
    assert (result.timeout, result.timeout_source) == (120, "default")
    assert not sh.call_tool("shell", {"command": "exit 3"}).is_error


def test_bytes_go_as_text(sh):
    with sh.session(env={"WORD": b"one"}) as sub:
        assert sub.run(b"echo $WORD", args=[b"two"]).stdout == "one two\n"


def test_a_type_that_json_lacks_is_refused_by_name(sh):
    with pytest.raises(InvalidArguments) as caught:
        sh.run("touch ran", cwd=timedelta(5))
    assert caught.value.argument == "cwd"


def test_args_and_a_path_as_cwd(sh):
    assert sh.run("pwd; printf '[%s]'", args=("a b", "$HOME"), cwd=Path("/usr")).stdout == "/usr\n[a b][$HOME]"


def test_the_advice_after_a_timeout_leads_to_success(client):
    with client(default_timeout=0.2, max_timeout=600) as sh:
        with pytest.raises(CommandTimeout, match=r'"timeout": 60 .* 600') as caught:
            sh.run("sleep 1; echo done")
        assert (caught.value.code, caught.value.result.cause) == (-32001, "timeout")
        assert sh.run("sleep 1; echo done", timeout=caught.value.result.suggested_timeout).stdout == "done\n"


def test_errors_cross_to_another_process_whole(sh):
    error = pickle.loads(pickle.dumps(sh.call_tool("shell", {"command": "sleep 100", "timeout": 0.01}).error))
    assert isinstance(error, CommandTimeout)
    assert str(error) == error.result.text


@pytest.mark.parametrize("timeout", [0, -1, True, "120", 1801, 1e19, float("nan"), float("inf"), 10**400, timedelta(5)])
def test_a_bad_timeout_is_refused_with_the_range(sh, timeout):
    with pytest.raises(InvalidArguments, match="at most 1800") as caught:
        sh.run("touch ran", timeout=timeout)
    assert caught.value.argument in ("timeout", "arguments")
    assert not Path("ran").exists()


def test_what_cannot_start_is_neither_a_refusal_nor_a_timeout(sh):
    with pytest.raises(ExecutionError, match="/no/such/folder") as caught:
        sh.run("true", cwd="/no/such/folder")
    assert (type(caught.value), caught.value.code, caught.value.result) == (ExecutionError, -32002, None)


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


JUNK = {
    "cut off": '{"command": "touch ran',
    "NaN as text": '{"command": "touch ran", "timeout": NaN}',
    "a huge exponent": '{"command": "touch ran", "timeout": 1e999999999}',
    "a second request": '{}}}\n{"jsonrpc":"2.0","id":9,"method":"shell","params":{"arguments":{"command":">ran"}}}',
    "empty": "",
    "None": None,
    "a list": ["touch ran"],
    "bad bytes": b'{"command": "touch ran \xff"}',
    "a lone surrogate": {"command": "touch ran \ud800"},
    "a lone surrogate as text": '{"command": "touch ran \ud800"}',
    "a set": {"command": {"touch ran"}},
    "a huge integer": {"command": "touch ran", "timeout": 10**5000},
    "deep": {"command": "touch ran", "args": nested(50_000)},
    "deep as text": '{"command": "touch ran", "args": ' + "[" * 50_000,
    "over the line limit": {"command": "touch ran #" + "x" * (9 << 20)},
}


@pytest.mark.parametrize("kind", JUNK)
def test_whatever_a_model_sends_gets_a_reply(sh, kind):
    helper = sh.info()["pid"]
    reply = sh.call_tool("shell", JUNK[kind])
    assert isinstance(reply.error, InvalidArguments)
    assert reply.text.startswith("Refused; nothing ran.")
    assert sh.run("ls").stdout == ""
    assert sh.info()["pid"] == helper


@pytest.mark.parametrize("name", ["bash", "info", "session.open", None, ["shell"], '"\n'])
def test_a_model_reaches_only_the_tools(sh, name):
    reply = sh.call_tool(name, {})
    assert reply.is_error
    assert reply.text.startswith("There is no tool")


@pytest.mark.parametrize("form", [dict, MappingProxyType, json.dumps, lambda a: json.dumps(a).encode()])
def test_arguments_in_each_form(sh, form):
    assert sh.call_tool("shell", form({"command": "echo é😀"})).text == "é😀\n"


def test_large_requests_and_replies_pass_whole(client):
    text = "é" * 500_000
    with client(max_output=4 << 20) as sh:
        assert sh.run(f"cat <<'END'\n{text}\nEND").stdout == text + "\n"


def test_tools_state_the_limits_in_force(client):
    with client(default_timeout=7, max_timeout=99, jobs=False) as sh:
        [tool] = sh.tools()
        assert "Default: 7. Maximum: 99." in tool["function"]["parameters"]["properties"]["timeout"]["description"]
        with pytest.raises(InvalidArguments, match="anthropic"):
            sh.tools("claude")


def test_threads_run_side_by_side_and_get_their_own_replies(sh):
    def call(n):  # none ends until all have started
        return sh.run(f"touch {n}; until [ $(ls | wc -l) = 16 ]; do sleep 0.05; done; echo {n} #{'x' * n * 9000}")

    with ThreadPoolExecutor(16) as pool:
        assert [result.stdout for result in pool.map(call, range(16))] == [f"{n}\n" for n in range(16)]


def test_output_arrives_while_the_command_runs(sh):
    seen = []

    def show(stream, data):
        seen.append((stream, data))
        Path("seen").touch()

    result = sh.run("echo one; until [ -e seen ]; do sleep 0.01; done; echo two >&2", on_output=show)
    assert seen == [("stdout", "one\n"), ("stderr", "two\n")]
    assert result.dropped_notifications == 0


def test_a_slow_listener_loses_output_and_never_the_result(sh):
    seen = []

    def slow(_, data):
        seen.append(len(data))
        eventually(Path("done").exists)

    result = sh.run("for i in $(seq 40); do yes | head -c 200000; sleep 0.01; done; touch done", on_output=slow)
    assert result.stdout_bytes == 8_000_000
    assert result.dropped_notifications > 0
    assert sum(seen) < 4_000_000


def test_a_listener_that_raises_ends_the_command(sh, sleeper):
    def fail(*_):
        sleeper.pids()
        raise LookupError

    with pytest.raises(LookupError):
        sh.run(sleeper.command, on_output=fail)
    assert sleeper.gone()


@pytest.mark.heavy
def test_the_last_bytes_on_a_terminal_are_never_lost():
    """Linux reports a terminal's end too early about once in thousands of runs, and more often on a busy machine."""
    command = "exec sh -c 'for n in 1 2 3 4 5 6; do printf $n; done; printf end'"

    def outputs(_):
        with Shell(shell="sh") as sh:
            return {sh.run(command, tty=True).stdout for _ in range(2500)}

    with ThreadPoolExecutor(6) as threads:
        assert set().union(*threads.map(outputs, range(6))) == {"123456end"}
