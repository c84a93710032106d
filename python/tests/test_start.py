"""Settings, launchers and the command."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from support import alive, eventually

from shellhelper import ExecutionError, Shell, __version__


def test_a_keyword_beats_the_file(client):
    Path("shell.toml").write_text("max_timeout = 50\nkill_grace = 1\n")
    with client(config=Path("shell.toml"), max_timeout=60, env_allow=("A", "B"), audit_log=None) as sh:
        settings = sh.info()["settings"]
    assert [settings[name] for name in ("max_timeout", "kill_grace", "env_allow")] == [60, 1, ["A", "B"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_timeout": 0}, "max_timeout = 0 .* from 1 to 86400"),
        ({"max_timeout": float("nan")}, 'max_timeout = "NaN"'),
        ({"max_timout": 5}, "nearest is max_timeout"),
        ({"env": {"A": "b"}}, "a session takes an env"),
        ({"env_deny": {"A"}}, "env_deny = .*set.* it must be a list"),
        ({"audit_log": "/no/such/folder/log"}, "audit_log"),
    ],
)
def test_a_bad_setting_raises_the_helpers_message(client, settings, message):
    with pytest.raises(ExecutionError, match=message), client(**settings):
        pass


@pytest.mark.parametrize("option", [{"launcher": "ssh box shellhelper"}, {"launcher": []}, {"ping_timeout": 0}])
def test_a_bad_client_option_is_named(client, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        client(**option)


def test_a_failed_launch_shows_the_launchers_stderr(client):
    launcher = ["sh", "-c", "echo no such container >&2; exit 125"]
    with pytest.raises(ExecutionError, match=r"(?s)status 125.*no such container"), client(launcher=launcher):
        pass


def test_a_launcher_that_never_answers_is_ended():
    with pytest.raises(ExecutionError, match=r"did not answer for 0\.2 s"):
        Shell(launcher=["sh", "-c", "exec sleep 100"], ping_timeout=0.2)


def test_a_launchers_children_are_ended_with_it(binary):
    launcher = ["sh", "-c", 'sleep 100 >/dev/null 2>&1 & echo $! >child; "$0" "$@"; wait', binary]
    Shell(launcher=launcher).close()
    eventually(lambda: not alive(int(Path("child").read_text())))


def test_the_package_and_its_binary_have_one_version(sh):
    assert sh.info()["version"] == __version__


def rewriting(binary, script):
    return ["sh", "-c", f'"$0" "$@" | sed -u {shlex.quote(script)}', binary]


@pytest.mark.parametrize("version", ["0.0.1", "99.0.0"])
@pytest.mark.parametrize("settings", [{}, {"unknown_to_it": 1}])
def test_a_helper_of_another_release_is_refused_with_the_cure(client, binary, version, settings):
    launcher = ["bash", "-o", "pipefail", *rewriting(binary, f"s/{__version__}/{version}/")[1:]]
    cure = f"is version {version} and this package is {__version__}, so nothing ran.*install=True.*copy"
    with pytest.raises(ExecutionError, match=cure), client(launcher=launcher, **settings):
        pass


def test_a_launcher_that_fails_as_a_bad_setting_does_shows_its_own_words():
    with pytest.raises(ExecutionError, match=r"(?s)status 2.*no such box"):
        Shell(launcher=["sh", "-c", "echo Welcome aboard; echo no such box >&2; exit 2"])


def test_a_login_greeting_and_a_second_shell_change_nothing(binary):
    like_ssh = ["sh", "-c", 'echo Welcome; echo 42; printf title; eval "exec $0 $*"', binary]
    patterns = ["a b", "*_KEY", "'$(x)\""]
    with Shell(launcher=like_ssh, env_deny=patterns) as sh:
        assert sh.info()["settings"]["env_deny"][-3:] == patterns


def test_a_spoiled_reply_fails_the_call_and_does_not_hang_it(binary):
    launcher = ["sh", "-c", '"$0" "$@" | sed -u "/exit_code/s/^/noise/"', binary]
    with Shell(launcher=launcher) as sh, pytest.raises(ExecutionError, match="cannot be used"):
        sh.run("true")


def test_the_helpers_complaints_are_logged(caplog):
    with Shell(audit_log="/dev/full") as sh:
        assert "nothing may run unlogged" in sh.call_tool("shell", {"command": "true"}).text
        eventually(lambda: "cannot add to the audit log" in caplog.text)


def test_a_new_helper_starts_where_the_first_did(tmp_path, monkeypatch):
    with Shell() as sh:
        monkeypatch.chdir("/")
        monkeypatch.setenv("LATER", "1")
        assert sh.call_tool("shell", {"command": f"kill -{signal.SIGKILL} {sh.info()['pid']}; sleep 100"}).is_error
        assert sh.run('echo "$PWD$LATER"').stdout == f"{tmp_path}\n"


def kill_helper(sh):
    assert sh.call_tool("shell", {"command": f"kill -KILL {sh.info()['pid']}; sleep 100", "cwd": "/"}).is_error


@pytest.fixture
def start(tmp_path, monkeypatch):
    """The agent's folder. The package's temporary files go in "scratch", beside it."""
    for name in ("project/my app", "scratch"):
        (tmp_path / name).mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.chdir(tmp_path / "project/my app")
    return Path.cwd()


@pytest.mark.parametrize("now_a_file", [False, True])
def test_a_deleted_starting_folder_is_refused_after_a_restart_as_before(client, start, tmp_path, now_a_file):
    with client() as sh:
        os.chdir(tmp_path)
        shutil.rmtree(start.parent)
        if now_a_file:
            start.parent.touch(0o755)
        calls = [{"command": "touch ran"}, {"command": "touch ran", "cwd": "scratch"}]
        before = [sh.call_tool("shell", call).text for call in calls]
        kill_helper(sh)
        after = [sh.call_tool("shell", call) for call in calls]
        assert [reply.text for reply in after] == before
        assert [reply.error.code for reply in after] == [-32002, -32002]
        with pytest.raises(ExecutionError, match="my app"):
            sh.session()
        assert sh.run("pwd", cwd="/usr").stdout == "/usr\n"
        assert sh.run("pwd", cwd="../..").stdout == f"{tmp_path}\n"
        assert os.listdir("scratch") == []

        start.parent.unlink(missing_ok=True)
        start.mkdir(parents=True)
        assert sh.run("pwd; pwd -P").stdout == f"{start}\n" * 2


def test_a_deleted_starting_folder_is_refused_behind_a_shell_script(client, binary, start, tmp_path):
    with client(launcher=["bash", "-c", 'exec "$0" "$@"', binary]) as sh:
        os.chdir(tmp_path)
        start.rmdir()
        kill_helper(sh)
        assert sh.call_tool("shell", {"command": "true"}).error.code == -32002
        assert sh.run("pwd", cwd="/usr").stdout == "/usr\n"


def test_a_shell_made_in_a_deleted_folder_does_not_follow_the_agent(client, start, tmp_path):
    start.rmdir()
    with client() as sh:
        os.chdir(tmp_path)
        kill_helper(sh)
        assert sh.call_tool("shell", {"command": "true"}).error.code == -32002


def test_an_agent_in_a_deleted_folder_can_run_commands(tmp_path):
    os.rmdir(tmp_path)
    with Shell() as sh:
        assert sh.run("pwd", cwd="/usr").stdout == "/usr\n"


@pytest.mark.parametrize(
    ("variables", "kept"),
    [({"UV": "uv"}, False), ({"UV": "uv", "VIRTUAL_ENV": "{venv}"}, True), ({}, True)],
    ids=["uvx", "uv run", "a venv on PATH"],
)
def test_only_uvx_has_its_folder_taken_off_path(variables, kept, monkeypatch):
    if sys.prefix == sys.base_prefix:
        pytest.skip("This needs a virtual environment.")
    for name in ("UV", "VIRTUAL_ENV"):
        monkeypatch.delenv(name, raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(venv=sys.prefix))
    monkeypatch.setenv("PATH", f"{sys.prefix}/bin:/usr/bin:/bin")
    path = subprocess.check_output([sys.executable, "-m", "shellhelper", "run", "echo $PATH"], text=True)
    assert path == f"{sys.prefix}/bin:" * kept + "/usr/bin:/bin\n"


def test_the_command_is_the_binary(monkeypatch):
    command = [sys.executable, "-m", "shellhelper", "schema"]
    with Shell() as sh:
        assert json.loads(subprocess.check_output(command)) == sh.tools()
    monkeypatch.setenv("SHELLHELPER_BINARY", "/no/such/binary")
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 1
    assert "not at /no/such/binary" in failed.stderr
